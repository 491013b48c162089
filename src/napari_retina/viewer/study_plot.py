"""The Study dock's plot of any two columns. A click opens the nearest photograph."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from napari.utils.theme import get_theme
from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QComboBox, QSizePolicy, QVBoxLayout, QWidget

from napari_retina.study.reviews import ACCEPTED, REJECTED
from napari_retina.viewer.study_table import Rows, reveals_finding
from napari_retina.viewer.widgets import row

COLOURS = {"to review": "#8ea0b5", ACCEPTED: "#2fa866", REJECTED: "#e08a1e"}
REACH = 20
"""How near a click must be, in pixels of the screen."""


class StudyPlot(QWidget):
    """It shows the rows that the table lists, and draws only while it is in front."""

    chosen = Signal(str)

    def __init__(self, rows: Rows, session: Any) -> None:
        super().__init__()
        self._rows, self._session = rows, session
        self.current: str | None = None
        self.across, self.up = QComboBox(), QComboBox()
        for box, tip in ((self.across, "Across"), (self.up, "Up")):
            box.setToolTip(tip)
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.activated.connect(self.draw)
        self.canvas = FigureCanvasQTAgg(Figure(layout="constrained"))
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.mpl_connect("button_press_event", self._on_click)
        self.axes = self.canvas.figure.subplots()
        self._points, self._shown = np.zeros((0, 2)), np.zeros(0, int)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addLayout(row(self.across, self.up))
        layout.addWidget(self.canvas, 1)

    def offer_columns(self) -> None:
        rows = self._rows
        numbers = [c for c, kind in rows.roster.types.items() if kind is not str]
        fields = list(rows.study.fields) if rows.study else []
        hidden = self._session.hide_finding
        columns = fields + [c for c in numbers if not (hidden and reveals_finding(c))]
        for box, usual in ((self.across, "avr"), (self.up, "tortuosity")):
            before = box.currentText()
            box.clear()
            box.addItems(columns)
            box.setCurrentText(before if before in columns else usual)
        self.draw()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.draw()

    def draw(self) -> None:
        if not self.isVisible() or not self.across.count():
            return
        roster, order, axes = self._rows.roster, self._rows.order, self.axes
        names = self.across.currentText(), self.up.currentText()
        points = np.column_stack([roster.numbers(name)[order] for name in names])
        known = np.isfinite(points).all(axis=1)
        self._points, self._shown = points[known], order[known]
        theme = get_theme(self._session.viewer.theme)
        ink, verdicts = theme.text.as_hex(), roster["verdict"][self._shown]
        axes.clear()
        for words, colour in COLOURS.items():
            own = verdicts == words if words in (ACCEPTED, REJECTED) else verdicts != ACCEPTED
            own = own if words == REJECTED else own & (verdicts != REJECTED)
            size = 5 if len(points) < 1000 else 1.5
            axes.plot(*self._points[own].T, "o", ms=size, mew=0, color=colour, label=words)
        current = self._points[self._shown == roster.index.get(self.current or "", -1)]
        axes.plot(*current.T, "o", ms=11, mfc="none", color=ink)
        for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=True):
            axis.set_label_text(name, color=ink, fontsize=8, parse_math=False)
        axes.legend(
            loc="lower center", bbox_to_anchor=(0.45, 1), ncols=3, frameon=False, fontsize=8,
            labelcolor=ink, handletextpad=0, columnspacing=0.8, borderaxespad=0,
        )  # fmt: skip
        axes.tick_params(colors=ink, labelsize=8)
        axes.spines[:].set_color(ink)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_facecolor("none")
        self.canvas.figure.set_facecolor(theme.background.as_hex())
        self.canvas.draw_idle()

    def _on_click(self, event: Any) -> None:
        if len(self._points):
            away = np.hypot(*(self.axes.transData.transform(self._points) - (event.x, event.y)).T)
            if away.min() <= REACH * self.canvas.device_pixel_ratio:
                self.chosen.emit(self._rows.roster.names[self._shown[away.argmin()]])
