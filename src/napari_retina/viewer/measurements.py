"""A window with every measurement of the catalogue."""

from typing import TYPE_CHECKING

from qtpy.QtCore import Qt
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QLineEdit

from napari_retina.measures.catalogue import CATALOGUE
from napari_retina.viewer.widgets import ResultDock, Table, text

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

HEADINGS = ("Measurement", "Value", "Automatic", "Unit", "Meaning, or why there is no value")
WIDTHS = (230, 70, 80, 170)
TIP = Qt.ItemDataRole.ToolTipRole
HIDDEN = "Hidden while you grade."


class MeasurementsWindow(ResultDock):
    def __init__(self, owner: ResultDock) -> None:
        super().__init__(owner.session.viewer)
        self.setParent(owner, Qt.WindowType.Window)
        self.setWindowTitle("All measurements")
        self.resize(1000, 520)
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search, such as: tortuosity vein")
        self.search.textChanged.connect(self._filter)
        self.table = Table(HEADINGS)
        header = self.table.header
        for column, width in enumerate(WIDTHS):
            header.setSectionResizeMode(column, header.ResizeMode.Interactive)
            header.resizeSection(column, width)
        self.body.addWidget(self.search)
        self.body.addWidget(self.table, 1)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def show_result(self, result: "Analysis") -> None:
        if not self.isVisible():
            return
        rows = []
        for name, measure in CATALOGUE.items():
            values = result.measurements[name], result.automatic.measurements[name]
            remark = result.reasons.get(name) or measure.meaning
            if self.session.hide_finding and (measure.group == "swelling" or "swollen" in remark):
                values, remark = (None, None), HIDDEN
            rows.append((name, *(text(name, value) for value in values), measure.unit, remark))
        self.table.fill(rows)
        self.table.setColumnHidden(HEADINGS.index("Automatic"), not result.edits)
        for number, measure in enumerate(CATALOGUE.values()):
            self.table.annotate(number, 0, TIP, f"{measure.meaning} ({measure.source})")
            self.table.annotate(number, len(WIDTHS), TIP, rows[number][-1])
        self._filter()

    def _filter(self) -> None:
        words = self.search.text().lower().split()
        for number, measure in enumerate(CATALOGUE.values()):
            about = f"{measure.name} {measure.meaning} {measure.group}".lower()
            self.table.setRowHidden(number, not all(word in about for word in words))
