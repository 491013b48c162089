"""Real processes, really killed."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cheap
import psutil
import pytest
from cheap import calls, take_calls, wait_for, write_photo, write_photos

from napari_retina.study import workers
from napari_retina.study.batch import BatchError, run_batch
from napari_retina.study.output import Output

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(cheap.__file__).parent)}
# The real command, with the stand-in analysis. Like most users' scripts, it has no main guard.
COMMAND = """
import cheap
from napari_retina.cli import main
from napari_retina.study.batch import run_batch
run_batch.__kwdefaults__["measure"] = cheap.measure
main()
"""


def run(photos, out, **options):
    return run_batch(photos, out, measure=cheap.measure, **options)


def alive(process_id):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    return False


@contextlib.contextmanager
def started(*arguments):
    command = [sys.executable, *map(str, arguments)]
    options = {"env": ENVIRONMENT, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The table of `photos`, from one undisturbed worker."""
    home = tmp_path_factory.mktemp("expected")
    return run(write_cohort(home), home / "out", workers=1).table.read_bytes()


def write_cohort(home):
    write_photo(home / "photos" / "04-held.png")
    return write_photos(home / "photos", 8)


@pytest.fixture
def photos(tmp_path):
    """Nine photographs, of which the fifth holds its worker until the file `hold` is removed."""
    (tmp_path / "hold").touch()
    return write_cohort(tmp_path)


def test_a_dead_worker_costs_one_row_at_most(tmp_path):
    photos = write_photos(tmp_path / "photos", 6)
    write_photo(photos / "01-fatal.png")
    write_photo(photos / "03-flaky.png")
    summary = run(photos, tmp_path / "out", workers=2)
    assert summary.counts == {"ok": 7, "error": 1}
    assert summary.errors == [("01-fatal.png", workers.LOST)]
    assert not any(alive(process_id) for _, process_id in calls(photos))


def test_a_worker_that_grows_is_quietly_replaced(tmp_path, recwarn):
    photos = write_photos(tmp_path / "photos", 3)
    write_photo(photos / "01-leaky.png")
    assert run(photos, tmp_path / "out", workers=1).counts == {"ok": 4}
    assert len({process_id for _, process_id in calls(photos)}) == 2
    assert not recwarn


def test_a_hung_worker_is_replaced(photos, tmp_path, monkeypatch):
    def progress(progress):
        # Patience runs out only for a worker that has reached the photograph that holds it.
        if progress.done == 4:
            threading.Thread(target=lose_patience, daemon=True).start()

    def lose_patience():
        hung = wait_for(lambda: dict(calls(photos)).get("04-held.png"))
        monkeypatch.setattr(workers.LocalPool, "submit", patient_again)
        monkeypatch.setattr(workers, "PATIENCE_S", 0)
        wait_for(lambda: not alive(hung))
        (tmp_path / "hold").unlink()

    def patient_again(*arguments, submit=workers.LocalPool.submit):
        monkeypatch.setattr(workers, "PATIENCE_S", 900)
        return submit(*arguments)

    assert run(photos, tmp_path / "out", workers=1, progress=progress).counts == {"ok": 9}
    assert take_calls(photos).count("04-held.png") == 2


@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C"])
def test_a_stopped_command_resumes_to_the_same_table(how, photos, expected, tmp_path):
    if how == "Ctrl-C" and os.name == "nt":
        pytest.skip("Windows cannot send Ctrl-C to one process group")
    (script := tmp_path / "command.py").write_text(COMMAND)
    out = Output(tmp_path / "out")
    with started(script, "analyze", photos, "--out", out.folder, "--workers", 2) as process:
        wait_for(lambda: len(list(out.folder.glob("analyses/*.retina"))) == 8)
        wait_for(lambda: "04-held.png" in dict(calls(photos)))
        with pytest.raises(BatchError, match="Another run"):
            run(photos, out.folder)
        if how == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
            said = process.communicate()[1]
            assert (process.returncode, "Traceback" in said) == (130, False)
            assert "the same command resumes" in said
            assert len(out.table()) == 9
    wait_for(lambda: not any(alive(process_id) for _, process_id in calls(photos)))

    take_calls(photos)
    (tmp_path / "hold").unlink()
    run(photos, out.folder, workers=2)
    # The last photograph may have been caught between its files and its row.
    assert set(take_calls(photos)) - {"07.png"} == {"04-held.png"}
    assert out.results.read_bytes() == expected


def test_a_cluster_survives_the_death_of_one_of_two_workers(photos, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, scheduler_port=0, silence_logs=50, **loopback)
        )
        address = cluster.scheduler_address
        command = ["-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", 1, "--no-nanny", "--no-dashboard", "--local-directory", tmp_path]
        command += ["--dashboard-address", "127.0.0.1:0"]
        processes = [stack.enter_context(started(*command)) for _ in range(2)]
        wait_for(lambda: len(cluster.scheduler.workers) == 2)
        stop = threading.Event()
        threads = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(stop.set)
        running = threads.submit(run, photos, tmp_path / "out", scheduler=address, stop=stop)

        victim = wait_for(lambda: dict(calls(photos)).get("04-held.png"))
        psutil.Process(victim).kill()
        (tmp_path / "hold").unlink()
        assert running.result(120).table.read_bytes() == expected
        assert len({process_id for _, process_id in calls(photos)}) == 2
        assert sum(process.poll() is None for process in processes) == 1


def test_a_lost_or_absent_scheduler_ends_the_run(photos, tmp_path):
    distributed = pytest.importorskip("distributed")
    import dask

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        ThreadPoolExecutor(1) as threads,
    ):
        with distributed.LocalCluster(n_workers=0, scheduler_port=0, **loopback) as cluster:
            address = cluster.scheduler_address
            running = threads.submit(run, photos, tmp_path / "out", scheduler=address)
            wait_for(lambda: cluster.scheduler.tasks)
        with pytest.raises(BatchError, match="was lost"):
            running.result(60)
        with pytest.raises(BatchError, match="No Dask scheduler answers"):
            run(photos, tmp_path / "out", scheduler=address)
