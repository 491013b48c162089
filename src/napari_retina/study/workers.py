"""Run one function over many jobs, in local processes or on a Dask cluster, surviving deaths."""

import contextlib
import os
import queue
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

import psutil
from joblib.externals import loky

WORKER_MEMORY = 1.2e9
"""Bytes to allow each local worker."""
PATIENCE_S = 900.0
"""A local worker that takes longer than this over one job is taken to have hung."""
LOST = "The worker died or hung on this photograph, twice; it may have run out of memory."
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class BatchError(RuntimeError):
    """A run that cannot start or go on. The message is a sentence that names the cause."""


class WorkerLost(Exception):
    """The process died or hung on this job, twice."""


class Pool(Protocol):
    """Workers, whose futures have `add_done_callback` and `result`."""

    def room(self) -> int:
        """Return how many jobs should be under way at once."""

    def submit(self, function: Callable[[Any], Any], job: Any) -> Any: ...

    def result(self, future: Any) -> Any:
        """Return a finished future's value, or raise `WorkerLost`."""

    def close(self) -> None: ...


def default_workers() -> int:
    """Return the number of cores that this process may use, or fewer if memory is short."""
    return max(1, min(loky.cpu_count(), int(psutil.virtual_memory().available / WORKER_MEMORY)))


class LocalPool:
    """Processes of one thread each, so that their number cannot change a result.

    Each has an executor of its own: a death breaks that one alone, and names the job to blame.
    Unlike multiprocessing, loky does not run the caller's script again in each process.
    """

    def __init__(self, size: int) -> None:
        # loky replaces a worker whose memory has grown, which is wanted and is no news.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        self._size = size
        self._idle: list[loky.ProcessPoolExecutor] = []
        self._busy: dict[Any, tuple[loky.ProcessPoolExecutor, float]] = {}

    def room(self) -> int:
        for executor, started in self._busy.values():
            if time.monotonic() - started > PATIENCE_S:
                executor.shutdown(kill_workers=True)
        return self._size

    def submit(self, function: Callable[[Any], Any], job: Any) -> Any:
        while True:
            if not self._idle:
                self._idle.append(
                    loky.ProcessPoolExecutor(
                        1, initializer=_start_worker, initargs=(os.getpid(),), env=ONE_THREAD
                    )
                )
            executor = self._idle.pop()
            with contextlib.suppress(loky.BrokenProcessPool):  # It died while idle.
                future = executor.submit(function, job)
                self._busy[future] = executor, time.monotonic()
                return future

    def result(self, future: Any) -> Any:
        executor, _ = self._busy.pop(future)
        lost = (loky.BrokenProcessPool, loky.process_executor.ShutdownExecutorError)
        if isinstance(future.exception(), lost):
            executor.shutdown(kill_workers=True)
            raise WorkerLost
        self._idle.append(executor)
        return future.result()

    def close(self) -> None:
        for executor in (*self._idle, *(executor for executor, _ in self._busy.values())):
            executor.shutdown(kill_workers=True)


def _start_worker(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class ClusterPool:
    """The workers of a dask.distributed scheduler, however many join or leave."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise BatchError(
                'A scheduler needs Dask: pip install "napari-retina[cluster]".'
            ) from None
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BatchError(f"No Dask scheduler answers at {address}.") from error
        self._killed = distributed.KilledWorker
        self._gone = (OSError, distributed.client.CancelledError)
        self._room, self._counted = 0, -float("inf")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except self._gone as error:
            raise BatchError("The connection to the Dask scheduler was lost.") from error

    def room(self) -> int:
        with self._connected():
            if time.monotonic() - self._counted > 2:
                # More than the workers can run, so that none idles and an adaptive cluster grows.
                self._room = 2 * sum(self._client.nthreads().values()) + 8
                self._counted = time.monotonic()
        return self._room

    def submit(self, function: Callable[[Any], Any], job: Any) -> Any:
        with self._connected():
            return self._client.submit(function, job, pure=False)

    def result(self, future: Any) -> Any:
        with self._connected():
            try:
                return future.result()
            except self._killed:
                raise WorkerLost from None
            except ImportError as error:
                raise BatchError(
                    f"A worker lacks napari-retina or a part of it: {error}."
                ) from None
            finally:
                future.release()

    def close(self) -> None:
        self._client.close()


def run_jobs[Job](
    pool: Pool, function: Callable[[Job], Any], jobs: Iterable[Job], stop: threading.Event
) -> Iterator[tuple[Job, Any]]:
    """Yield each job with its result, or with a `WorkerLost`, as they finish, until `stop` is set.

    Only a poolful of jobs is ever held. A job whose worker dies is tried once more.
    """
    waiting = iter(jobs)
    running: dict[Any, tuple[Job, bool]] = {}
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def start(job: Job, again: bool) -> None:
        future = pool.submit(function, job)
        running[future] = job, again
        future.add_done_callback(finished.put)

    def fill() -> None:
        while len(running) < pool.room() and (job := next(waiting, None)) is not None:
            start(job, False)

    fill()
    while running and not stop.is_set():
        try:
            future = finished.get(timeout=0.2)
        except queue.Empty:
            fill()
            continue
        job, again = running.pop(future)
        try:
            result = pool.result(future)
        except WorkerLost as lost:
            if not again:
                start(job, True)
                continue
            result = lost
        fill()
        yield job, result
