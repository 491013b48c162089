"""The Papilledema dock's pictures: the marked region, its profile, and the features' spreads."""

from html import escape

import numpy as np
from qtpy.QtCore import QEvent, QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QHelpEvent, QImage, QPainter, QPaintEvent, QPen, QPolygonF
from qtpy.QtWidgets import QSizePolicy, QToolTip, QWidget

from napari_retina.papilledema import drawing
from napari_retina.papilledema.boundary import on_ellipse
from napari_retina.papilledema.catalogue import FEATURES, Feature
from napari_retina.papilledema.record import Finding
from napari_retina.papilledema.region import SIZE
from napari_retina.papilledema.selection import most_telling
from napari_retina.viewer.papilledema_layers import VESSEL, sharpness_colours

NORMAL, SWOLLEN = QColor("#3d9bd6"), QColor("#e8833a")
Align = Qt.AlignmentFlag


def _polygon(points: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(column, row) for row, column in points])


class Plot(QWidget):
    """Draws a finding that has a disc."""

    def __init__(self) -> None:
        super().__init__()
        self.finding = Finding()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_finding(self, finding: Finding) -> None:
        self.finding = finding
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.finding.features:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                self.draw(painter, self.fontMetrics().height())

    def draw(self, painter: QPainter, line: int) -> None:
        raise NotImplementedError


