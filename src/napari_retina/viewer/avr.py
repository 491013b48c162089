"""The AVR dock: the ratio, what it rests on, and the vessels that went into it."""

from typing import TYPE_CHECKING, Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor

from napari_retina.viewer.drawing import COLOURS
from napari_retina.viewer.measurements import MeasurementsWindow
from napari_retina.viewer.widgets import (
    ResultDock,
    Table,
    button,
    confidence,
    label,
    length,
    row,
    say,
    text,
    tooltip,
)

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis


class AvrHeadline:
    """The labels that give the AVR, or why there is none."""

    def __init__(self, dock: ResultDock) -> None:
        self.avr = label(tip=tooltip("avr"), large=True)
        self.beside = label(tip=tooltip("avr_low", "avr_high"))
        self.reason = label()
        dock.body.addLayout(row(self.avr, self.beside))
        dock.body.addWidget(self.reason)

    def show_result(self, result: "Analysis") -> None:
        said, lines = result.measurements, []
        self.avr.setText("No AVR" if said["avr"] is None else f"AVR {text('avr', said['avr'])}")
        if said["avr_low"] is not None:
            lines.append(f"90% interval {said['avr_low']:.2f}–{said['avr_high']:.2f}")
        automatic = text("avr", result.automatic.measurements["avr"])
        lines.append(f"automatic {automatic}" if result.edits else "not edited")
        self.beside.setText("\n".join(lines))
        say(self.reason, result.reasons.get("avr", ""))


class AvrDock(ResultDock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.headline = AvrHeadline(self)
        self.crae, self.crve = (label(tip=tooltip(f"{stem}_px")) for stem in ("crae", "crve"))
        self.photograph = label(tip=tooltip("gradable", "eye", "centring", "coverage_zone_b"))
        self.table = Table(["Vessel", "Width", "Confidence"])
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setToolTip("The widest vessels of zone B. Choose one to see it.")
        self.table.itemSelectionChanged.connect(self._on_row)
        self.everything = button("All measurements…", self._show_everything)
        self.window_of_all: MeasurementsWindow | None = None
        self._segments: list[int] = []
        self.body.addLayout(row(self.crae, self.crve))
        self.body.addWidget(self.photograph)
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.everything)
        self.session.selected.connect(self._follow_selection)
        self.refresh()

    def show_result(self, result: "Analysis") -> None:
        self.headline.show_result(result)
        self.crae.setText(f"CRAE {length(result, 'crae')}")
        self.crve.setText(f"CRVE {length(result, 'crve')}")
        say(self.photograph, describe(result))
        vessels, size = result.avr_vessels, result.settings.pixel_size_um
        unit, gain = ("px" if size is None else "µm"), (size or 1) / result.frame.scale
        self._segments = [vessel.segment.id for vessel in vessels]
        self.table.blockSignals(True)
        self.table.fill(
            [
                (
                    f"{vessel.segment.kind} {vessel.segment.id}",
                    f"{vessel.width * gain:.1f} {unit}",
                    confidence(vessel.segment.confidence),
                )
                for vessel in vessels
            ]
        )
        for number, vessel in enumerate(vessels):
            swatch = QColor.fromRgbF(*COLOURS[vessel.segment.kind])
            self.table.annotate(number, 0, Qt.ItemDataRole.DecorationRole, swatch)
        self._follow_selection()

    def _on_row(self) -> None:
        if cells := self.table.selectedItems():
            self.session.select(self._segments[cells[0].row()])

    def _follow_selection(self) -> None:
        selected = self.session.case and self.session.case.selected
        self.table.blockSignals(True)
        self.table.clearSelection()
        if selected in self._segments:
            self.table.selectRow(self._segments.index(selected))
        self.table.blockSignals(False)

    def _show_everything(self) -> None:
        self.window_of_all = self.window_of_all or MeasurementsWindow(self)
        self.window_of_all.show()
        self.window_of_all.raise_()


def describe(result: "Analysis") -> str:
    """Return a line about the photograph itself."""
    said, parts = result.measurements, []
    if said["gradable"] is not None:
        parts.append("Gradable" if said["gradable"] else "Ungradable")
    if said["eye"]:
        parts.append(f"{said['eye']} eye")
    if said["centring"]:
        parts.append(f"{said['centring']}-centred")
    if (seen := said["coverage_zone_b"]) is not None and seen < 0.995:
        parts.append(f"{seen:.0%} of the ring in view")
    return ", ".join(parts)
