"""Analyse a cohort: every input gets one row, and a stopped run resumes where it was."""

import contextlib
import datetime
import hashlib
import os
import platform
import shutil
import sqlite3
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from napari_retina.photo import dicom
from napari_retina.photo.read import file_sha256
from napari_retina.photo.scale import check_pixel_size
from napari_retina.study import columns, task
from napari_retina.study.calibration import Calibration
from napari_retina.study.inputs import Inputs, Paths, find_inputs
from napari_retina.study.journal import Entry, Journal, stamp
from napari_retina.study.metadata import Metadata, join_metadata
from napari_retina.study.output import Output
from napari_retina.study.progress import Progress, progress_bar
from napari_retina.study.relay import Address, Relay
from napari_retina.study.settings import Settings, code_digest, digest, library_versions, model
from napari_retina.study.tables import some
from napari_retina.study.task import Job, Outcome, Scale
from napari_retina.study.workers import (
    LOST,
    BatchError,
    ClusterPool,
    LocalPool,
    Pool,
    WorkerLost,
    default_workers,
    run_jobs,
)

__all__ = ["BatchError", "Progress", "Summary", "analyze_many", "run_batch"]

UNFINISHED = "The run was stopped before this photograph: run the same command to finish."
SHOWN_ERRORS = 10
OVERLAY_BYTES, ANALYSIS_BYTES = 250_000, 1_300_000


@dataclass
class Summary:
    """How a run ended."""

    table: Path
    """Where the results are: `results.csv`, unless a program held that open."""
    counts: Counter[str] = field(default_factory=Counter)
    """Rows by status, less the unfinished ones."""
    analysed: int = 0
    """Photographs that this run worked on; the others were finished before."""
    unfinished: int = 0
    errors: list[tuple[str, str]] = field(default_factory=list)
    """The first few failed files, with their reasons."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user."""

    @property
    def stopped(self) -> bool:
        return self.unfinished > 0


