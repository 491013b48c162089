"""A run's progress, and its display in a terminal or a log."""

import contextlib
import datetime
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import rich.progress
from rich.console import Console

LOG_EVERY_S = 30.0


class Progress(NamedTuple):
    done: int
    """Including what earlier runs finished."""
    total: int
    row: dict[str, Any] | None = None
    """The row just finished; None in the first report."""


class Clock:
    """Estimates the time left from this run's own pace, leaving out the workers' start."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._first: tuple[float, int] | None = None

    def describe(self, progress: Progress, now: float) -> str:
        text = f"{progress.done} of {progress.total}"
        if progress.row is None:
            self._start = now
            return text
        self._first = self._first or (now, progress.done)
        since, count = now - self._first[0], progress.done - self._first[1]
        # Workers finish their first photographs all at once, which is no pace to go by.
        if self._start is not None and since < self._first[0] - self._start:
            since, count = now - self._start, count + 1
        left = round((progress.total - progress.done) * since / max(count, 1))
        return f"{text}, {datetime.timedelta(seconds=left)} left" if left else text


@contextlib.contextmanager
def progress_bar(
    shown: bool = True,
) -> Iterator[tuple[Callable[[Progress], None], Callable[[str], None]]]:
    """Yield functions that show progress and a note on standard error.

    A terminal gets a bar. A log gets a line every `LOG_EVERY_S`.
    """
    console = Console(stderr=True, quiet=not shown, markup=False, emoji=False, highlight=False)
    live = shown and (console.is_interactive or console.is_jupyter)
    parts = "Analysing", rich.progress.BarColumn(), "{task.description}"
    clock, logged = Clock(), -LOG_EVERY_S

    def tell(note: str) -> None:
        console.print(note.encode(errors="backslashreplace").decode(), soft_wrap=True)

    def report(progress: Progress) -> None:
        nonlocal logged
        text = clock.describe(progress, now := time.monotonic())
        bar.update(task, completed=progress.done, total=progress.total, description=text)
        if not live and (now - logged >= LOG_EVERY_S or progress.done == progress.total):
            logged = now
            tell(f"Analysed {text}")

    bar = rich.progress.Progress(*parts, console=console, transient=True, disable=not live)
    task = bar.add_task("looking for photographs", total=None)
    with bar if live else contextlib.nullcontext():
        yield report, tell
