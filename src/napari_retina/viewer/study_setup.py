"""The Study dock's page for the whole study: scale, fields, analysing it all, and exports."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from napari_retina.study import report
from napari_retina.study.batch import Summary
from napari_retina.study.curation import Study
from napari_retina.study.metadata import read_pixel_size
from napari_retina.study.roster import NOT_ANALYSED
from napari_retina.study.training_set import WRITTEN, export_training_set
from napari_retina.viewer.study_work import Job
from napari_retina.viewer.widgets import button, label, row, say

if TYPE_CHECKING:
    from napari_retina.viewer.study import StudyDock


def choices_of(text: str) -> list[str]:
    """Read "0-5" as the whole numbers from 0 to 5, and anything else as a list."""
    if span := re.fullmatch(r"\s*(\d{1,3})\s*(?:-|–|\.\.|to)\s*(\d{1,3})\s*", text):
        low, high = sorted(map(int, span.groups()))
        return [str(number) for number in range(low, high + 1)]
    return re.split("[,;]", text)


class StudySetup(QWidget):
    def __init__(self, dock: "StudyDock") -> None:
        super().__init__()
        self._dock = dock
        self.pixel_size = QLineEdit()
        self.pixel_size.setPlaceholderText("not known")
        self.pixel_size.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.pixel_size.setToolTip("For photographs that the lab's table gives none")
        self.pixel_size.editingFinished.connect(self._on_pixel_size)
        about = "A CSV or XLSX with file names and any of: pixel size, eye, participant, visit"
        self.metadata = button("", self._choose_metadata, about)
        self.no_metadata = button("Remove", lambda: self.set_metadata(None))
        self.analyse = button("", self.analyse_all, "It can be stopped, and goes on where it was")
        self.field, self.choices = QLineEdit(), QLineEdit()
        for line, hint in ((self.field, "Its name"), (self.choices, "0-5, or yes, no")):
            line.setPlaceholderText(hint)
            line.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            line.returnPressed.connect(self._add_field)
        self.add = button("Add", self._add_field, "With no choices, the field takes any text")
        self.hide_finding = QCheckBox("Hide the automatic swelling finding")
        self.hide_finding.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.exports = {
            words: button(f"{words}…", action)
            for words, action in {
                "Table": self._export_table,
                "Training set": self._export_training_set,
                "Study report": self._export_study,
                "This photograph": self._export_photograph,
            }.items()
        }
        self.notes = label()
        exports, fields, table = list(self.exports.values()), row(self.field, self.choices), row()
        fields.addWidget(self.add)
        table.addWidget(self.metadata, 1)
        table.addWidget(self.no_metadata)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(4)
        for part in (
            *(row(label("Pixel size, µm"), self.pixel_size), table, row(self.analyse)),
            *(row(label("Add a grading field, such as a Frisén grade")), fields),
            *(row(self.hide_finding), row(label("Export")), row(*exports[:2]), row(*exports[2:])),
            row(self.notes),
        ):
            layout.addLayout(part)
        layout.addStretch()

    @property
    def study(self) -> Study:
        assert self._dock.study is not None
        return self._dock.study

    def show_study(self) -> None:
        study, settings = self.study, self.study.scales.settings
        size, table = settings.pixel_size_um, settings.metadata
        self.pixel_size.setText(f"{size:g}" if size else "")
        self.metadata.setText(table.name.replace("&", "&&") if table else "Join the lab's table…")
        self.no_metadata.setVisible(table is not None)
        self.analyse.setText(f"Analyse all {len(study.names)} photographs")
        say(self.notes, "\n".join([*study.notes, f"Work is saved as you go, in {study.folder}"]))

    def set_metadata(self, table: Path | None) -> None:
        self._set_scale(self.study.scales.settings.pixel_size_um, table)

    def analyse_all(self) -> None:
        def analysed(summary: Summary) -> str:
            counts = [f"{count} {status}" for status, count in summary.counts.most_common()]
            counts += [f"{summary.unfinished} still to do"] * summary.stopped
            self._dock.reload()
            return f"Analysed: {', '.join(counts)}."

        study = self.study
        self._dock.start("Analysing", lambda job: study.analyze_all(job.report, job.stop), analysed)

    def _on_pixel_size(self) -> None:
        def take() -> None:
            typed = self.pixel_size.text().strip()
            size = read_pixel_size(typed, "Pixel size", "The study") if typed else None
            self._set_scale(size, self.study.scales.settings.metadata)

        if self.pixel_size.isModified():
            self.pixel_size.setModified(False)
            if not self._dock.attempt(take):
                self.show_study()
        self.pixel_size.clearFocus()

    def _set_scale(self, size: float | None, table: Path | None) -> None:
        def scaled(_: None) -> str:
            self._dock.reload()
            joined = len(study.scales.metadata.rows)
            return f"The table names {joined} of {len(study.names)} photographs." if table else ""

        study = self.study
        self._dock.start("Setting the scale", lambda _: study.set_scale(size, table), scaled)

    def _choose_metadata(self) -> None:
        kinds = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
        start = str(self.study.home.photographs)
        if name := QFileDialog.getOpenFileName(self, "The lab's table", start, kinds)[0]:
            self.set_metadata(Path(name))

    def _add_field(self) -> None:
        name, choices = self.field.text(), choices_of(self.choices.text())
        if self._dock.attempt(lambda: self.study.add_field(name, choices)):
            for line in (self.field, self.choices):
                line.clear()
                line.clearFocus()
            self._dock.rearrange()

    def _export_table(self) -> None:
        def write(path: Path, job: Job) -> str:
            path = report.export_table(study, path, job.report_or_stop)
            left = (study.roster["status"] == NOT_ANALYSED).sum()
            return f"Wrote {path}." + f" {left} photographs are not analysed yet." * bool(left)

        study = self.study
        self._export("reviewed", {"CSV (*.csv)": ".csv", "Excel (*.xlsx)": ".xlsx"}, write)

    def _export_study(self) -> None:
        def write(path: Path, job: Job) -> str:
            return f"Wrote {report.study_report(study, path, job.report_or_stop)}."

        study = self.study
        self._export("report", {"Web page (*.html)": ".html"}, write)

    def _export_photograph(self) -> None:
        def write(path: Path, _job: Job) -> str:
            return f"Wrote {report.photograph_report(study, name, path)}."

        study = self.study
        if name := self._dock.name or "":
            self._export(name.replace("/", "-"), {"Web page (*.html)": ".html"}, write)

    def _export_training_set(self) -> None:
        def write(job: Job) -> str:
            counts = export_training_set(study, folder, job.report_or_stop)
            written = f"Wrote {counts.pop(WRITTEN, 0)} photographs to {folder}."
            left = ", ".join(f"{count} {cause}" for cause, count in counts.items())
            return written + f" Left out: {left}." * bool(left)

        study, title = self.study, "Put the folder training-set into"
        if parent := QFileDialog.getExistingDirectory(self, title, str(study.folder)):
            folder = Path(
                parent if Path(parent).name == "training-set" else f"{parent}/training-set"
            )
            self._dock.start("Exporting", write, str)

    def _export(self, stem: str, kinds: dict[str, str], write: Callable[[Path, Job], Any]) -> None:
        suffixes = list(kinds.values())
        start = str(self.study.folder / f"{stem}{suffixes[0]}")
        name, kind = QFileDialog.getSaveFileName(self, "Export", start, ";;".join(kinds))
        if not name:
            return
        if (path := Path(name)).suffix.lower() not in suffixes:
            path = Path(name + kinds.get(kind, suffixes[0]))
            if path.exists():  # The dialog did not ask about this name.
                self._dock.tell(f"{path.name} exists. Choose it by its full name to replace it.")
                return
        self._dock.start("Exporting", lambda job: write(path, job), str)