class RegionPlot(Plot):
    """The region twice: with its margin's marks, and with the Gabor vessels."""

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip(
            "Two disc diameters. Left: the fitted ellipse, its eight points, the profile's line "
            "and the six margin sectors. Right: the vessels that the Gabor wavelets found. "
            "Where the eye is not known, the features take the sharper side as temporal."
        )

    def resizeEvent(self, event: QEvent | None) -> None:
        self.setFixedHeight(self._side)

    @property
    def _side(self) -> int:
        return min((self.width() - 4) // 2, 2 * SIZE)

    def draw(self, painter: QPainter, line: int) -> None:
        finding, side = self.finding, self._side
        assert finding.region is not None and finding.vessels is not None
        assert finding.ellipse is not None and finding.sectors is not None
        tinted = np.where(finding.vessels[..., None], 255 * np.array(VESSEL[:3]), finding.region)
        for left, rgb in ((0, finding.region), (side + 4, tinted)):
            data = rgb.astype(np.uint8).tobytes()
            image = QImage(data, SIZE, SIZE, 3 * SIZE, QImage.Format.Format_RGB888)
            painter.drawImage(QRectF(left, 0, side, side), image)

        def scaled(points: np.ndarray) -> QPolygonF:
            return _polygon((points + 0.5) * side / SIZE)

        painter.setPen(Qt.PenStyle.NoPen)
        colours = sharpness_colours(finding.sectors)
        for polygon, rgba in zip(drawing.sector_polygons(finding.ellipse), colours, strict=True):
            painter.setBrush(QColor.fromRgbF(*rgba))
            painter.drawPolygon(scaled(polygon))
        painter.setPen(QPen(QColor("white"), 1, Qt.PenStyle.DotLine))
        painter.drawPolyline(scaled(drawing.profile_line(finding.ellipse)))
        painter.setPen(QColor("white"))
        painter.drawPolyline(scaled(drawing.outline(finding.ellipse)))
        painter.setPen(QColor("black"))
        painter.setBrush(QColor("white"))
        for row, column in (drawing.boundary_points(finding.ellipse) + 0.5) * side / SIZE:
            painter.drawEllipse(QPointF(column, row), 2.5, 2.5)
        left_name, right_name = drawing.side_names(finding.temporal_side)
        names = (left_name, right_name) if finding.temporal_side else ("eye not known", "")
        painter.setPen(QColor("white"))
        for left, (first, last) in ((0, names), (side + 4, ("Gabor vessels", ""))):
            strip = QRectF(left, side - line, side, line)
            painter.fillRect(strip, QColor(0, 0, 0, 130))
            painter.drawText(strip.adjusted(3, 0, -3, 0), Align.AlignLeft, first)
            painter.drawText(strip.adjusted(3, 0, -3, 0), Align.AlignRight, last)


class ProfilePlot(Plot):
    """The intensity profile, under the region that it crosses, and the sectors' colour scale."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(3 * self.fontMetrics().height())
        self.setToolTip(
            "Brightness along the dotted line, vessels removed; ticks mark the ellipse."
        )

    def draw(self, painter: QPainter, line: int) -> None:
        profile, ellipse = self.finding.profile, self.finding.ellipse
        assert profile is not None and ellipse is not None
        side, height = min((self.width() - 4) // 2, 2 * SIZE), self.height() - 2
        rows = 1 + height * (profile.max() - profile) / max(np.ptp(profile), 1)
        painter.drawPolyline(_polygon(np.column_stack([rows, np.linspace(0, side, SIZE)])))
        painter.drawText(QRectF(0, 2 * line, side, line), Align.AlignHCenter, "profile")
        left = side + 4
        painter.drawText(QRectF(left, 0, side, line), Align.AlignHCenter, "margin sectors")
        for x, rgba in enumerate(sharpness_colours(np.linspace(0, drawing.SHARPEST, side))):
            painter.fillRect(left + x, line + 3, 1, line - 6, QColor.fromRgbF(*rgba))
        painter.drawText(QRectF(left, 2 * line, side, line), Align.AlignLeft, "soft")
        painter.drawText(QRectF(left, 2 * line, side, line), Align.AlignRight, "sharp")
        painter.setPen(QPen(QColor("grey"), 1, Qt.PenStyle.DotLine))
        for x in on_ellipse(ellipse, np.array([0, np.pi]))[:, 1] * side / SIZE:
            painter.drawLine(QPointF(x, 0), QPointF(x, height))


class SpreadPlot(Plot):
    """A row a feature, the most telling first: this disc against normal and swollen ones."""

    def __init__(self) -> None:
        super().__init__()
        self.step = self.fontMetrics().height() + 16
        self.setFixedHeight(self.step * len(FEATURES) + self.fontMetrics().height())

    def rows(self) -> list[tuple[Feature, float, np.ndarray]]:
        finding = self.finding
        if finding.rank_sums is None or finding.spread is None:
            return []
        order = most_telling(finding.rank_sums)
        return [(FEATURES[i], finding.features[FEATURES[i].key], finding.spread[i]) for i in order]

    def draw(self, painter: QPainter, line: int) -> None:
        ink, width, x = painter.pen().color(), self.width() - 4, 0
        for words, colour in (("normal", NORMAL), ("swollen", SWOLLEN), ("this disc", ink)):
            box = QRectF(x + 11, 2, 3, line - 4) if colour is ink else QRectF(x, 5, 14, line - 10)
            painter.fillRect(box, colour)
            painter.drawText(QRectF(x + 18, 0, width, line), Align.AlignLeft, words)
            x += self.fontMetrics().horizontalAdvance(words) + 32
        for number, (feature, value, spread) in enumerate(self.rows()):
            top = line + 3 + number * self.step
            box = QRectF(0, top, width, line)
            painter.drawText(box, Align.AlignLeft, f"{feature.key} {feature.name}")
            painter.drawText(box, Align.AlignRight, f"{value:.3g}")
            ends = [min(spread.min(), value), max(spread.max(), value)]
            for centiles, colour, down in zip(spread, (NORMAL, SWOLLEN), (3, 9), strict=True):
                low, first, _, third, high = np.interp(centiles, ends, [2, width - 2])
                painter.fillRect(QRectF(low, top + line + down - 0.5, high - low, 1), colour)
                painter.fillRect(QRectF(first, top + line + down - 2.5, third - first, 5), colour)
            at = np.interp(value, ends, [2, width - 2])
            painter.fillRect(QRectF(at - 1.5, top + line - 1, 3, 14), ink)

    def explain(self, y: int) -> str:
        rows, number = self.rows(), (y - self.fontMetrics().height()) // self.step
        if not 0 <= number < len(rows):
            return "Bars hold the middle half of the training discs, and lines 90% of them."
        feature, _, spread = rows[number]
        usual = "<br>".join(
            f"{name}: median {median:.3g}, 90% from {low:.3g} to {high:.3g}"
            for name, (low, _, median, _, high) in zip(("Normal", "Swollen"), spread, strict=True)
        )
        return f"<p>{escape(feature.meaning)}.</p><p>{usual}</p>"

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.explain(event.y()), self)
            return True
        return super().event(event)
