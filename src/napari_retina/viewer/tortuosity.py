"""The Tortuosity dock: vessels coloured on one fixed scale, with a histogram and filters."""

from typing import TYPE_CHECKING, Any

import numpy as np
from napari.utils.colormaps import ensure_colormap
from qtpy.QtCore import QRectF, Qt, QTimer
from qtpy.QtGui import QColor, QPainter, QPaintEvent
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSizePolicy,
    QWidget,
)

from napari_retina.measures.catalogue import KINDS, key
from napari_retina.measures.tortuosity import FULL_SCALE, colour_scale
from napari_retina.measures.zones import REGIONS
from napari_retina.viewer.case import Case
from napari_retina.viewer.drawing import Paths
from napari_retina.viewer.widgets import ResultDock, label, row, say, text, tooltip

if TYPE_CHECKING:
    import pandas as pd

    from napari_retina.analysis.result import Analysis

BINS = 20
ROLE = "tortuosity"
WIDEST = 999.0
SETTLE_MS = 30
"""A tab is in front for a moment as it is added, which is not worth a layer."""


def colours(scale: np.ndarray) -> np.ndarray:
    """Return RGBA for values from 0 to 1."""
    return ensure_colormap("viridis").map(np.asarray(scale, float))


def chosen(
    result: "Analysis", kind: str = "", region: str = "", widths: tuple[float, float] = (0, np.inf)
) -> "pd.DataFrame":
    """Return the segments that have a tortuosity, reach into the region and pass the filters."""
    table = result.segments
    if result.zones is None or result.measurements["tortuosity"] is None:
        return table[:0]
    keep = table.vessel_tortuosity.notna() & table.width_px.between(*widths)
    if kind:
        keep &= table.kind == kind
    segments = result.vessels.active
    owners = np.repeat([s.id for s in segments], [len(s.points) for s in segments])
    within = result.zones.contains(np.concatenate([s.points for s in segments]))[region]
    return table[keep & table.segment.isin(np.unique(owners[within]))]


class Histogram(QWidget):
    """Bars over the colour scale, which is the legend of the layer too."""

    def __init__(self) -> None:
        super().__init__()
        self.counts = np.zeros(BINS, int)
        self.setMinimumHeight(110)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setToolTip(
            "Whole vessels by tortuosity density. The scale is the same for every photograph: "
            f"the square root of the density's share of {FULL_SCALE} per disc diameter."
        )

    def show_values(self, scale: np.ndarray) -> None:
        self.counts = np.histogram(scale, BINS, (0, 1))[0]
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        line, width = self.fontMetrics().height(), self.width()
        floor, step = self.height() - line - 14, width / BINS
        flags = Qt.AlignmentFlag
        with QPainter(self) as painter:
            for index, rgba in enumerate(colours((np.arange(BINS) + 0.5) / BINS)):
                height = (floor - line) * self.counts[index] / max(self.counts.max(), 1)
                bar = QRectF(index * step, floor - height, step - 1, height)
                painter.fillRect(bar, QColor.fromRgbF(*rgba))
                if self.counts[index]:
                    above = QRectF(bar.center().x() - 20, bar.top() - line, 40, line)
                    painter.drawText(above, flags.AlignCenter, str(self.counts[index]))
            for x, rgba in enumerate(colours(np.linspace(0, 1, width))):
                painter.fillRect(x, floor + 3, 1, 10, QColor.fromRgbF(*rgba))
            axis = QRectF(0, floor + 14, width, line)
            painter.drawText(axis, flags.AlignLeft, "0 straight")
            painter.drawText(axis, flags.AlignHCenter, "colour scale")
            painter.drawText(axis, flags.AlignRight, "most tortuous 1")


