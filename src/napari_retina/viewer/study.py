"""The Study dock: go through a folder, a key a photograph, with everything saved as it is done."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import digits
from typing import Any

from napari.utils.history import get_open_history, update_open_history
from napari.utils.notifications import show_error
from qtpy.QtCore import QEvent, Qt, QTimer
from qtpy.QtWidgets import (
    QApplication,
    QFileDialog,
    QFrame,
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from napari_retina.study.batch import BatchError
from napari_retina.study.card import Card
from napari_retina.study.curation import Study
from napari_retina.study.home import Unwritable
from napari_retina.viewer.case import Case
from napari_retina.viewer.session import Session
from napari_retina.viewer.study_keys import Keys
from napari_retina.viewer.study_layout import make_room
from napari_retina.viewer.study_plot import StudyPlot
from napari_retina.viewer.study_review import ReviewForm
from napari_retina.viewer.study_setup import StudySetup
from napari_retina.viewer.study_table import StudyTable
from napari_retina.viewer.study_work import Ahead, Job, Stopped
from napari_retina.viewer.widgets import BEHIND_MS, button, label, row, say

AHEAD = 3
"""How many photographs after the current one are made ready."""
TICK_MS, LEAST_WIDTH = 40, 300
INTRODUCTION = (
    "Open a folder of photographs, a study that you began earlier, or the output of "
    "napari-retina analyze. The photographs are only read."
)
EXPECTED = (ValueError, OSError, BatchError)


class StudyDock(QWidget):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        self.session = Session.of(napari_viewer)
        self.study: Study | None = None
        self.name: str | None = None
        """The photograph that is on screen, or on its way there."""
        self.card: Card | None = None
        self.case: Case | None = None
        self.job: Job | None = None
        self.ahead: Ahead | None = None
        self._awaited = False
        self.open_button = button("Open a folder…", self._ask_and_open)
        self.heading, self.message = label(), label(INTRODUCTION)
        self.progress, self.stop = QProgressBar(), button("Stop", self._stop)
        self.table, self.setup = StudyTable(), StudySetup(self)
        self.plot = StudyPlot(self.table.rows, self.session)
        self.form, self.tabs = ReviewForm(self._save), QTabWidget()
        self._lay_out()
        self.keys = Keys(
            self,
            {
                **dict.fromkeys(("Return", "Enter"), self.form.accept),
                "R": self.form.offer_reasons,
                "PgUp": partial(self.step, -1),
                "PgDown": partial(self.step, 1),
                **{digit: partial(self.form.digit, digit) for digit in digits},
            },
        )
        self.table.chosen.connect(self.go)
        self.table.arranged.connect(self._on_arranged)
        self.plot.chosen.connect(self.go)
        self.form.stepped.connect(self.step)
        self.form.settled.connect(self.reload)
        self.setup.hide_finding.clicked.connect(self._on_hide_finding)
        self.session.edited.connect(self._on_edited)
        self.session.changed.connect(self._offer_keys)
        if application := QApplication.instance():
            application.aboutToQuit.connect(self.close_study)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)

    def _lay_out(self) -> None:
        scroll = QScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(self.setup)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for page, title in ((self.table, "Photographs"), (self.plot, "Plot")):
            self.tabs.addTab(page, title)
        self.tabs.addTab(scroll, "Set up and export")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.setMinimumWidth(LEAST_WIDTH)
        top, working = row(self.heading), row(self.progress)
        top.addWidget(self.open_button)
        working.addWidget(self.stop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(4)
        layout.addLayout(top)
        layout.addWidget(self.message)
        layout.addLayout(working)
        layout.addWidget(self.tabs, 100)
        layout.addWidget(self.form)
        layout.addStretch()
        for widget in (self.progress, self.stop, self.tabs, self.form):
            widget.hide()

    def open(self, path: str | Path, folder: str | Path | None = None) -> None:
        """Open a study in the background, and go to where this person left it."""

        def read(_job: Job) -> Study | Unwritable:
            try:
                return Study(path, folder)
            except Unwritable as refusal:
                return refusal

        def opened(study: Study | Unwritable) -> str:
            if isinstance(study, Study):
                return self._begin(study)
            title = f"{study} Choose a folder for the study's work"
            if other := QFileDialog.getExistingDirectory(self, title, str(Path.home())):
                self.open(path, Path(other) / f"{Path(path).name}-study")
            return str(study)

        self.start("Opening", read, opened)

    def close_study(self) -> None:
        self.form.finish_typing()
        self._stop()
        if self.ahead:
            self.ahead.close()
        if self.case in self.session.cases and self.session.viewer is not None:
            self.session.close(self.case)  # Edits to it would no longer be saved.
        self.study = self.name = self.card = self.case = self.ahead = None
        self.session.hide_finding = self._awaited = False

    def go(self, name: str) -> None:
        """Show a photograph as soon as it is ready."""
        if self.ahead is None:
            return
        self.form.finish_typing()
        self.name, self.plot.current, self._awaited = name, name, True
        self.form.wait_for(self._title(), "Analysing…")
        self._follow()
        self._show_if_ready()

    def step(self, by: int) -> None:
        if name := self.table.step(self.name, by):
            if self.job is None:
                self.tell("")
            self.go(name)
        elif by > 0 and self.study:
            left = (self.study.roster["verdict"] == "").sum()
            advice = f"{left} are unreviewed." if left else "All are reviewed: you can export."
            self.tell(f"That was the last in the list. {advice}")

    def rearrange(self) -> None:
        """Show the study's columns and fields anew."""
        assert self.study is not None
        self.table.show_study(self.study, self.session.hide_finding)
        self.plot.offer_columns()
        self.setup.show_study()
        if self.form.card:
            self.form.finish_typing()
            self.form.show_card(self.form.card, self._title())
        self._offer_keys()

    def reload(self) -> None:
        """Open the photograph again, after its analysis or its edits have changed."""
        if self.ahead and self.study:
            self.ahead.close()
            self.ahead = Ahead(self.study)
            self.rearrange()
            self.go(self.name if self.name in self.study.roster.index else self.study.names[0])

    def start(self, title: str, work: Callable[[Job], Any], then: Callable[[Any], str]) -> None:
        """Do `work` in the background, and show what `then` makes of its outcome."""
        self.form.finish_typing()
        if self.job is None:
            self.job = Job(title, work, then)
            self._show_job()
            self._timer.start(TICK_MS)

    def attempt(self, action: Callable[[], Any]) -> bool:
        try:
            action()
        except EXPECTED as error:
            self.tell(words := _sentence(error))
            show_error(words)
            return False
        return True

    def tell(self, words: str) -> None:
        say(self.message, words)

    def event(self, event: Any) -> bool:
        if (
            event.type() == QEvent.Type.ParentChange and self.parent() is None
        ):  # The dock is closed.
            self._timer.stop()
            self.close_study()
        return super().event(event)

    def _ask_and_open(self) -> None:
        start = next(iter(get_open_history()), "")
        if folder := QFileDialog.getExistingDirectory(self, "Open photographs or a study", start):
            update_open_history(folder)
            self.open(folder)

    def _begin(self, study: Study) -> str:
        self.close_study()
        self.study, self.ahead, place = study, Ahead(study), study.bookmark
        self.session.hide_finding = hide = bool(place.get("hide_finding"))
        self.setup.hide_finding.setChecked(hide)
        self.table.by, self.table.descending = (
            place.get("by", "file"),
            place.get("descending", False),
        )
        self.table.search.setText(place.get("search", ""))
        self.table.show_study(study, hide, place.get("only", "all"))
        self.rearrange()
        make_room(self.session.viewer, self)
        self.tabs.show()
        self.form.show()
        first = self.table.step(None, 1) or study.names[0]
        self.go(place["name"] if place.get("name") in study.roster.index else first)
        return " ".join(study.notes)[:300]

    def _title(self) -> str:
        place, count = self.table.place(self.name), len(self.table.rows.order)
        return f"{self.name}" + ("" if place is None else f"  ({place + 1} of {count})")

    def _follow(self) -> None:
        """Bring the table, the look-ahead and the bookmark to the current photograph."""
        assert self.ahead and self.study and self.name
        near = (self.table.step(self.name, by) for by in (*range(1, AHEAD + 1), -1))
        self.ahead.want([self.name, *filter(None, near)])
        self.table.select(self.name)
        table = self.table
        place: dict[str, Any] = {
            "name": self.name,
            "only": table.only,
            "search": table.search.text(),
        }
        place |= {"by": table.by, "descending": table.descending}
        place |= {"hide_finding": self.session.hide_finding}
        self.attempt(partial(setattr, self.study, "bookmark", place))

    def _on_arranged(self) -> None:
        if self.name and self.study and self.name in self.study.roster.index:
            self._follow()
            self.form.title.setText(self._title())
        self.plot.draw()

    def _on_hide_finding(self, hide: bool) -> None:
        self.session.hide_finding = hide
        self.rearrange()

    def _show_if_ready(self) -> None:
        assert self.ahead and self.name
        try:
            card = self.ahead.ready(self.name)
        except Exception as error:  # One photograph's fault must not end the review.
            self._awaited = False
            self._put_on_screen(None)
            self.form.wait_for(self._title(), _sentence(error))
            return
        if card and card.outdated:  # It was edited while this one was being made.
            self._follow()
        elif card:
            self._awaited = False
            self._put_on_screen(card)
            self.form.show_card(card, self._title())
            self._show_changes()

    def _put_on_screen(self, card: Card | None) -> None:
        self.card, old = card, self.case if self.case in self.session.cases else None
        if card and card.result and card.photo:
            self.case = self.session.show(card.result, card.photo.rgb, card.name, old)
        else:
            self.case = None
            if old:
                self.session.close(old)
        self._offer_keys()

    def _offer_keys(self) -> None:
        """The verdict is for the study's photograph, so not while another is being looked at."""
        ours = self.study is not None and self.session.case in (self.case, None)
        graded = digits if self.study and any(self.study.fields.values()) else ()
        self.keys.offer(("Return", "Enter", "R", "PgUp", "PgDown", *graded) if ours else ())

    def _save(self, change: Callable[[Card], Any]) -> bool:
        saved = self.card is not None and self.attempt(partial(change, self.card))
        self._show_changes()
        return saved

    def _on_edited(self, case: Case) -> None:
        if case is self.case and self._save(lambda card: card.correct(case.result)):
            case.saved_edits = case.result.edits
            QTimer.singleShot(BEHIND_MS, self.session.changed.emit)  # Never delay the edit.

    def _show_changes(self) -> None:
        if self.study:
            done, count = (self.study.roster["verdict"] != "").sum(), len(self.study.names)
            self.heading.setText(f"{self.study.home.photographs.name}: {done} of {count} reviewed")
            self.table.recount()
            self.form.show_standing()
            self.plot.draw()

    def _stop(self) -> None:
        if self.job:
            self.job.stop.set()

    def _show_job(self) -> None:
        job = self.job
        self.progress.setVisible(job is not None)
        self.stop.setVisible(job is not None)
        self.setup.setEnabled(job is None)
        self.open_button.setEnabled(job is None)
        if job:
            self.progress.setRange(0, job.progress.total)
            self.progress.setValue(job.progress.done)
            self.tell("Stopping…" if job.stop.is_set() else job.words)

    def _tick(self) -> None:
        if (job := self.job) and job.outcome.done():
            self.job = None
            self._show_job()
            try:
                self.tell(job.then(job.outcome.result()))
            except Exception as error:
                self.tell("Stopped." if isinstance(error, Stopped) else _sentence(error))
                if self.study:
                    self.setup.show_study()
        elif job:
            self._show_job()
            self.table.view.viewport().update()
        if self.ahead is None:
            return
        if self._awaited:
            self._show_if_ready()
        elif self.case and self.case not in self.session.cases:
            self._take_back()
        if self.ahead.chores(self.table.in_sight()):
            self._show_changes()

    def _take_back(self) -> None:
        """The layers were removed, or the Analyse dock put another result in them."""
        assert self.case and self.name
        self.case = self.session.case_at(self.case.place)
        if self.case:
            self.tell("A study shows its own analysis. To renew it, press Analyse all.")
            self.go(self.name)
        else:
            self.form.finish_typing()
            self.form.wait_for(self._title(), "Its layers were removed. Click its row to see it.")


def _sentence(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"Not saved: {error.strerror or error}. {error.filename or ''}"
    return str(error) if isinstance(error, EXPECTED) else f"That failed ({error!r})."
