"""What the Study dock does off the GUI thread. The dock polls, so no thread touches a widget."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from napari_retina.study.card import Card
from napari_retina.study.curation import Study
from napari_retina.study.progress import Clock, Progress
from napari_retina.viewer.drawing import prepare

SLICE_S = 0.3
"""How long one round of chores takes, after which rows that came into sight go first."""
REST_S = 3.0
"""How often an idle study looks for what other people have said."""


class Stopped(Exception):
    """The person pressed Stop."""


class Ahead:
    """Keeps the cards around the current one ready, and does the study's chores in between."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._cards: dict[str, Future[Card]] = {}
        self._opener, self._chores = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._round: Future[bool] | None = None
        self._unseen = iter(study.names)
        self._failed: set[str] = set()
        self._rest_until = self._compare_at = 0.0
        self._uncompared = False

    def want(self, names: Sequence[str]) -> None:
        """Open these, the first one first, and forget all others."""
        for name, card in list(self._cards.items()):
            stale = card.done() and (card.exception() or card.result().outdated)
            if card.cancel() or stale or name not in names:
                del self._cards[name]
        for name in names:
            if name not in self._cards:
                self._cards[name] = self._opener.submit(self._open, name)

    def ready(self, name: str) -> Card | None:
        """Return a wanted card if it is open, or raise what kept it from opening."""
        return self._cards[name].result() if self._cards[name].done() else None

    def chores(self, in_sight: Sequence[str]) -> bool:
        """Start a round unless one is under way, and return whether the last changed the table."""
        if self._round and not self._round.done():
            return False
        last, self._round = self._round, None
        if last and last.exception():  # Say, a drive that went away. It is tried again.
            self._rest_until = time.monotonic() + REST_S
            return False
        looks = self.study.cache.looks
        if time.monotonic() >= self._rest_until or any(self._due(n, looks) for n in in_sight):
            self._round = self._chores.submit(self._do_chores, in_sight)
        return bool(last and last.result())

    def close(self, wait: bool = False) -> None:
        for pool in (self._opener, self._chores):
            pool.shutdown(wait, cancel_futures=True)

    def _open(self, name: str) -> Card:
        card = self.study.card(name)
        if card.result:
            prepare(card.result)
        return card

    def _due(self, name: str, looks: dict[str, Any]) -> bool:
        return name not in looks and name not in self._failed

    def _do_chores(self, in_sight: Sequence[str]) -> bool:
        study, until = self.study, time.monotonic() + SLICE_S
        changed = study.refresh()
        if not self._look(in_sight, until):
            return True
        if waiting := study.waiting - self._failed:
            self._failed.add(name := next((n for n in in_sight if n in waiting), min(waiting)))
            study.card(name)
            self._failed.discard(name)
            return True
        done = self._look(self._unseen, until)
        if self._uncompared and (done or time.monotonic() > self._compare_at):
            study.find_duplicates()
            self._uncompared, self._compare_at, changed = False, time.monotonic() + 60, True
        if done:
            self._rest_until = time.monotonic() + REST_S
        return changed or not done

    def _look(self, names: Iterable[str], until: float) -> bool:
        """Return whether there was time for them all."""
        for name in names:
            self._uncompared |= self.study.cache.look(name, self.study.photograph(name))
            if name not in self.study.cache.looks:
                self._failed.add(name)
            if time.monotonic() > until:
                return False
        return True


class Job:
    """One long piece of work that the person asked for."""

    def __init__(
        self, title: str, work: Callable[["Job"], Any], then: Callable[[Any], Any]
    ) -> None:
        self.title, self.then = title, then
        self.stop = threading.Event()
        self.progress, self.words = Progress(0, 0), title
        self._clock = Clock()
        pool = ThreadPoolExecutor(1)
        self.outcome = pool.submit(work, self)
        pool.shutdown(wait=False)

    def report(self, progress: Progress) -> None:
        self.progress = progress
        self.words = f"{self.title}: {self._clock.describe(progress, time.monotonic())}"

    def report_or_stop(self, progress: Progress) -> None:
        if self.stop.is_set():
            raise Stopped
        self.report(progress)
