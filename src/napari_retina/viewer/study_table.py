"""The Study dock's table. It draws only the rows in sight, straight from the study's arrays."""

from html import escape
from typing import Any

import numpy as np
from qtpy.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt, Signal
from qtpy.QtGui import QIcon, QPixmap
from qtpy.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from napari_retina.study.curation import Study
from napari_retina.study.reviews import ACCEPTED, REJECTED
from napari_retina.study.roster import FILTERS, Roster
from napari_retina.viewer.widgets import row, text, tooltip

HEADINGS = {"file": "Photograph", "verdict": "Status", "avr": "AVR", "tortuosity": "Tort."}
MARKS = {ACCEPTED: "✓ accepted", REJECTED: "✗ rejected"}
THUMBNAIL = 38
_KEPT_ICONS, _LONGEST_NAME = 500, 18
Role = Qt.ItemDataRole
TOP = QModelIndex()


def reveals_finding(column: str) -> bool:
    return "swelling" in column or "papilledema" in column


def state(roster: Roster, name: str, hide_finding: bool) -> str:
    """Return a photograph's verdict or else its status, above whatever sets it apart."""
    verdict, status = roster.get(name, "verdict"), roster.get(name, "status")
    first = MARKS.get(verdict, verdict) or {"ok": "to review"}.get(status, status)
    flags = {"attention": "attention!"} | ({} if hide_finding else {"swelling": "swelling"})
    flags |= {"duplicate_of": "duplicate", "edits": "edited"}
    words = [word for key, word in flags.items() if roster.get(name, key)]
    if verdict and status == "ungradable":
        words.append(status)
    return "\n".join([first, *words[:1]])


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.study: Study | None = None
        self.roster, self.order = Roster([]), np.zeros(0, int)
        self.columns, self.hide_finding = list(HEADINGS), False
        self._icons: dict[tuple[str, str], QIcon] = {}

    def name(self, place: int) -> str:
        return self.roster.names[self.order[place]]

    def rowCount(self, parent: QModelIndex = TOP) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: QModelIndex = TOP) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Role.ToolTipRole and column in ("avr", "tortuosity"):
            return tooltip(column)
        return HEADINGS.get(column, column) if role == Role.DisplayRole else None

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        name, column = self.name(index.row()), self.columns[index.column()]
        if role == Role.DisplayRole:
            if column == "verdict":
                return state(self.roster, name, self.hide_finding)
            return text(column, self.roster.get(name, column))
        if role == Role.ToolTipRole:
            words = (self.roster.get(name, key) for key in ("file", "reason", "tags", "note"))
            return "".join(f"<p>{escape(cell)}</p>" for cell in words if cell)
        if role == Role.DecorationRole and column == "file":
            return self._icon(name)
        return None

    def _icon(self, name: str) -> QIcon:
        assert self.study is not None
        key = name, self.study.cache.looks.get(name, {}).get("sha256", "")
        if key not in self._icons:
            if len(self._icons) > _KEPT_ICONS:
                self._icons.clear()
            picture = QPixmap(str(self.study.cache.path(name, ".jpg"))) if key[1] else QPixmap()
            if picture.isNull():
                (picture := QPixmap(THUMBNAIL, THUMBNAIL)).fill(Qt.GlobalColor.transparent)
            self._icons[key] = QIcon(picture)
        return self._icons[key]


class StudyTable(QWidget):
    """Rows keep their places while they are reviewed, until the filter or the order changes."""

    chosen = Signal(str)
    arranged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows()
        self.view: Any = QTableView()
        self.filter, self.search = QComboBox(), QLineEdit()
        self.by, self.descending = "file", False
        self.filter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.filter.setMaxVisibleItems(len(FILTERS))
        self.filter.activated.connect(self.arrange)
        self.search.setPlaceholderText("Name, tag or note")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textEdited.connect(self.arrange)
        self.search.returnPressed.connect(self.search.clearFocus)
        view: Any = self.view
        header = view.horizontalHeader()
        view.setModel(self.rows)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        view.setIconSize(QSize(THUMBNAIL, THUMBNAIL))
        view.setTextElideMode(Qt.TextElideMode.ElideLeft)
        view.setWordWrap(False)
        view.setShowGrid(False)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(THUMBNAIL + 2)
        view.pressed.connect(lambda index: self.chosen.emit(self.rows.name(index.row())))
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(self._on_heading)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addLayout(row(self.filter, self.search))
        layout.addWidget(view)

    @property
    def only(self) -> str:
        return self.filter.currentData() or "all"

    def show_study(self, study: Study, hide_finding: bool, only: str | None = None) -> None:
        self.rows.study, self.rows.hide_finding = study, hide_finding
        only = only or self.only
        self.filter.clear()
        for name in FILTERS:
            if not (hide_finding and reveals_finding(name)):
                self.filter.addItem(name, name)
        self.filter.setCurrentIndex(max(0, self.filter.findData(only)))
        self.arrange()

    def arrange(self) -> None:
        if (study := self.rows.study) is None:
            return
        rows, header = self.rows, self.view.horizontalHeader()
        rows.beginResetModel()
        rows.roster, rows.columns = study.roster, [*HEADINGS, *study.fields]
        self.by = self.by if self.by in rows.columns else "file"
        rows.order = rows.roster.rows(self.only, self.search.text(), self.by, self.descending)
        rows.endResetModel()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        name = max(rows.roster.names[:100], key=len)[-_LONGEST_NAME:]
        widths = (f"WWW{name}", "not analysed", "0.000", "0.000", *study.fields)
        for place, words in enumerate(widths):
            header.resizeSection(place, self.fontMetrics().horizontalAdvance(words) + 14)
        header.setSortIndicator(
            rows.columns.index(self.by),
            Qt.SortOrder.DescendingOrder if self.descending else Qt.SortOrder.AscendingOrder,
        )
        self.recount()
        self.arranged.emit()

    def recount(self) -> None:
        """Show what has changed in the rows, and how many pass each filter."""
        for place in range(self.filter.count()):
            name = self.filter.itemData(place)
            self.filter.setItemText(place, f"{name} ({FILTERS[name](self.rows.roster).sum()})")
        self.view.viewport().update()

    def place(self, name: str | None) -> int | None:
        found = np.flatnonzero(self.rows.order == self.rows.roster.index.get(name or "", -1))
        return int(found[0]) if len(found) else None

    def step(self, name: str | None, by: int) -> str | None:
        """Return the photograph so many rows on, or from the top if `name` is not listed."""
        place = self.place(name)
        place = by + (-1 if place is None else place)
        return self.rows.name(place) if 0 <= place < len(self.rows.order) else None

    def select(self, name: str | None) -> None:
        if (place := self.place(name)) is None:
            self.view.clearSelection()
            return
        self.view.selectRow(place)
        for near in (min(place + 1, len(self.rows.order) - 1), place):
            self.view.scrollTo(self.rows.index(near, 0))

    def in_sight(self) -> list[str]:
        first = max(0, self.view.rowAt(0))
        count = self.view.height() // THUMBNAIL + 2
        return [self.rows.roster.names[i] for i in self.rows.order[first : first + count]]

    def _on_heading(self, section: int) -> None:
        column = self.rows.columns[section]
        self.by, self.descending = column, column == self.by and not self.descending
        self.arrange()
