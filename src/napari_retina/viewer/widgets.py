"""What the docks have in common."""

from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QEvent, Qt, QTimer
from qtpy.QtWidgets import (
    QAbstractItemView,
    QDockWidget,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from napari_retina.measures.catalogue import CATALOGUE
from napari_retina.viewer.session import Session

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

NOTHING = "–"
NO_RESULT = "No result yet. Choose a photograph in the Analyse dock and press Analyse."
BEHIND_MS = 400
"""How long a dock behind another tab waits to catch up, so that it never delays an edit."""


def text(name: str, value: Any) -> str:
    """Return a measurement's value as a person reads it."""
    if value is None:
        return NOTHING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if name.endswith(("_px", "_um", "_x", "_y")) and name != "pixel_size_um":
        return f"{value:.1f}"
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.3f}"


def confidence(chance: float) -> str:
    """Return a percentage that is 100 only where a person has said."""
    return ">99%" if 0.99 < chance < 1 else f"{chance:.0%}"


def length(result: "Analysis", stem: str) -> str:
    """Return a length in micrometres where there is a pixel size, and else in pixels."""
    for suffix, unit in (("um", "µm"), ("px", "px")):
        if (value := result.measurements[f"{stem}_{suffix}"]) is not None:
            return f"{value:.1f} {unit}"
    return NOTHING


def tooltip(*names: str) -> str:
    """Return what the catalogue says of some measurements."""
    measures = (CATALOGUE[name] for name in names)
    return "".join(
        f"<p><b>{m.name}</b>{escape(f' ({m.unit})' if m.unit else '')}<br>"
        f"{escape(m.meaning)}.<br><i>{escape(m.source)}</i></p>"
        for m in measures
    )


def label(words: str = "", tip: str = "", *, large: bool = False) -> QLabel:
    """Return a label that wraps, and never takes its text for HTML."""
    widget = QLabel(words)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setToolTip(tip)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    if large:
        widget.setStyleSheet("QLabel { font-size: 16pt; font-weight: bold; }")
    return widget


def say(widget: QLabel, words: str) -> None:
    """Set a label's text; an empty one takes no room."""
    widget.setText(words)
    widget.setVisible(bool(words))


def button(words: str, action: Callable[[], Any], tip: str = "") -> QPushButton:
    """Return a button that leaves the keyboard to the viewer's shortcuts."""
    widget = QPushButton(words)
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.clicked.connect(lambda: action())
    return widget


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget, 1)
    return layout


class Table(QTableWidget):
    """Rows of text to read and choose from."""

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__(0, len(headings))
        self.setHorizontalHeaderLabels(headings)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setWordWrap(False)
        headers: Any = self.horizontalHeader(), self.verticalHeader()
        self.header, rows = headers
        self.header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        rows.hide()
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 4)

    def annotate(self, row: int, column: int, role: Qt.ItemDataRole, value: Any) -> None:
        """Give a filled cell a tooltip or a swatch."""
        if item := self.item(row, column):
            item.setData(role, value)

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.setRowCount(len(rows))
        for number, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                self.setItem(number, column, QTableWidgetItem(cell))


class ResultDock(QWidget):
    """A dock that shows the current result. Fill `body`, then call `refresh`."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__()
        self.session = Session.of(napari_viewer)
        self.in_front = True
        """False while the dock is closed or behind another tab."""
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.hint, self.notes = label(NO_RESULT), label()
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(inner := QWidget())
        self.body = QVBoxLayout(inner)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(5)
        self.body.addWidget(self.notes)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(8, 4, 8, 4)
        outer.addWidget(self.hint)
        outer.addWidget(self._scroll)
        self._later = QTimer(self)
        self._later.setSingleShot(True)
        self._later.timeout.connect(self.refresh)
        self.session.changed.connect(self._on_changed)

    def show_result(self, result: "Analysis") -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        self._later.stop()
        case = self.session.case
        self.hint.setVisible(case is None)
        self._scroll.setVisible(case is not None)
        if case:
            say(self.notes, " ".join(case.notes))
            self.show_result(case.result)

    def moved(self, in_front: bool, is_open: bool) -> None:
        """Hear that the dock came to the front, went behind a tab or was closed."""
        self.in_front = in_front
        if in_front and self._later.isActive():
            self.refresh()

    def event(self, event: Any) -> bool:
        # A dock sends no close event, and one behind a tab still counts as visible.
        if event.type() == QEvent.Type.ParentChange:
            if isinstance(dock := self.parent(), QDockWidget):
                dock.visibilityChanged.connect(self._on_visibility)
                dock.setWindowTitle(dock.windowTitle().removesuffix(" (napari-retina)"))
            elif dock is None:
                self.session.changed.disconnect(self._on_changed)
                self.moved(False, False)
        return super().event(event)

    def _on_visibility(self, in_front: bool) -> None:
        if (dock := self.parentWidget()) is not None:
            self.moved(in_front, not dock.isHidden())

    def _on_changed(self) -> None:
        if self.in_front:
            self.refresh()
        else:
            self._later.start(BEHIND_MS)