class TortuosityDock(ResultDock):
    """While it is in front, its layer stands in for the arteries and veins."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.value, self.scope, self.count = label(large=True), label(), label()
        self.kind, self.zone = QComboBox(), QComboBox()
        for box, choices in ((self.kind, KINDS), (self.zone, REGIONS)):
            for name, words in choices.items():
                box.addItem(words.removeprefix("the ").replace(" disc diameters", " DD"), name)
            box.currentIndexChanged.connect(self.refresh)
        self.zone.setToolTip("DD: disc diameters from the disc's centre")
        self.narrowest, self.widest = QDoubleSpinBox(), QDoubleSpinBox()
        for spin, prefix in ((self.narrowest, "from "), (self.widest, "to ")):
            spin.setRange(0, WIDEST)
            spin.setDecimals(1)
            spin.setPrefix(prefix)
            spin.setSpecialValueText(f"{prefix}any")
            spin.valueChanged.connect(self.refresh)
        self.coloured = QCheckBox("Colour the vessels by tortuosity")
        self.coloured.setChecked(True)
        self.coloured.toggled.connect(self.refresh)
        self.histogram = Histogram()
        filters = QFormLayout()
        filters.addRow("Kind", self.kind)
        filters.addRow("Zone", self.zone)
        filters.addRow("Calibre", row(self.narrowest, self.widest))
        for widget in (self.value, self.scope, self.histogram, self.count):
            self.body.addWidget(widget)
        self.body.addLayout(filters)
        self.body.addWidget(self.coloured)
        self._tinted: Case | None = None
        self._seen = False
        self._settling = QTimer(self)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._on_seen)
        self.refresh()

    def show_result(self, result: "Analysis") -> None:
        kind, region = self.kind.currentData(), self.zone.currentData()
        name = key("tortuosity", kind, region)
        value, size = result.measurements[name], result.settings.pixel_size_um
        self.value.setText("No tortuosity" if value is None else f"Tortuosity {text(name, value)}")
        self.value.setToolTip(tooltip(name))
        scope = f"Per disc diameter: {KINDS[kind]} of any calibre in {REGIONS[region]}."
        say(self.scope, result.reasons.get(name, scope))
        for spin in (self.narrowest, self.widest):
            spin.setSuffix(" px" if size is None else " µm")
        widths = np.array([self.narrowest.value(), self.widest.value() or np.inf]) / (size or 1)
        table = chosen(result, kind, region, (widths[0], widths[1]))
        vessels = table.drop_duplicates("vessel")
        self.histogram.show_values(colour_scale(vessels.vessel_tortuosity))
        self.count.setText(f"{len(vessels)} of {chosen(result).vessel.nunique()} vessels shown")
        wanted = self._seen and self.coloured.isChecked() and value is not None
        self._tint(self.session.case if wanted else None, table)

    def moved(self, in_front: bool, is_open: bool) -> None:
        super().moved(in_front, is_open)
        if in_front:
            self._settling.start(SETTLE_MS)
        else:
            self._settling.stop()
            self._seen = False
            self._tint(None)

    def _on_seen(self) -> None:
        self._seen = True
        self.refresh()

    def _tint(self, case: Case | None, table: "pd.DataFrame | None" = None) -> None:
        if self._tinted and (case is None or case.drawing is not self._tinted.drawing):
            self.session.stand_in(self._tinted, ROLE, None)
        self._tinted = case
        if case is None or table is None:
            return
        segments = case.result.vessels.segments
        ids = [segment.id for segment in segments]
        density = table.set_index("segment").vessel_tortuosity.reindex(ids).to_numpy()
        scale = colour_scale(density)
        rgba = colours(np.nan_to_num(scale)) * np.isfinite(scale)[:, None]
        paths = case.drawing.tint = case.drawing.tint or Paths(case.place, opacity=1)
        features = {"segment": ids, "tortuosity": density.round(4), "scale": scale.round(2)}
        paths.draw(case.result, [max(3.0, s.width) for s in segments], rgba, features)
        self.session.stand_in(case, ROLE, paths.layer)