def analyze_many(
    inputs: Paths,
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Analyse files and folders on every core, and return a row for each photograph.

    Parameters
    ----------
    inputs : path or paths
        Photographs, and folders to search at any depth.
    out : path, optional
        A folder for the table, overlays and analyses. With it, an interrupted call resumes.
    workers : int, optional
        How many processes. By default one a core, as far as memory allows.
    scheduler : str, optional
        The address of a dask.distributed scheduler, whose workers are used instead.
    progress : bool
        Whether to show progress and notes on standard error.
    **settings
        `pixel_size_um`, `framing`, `device`, `weights` and `classifier` as for `analyze`, and the
        other fields of `study.settings.Settings`, such as `metadata` and `calibration`.

    Raises
    ------
    BatchError
        If the run cannot start or go on. A bad file does not raise: its row says why it failed.
    """
    with contextlib.ExitStack() as stack:
        if out is None:
            out = stack.enter_context(tempfile.TemporaryDirectory())
            settings |= {"overlays": False, "analyses": False}
        report, tell = stack.enter_context(progress_bar(shown=progress))
        run_batch(
            inputs,
            out,
            Settings(**settings),
            workers=workers,
            scheduler=scheduler,
            progress=report,
            tell=tell,
        )
        return Output(Path(out)).table()


def run_batch(
    inputs: Paths,
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[Progress], None] = lambda progress: None,
    tell: Callable[[str], None] = lambda note: None,
    stop: threading.Event | None = None,
    measure: task.Measure = task.measure,
) -> Summary:
    """Bring the folder `out` up to date with the inputs, without holding its table in memory.

    `tell` gets each of the summary's notes as it arises. Once `stop` is set, or on Ctrl-C, the
    table is written with the unfinished rows marked as errors. Raises `BatchError`.
    """
    output, stop = Output(Path(out)), stop or threading.Event()
    if workers is not None and workers < 1:
        raise BatchError(f"A run needs at least one worker, not {workers}.")
    try:
        run = _Run(find_inputs(inputs), output, settings or Settings(), tell)
    except ValueError as error:
        raise BatchError(str(error)) from error
    try:
        with output.locked(), contextlib.closing(Journal(output.state / "journal.db")) as journal:
            waiting = run.plan(journal, progress)
            try:
                if waiting and not stop.is_set():
                    with _workers(run.settings, workers, scheduler, len(waiting)) as (pool, relay):
                        jobs = (
                            run.job(name, again, relay) for name, again in list(waiting.items())
                        )
                        for job, outcome in run_jobs(pool, partial(task.work, measure), jobs, stop):
                            row = run.record(journal, job, outcome)
                            del waiting[job.name]
                            progress(run.progress(len(waiting), row))
            except KeyboardInterrupt:
                run.publish(journal, waiting)
                raise
            return run.publish(journal, waiting)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BatchError(
            f"Writing to {output.folder} failed: {cause}. What was finished is kept: "
            "put that right, and run the same command."
        ) from error
    except sqlite3.DatabaseError as error:
        raise BatchError(
            f"The record of finished work is damaged: delete {output.state / 'journal.db'} "
            "to start afresh."
        ) from error


@contextlib.contextmanager
def _workers(
    settings: Settings, workers: int | None, scheduler: str | None, jobs: int
) -> Iterator[tuple[Pool, Address | None]]:
    @cache
    def batcher() -> Callable[[Sequence[Any]], Sequence[Any]]:
        """Only workers that find a GPU ask, so that torch is otherwise never loaded here."""
        from napari_retina.study.gpu import Batcher

        return Batcher(settings.device, settings.weights)

    size = min(workers or default_workers(), jobs)
    with contextlib.closing(ClusterPool(scheduler) if scheduler else LocalPool(size)) as pool:
        if scheduler or size == 1 or settings.device == "cpu":
            yield pool, None
        else:
            with contextlib.closing(Relay(lambda requests: batcher()(requests))) as relay:
                yield pool, relay.address


class _Run:
    """One command's inputs and settings. Making it checks them, and writes nothing."""

    def __init__(
        self, inputs: Inputs, output: Output, settings: Settings, tell: Callable[[str], None]
    ) -> None:
        self.inputs, self.output, self.settings, self._tell = inputs, output, settings, tell
        self.summary = Summary(output.results)
        if kinds := inputs.passed_over.most_common():
            counted = (f"{count} {suffix or 'without a suffix'}" for suffix, count in kinds)
            self.note(f"Passed over, as not photographs: {some(counted)}.")
        if not inputs.names:
            raise ValueError("No photographs were found among the inputs.")
        # A mistyped folder, or a drive that is not mounted, must not replace a good table.
        if not any(os.path.lexists(inputs.path(name)) for name in inputs.names):
            raise ValueError(f"There is no such file or folder: {inputs.path(inputs.names[0])}.")
        check_pixel_size(settings.pixel_size_um)
        dicom.check_keywords(settings.dicom_tags)
        self.model, self.code = model(settings), code_digest()
        self.calibration = Calibration.read(settings.calibration)
        self.metadata = Metadata()
        if settings.metadata:
            self.metadata = join_metadata(settings.metadata, inputs, settings.keep)
        elif settings.keep:
            raise ValueError("--keep names columns of a table, so it needs --metadata.")
        self.note(*self.metadata.notes)

    def note(self, *notes: str) -> None:
        for note in notes:
            self.summary.notes.append(note)
            self._tell(note)

    def progress(self, left: int, row: dict[str, Any] | None = None) -> Progress:
        return Progress(len(self.inputs.names) - left, len(self.inputs.names), row)

    def job(self, name: str, reusable: str = "", relay: Address | None = None) -> Job:
        row, path = self.metadata.rows.get(name, {}), self.inputs.path(name)
        scale = Scale.offered(self.settings, row, self.calibration.sizes(row))
        destination = self.output.analysis(name).absolute()
        known = (row.get("eye"), scale, self.model, stamp(path))
        return Job(name, path, self.settings, *known, destination, reusable, relay)

    def entry(self, job: Job, sha256: str, saved: str = "") -> Entry:
        recipe = digest([self.model, self.code, self.settings.framing, job.eye])
        return Entry(job.stamp, sha256, recipe, repr(job.scale), saved)

    def plan(self, journal: Journal, progress: Callable[[Progress], None]) -> dict[str, str]:
        """Return the photographs still to do, each with its `Job.reusable`."""
        waiting, known = {}, 0
        for name in self.inputs.names:
            known += (entry := journal.entry(name)) is not None
            if entry is None or not journal.is_current(name, entry, self.inputs.path(name)):
                waiting[name] = ""
                continue
            wanted = self.entry(self.job(name), entry.sha256)
            if entry.recipe != wanted.recipe:
                waiting[name] = ""
            elif (
                entry.scale != wanted.scale
                or (self.settings.overlays and not self.output.overlay(name).exists())
                or (self.settings.analyses and not self.output.analysis(name).exists())
            ):
                waiting[name] = entry.saved
        journal.commit()
        if others := len(journal) - known:
            self.note(
                f"Photographs of earlier runs that are not among these inputs, and so not in the "
                f"table: {others}. Their results are kept for when they are."
            )
        each = self.settings.overlays * OVERLAY_BYTES + self.settings.analyses * ANALYSIS_BYTES
        needed = each * (len(self.inputs.names) - known)
        if needed > (free := shutil.disk_usage(self.output.folder).free):
            self.note(
                f"The output will take about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is "
                "free. --no-analyses and --no-overlays leave out nearly all of it."
            )
        progress(self.progress(len(waiting)))
        return waiting

    def record(self, journal: Journal, job: Job, outcome: Outcome | WorkerLost) -> dict[str, Any]:
        if isinstance(outcome, WorkerLost):
            outcome = Outcome.failed(LOST)
        before, path = journal.entry(job.name), self.output.analysis(job.name)
        if kept := self.output.spare_if_changed(path, before.saved.split() if before else ()):
            self.note(f"The saved result of {job.name} had been changed, and is kept as {kept}.")
        old = file_sha256(path) if path.exists() else ""
        new = hashlib.sha256(outcome.analysis or b"").hexdigest()
        # In this order, a kill at any point leaves the photograph either whole or still to do.
        journal.record(job.name, self.entry(job, "", f"{old} {new}"), {})
        self.output.put(self.output.overlay(job.name), outcome.overlay)
        self.output.put(path, outcome.analysis)
        journal.record(job.name, self.entry(job, outcome.row.get("sha256", ""), new), outcome.row)
        self.summary.analysed += 1
        return {"file": job.name, **outcome.row}

    def publish(self, journal: Journal, waiting: dict[str, str]) -> Summary:
        """Write the table, its dictionary and the record of the run."""
        summary, tags = self.summary, self.settings.dicom_tags
        table = columns.Columns(self.metadata.columns, tags)

        def rows() -> Iterator[list[Any]]:
            for name in self.inputs.names:
                row = Outcome.failed(UNFINISHED).row if name in waiting else journal.row(name)
                if name not in waiting:
                    summary.counts[row["status"]] += 1
                    if row["status"] == "error" and len(summary.errors) < SHOWN_ERRORS:
                        summary.errors.append((name, row["reason"]))
                header = dicom.read_fields(self.inputs.path(name), tags) if tags else {}
                yield table.cells(row | {"file": name}, self.metadata.rows.get(name, {}), header)

        summary.unfinished = len(waiting)
        summary.table, notes = self.output.put_table("results.csv", table.names, rows())
        self.note(*notes)
        _, notes = self.output.put_table(
            "data_dictionary.csv", columns.DICTIONARY, table.dictionary()
        )
        self.note(*notes)
        run = {
            "written": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "table": summary.table.name,
            "counts": {**dict(sorted(summary.counts.items())), "unfinished": summary.unfinished},
            "settings": self.settings.as_json(),
            "model": self.model | {"code": self.code},
            "versions": {"python": platform.python_version(), **library_versions()},
            "notes": summary.notes,
            "text_columns": table.copied,
            "first_photograph": self.inputs.names[0],
        }
        self.output.put_run(run, self.inputs.root)
        return summary
