"""The Papilledema dock: the finding, and what it was read from."""

from typing import TYPE_CHECKING, Any

from qtpy.QtWidgets import QCheckBox

from napari_retina.papilledema.record import Finding
from napari_retina.viewer import papilledema_layers as layers
from napari_retina.viewer.papilledema_plots import ProfilePlot, RegionPlot, SpreadPlot
from napari_retina.viewer.widgets import ResultDock, confidence, label, say, tooltip

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

HEADLINES = {True: "Disc swelling", False: "No swelling seen", None: "No finding"}
REVIEW = "Check the disc's position: the two ways of finding it disagree."


def _chance(value: float) -> str:
    return "<1%" if value < 0.01 else confidence(min(value, 0.999))


class PapilledemaDock(ResultDock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.value = label(tip=tooltip("swelling"), large=True)
        self.detail = label(tip=tooltip("swelling_probability", "pseudopapilledema_probability"))
        self.review = label()
        self.region, self.profile, self.spreads = RegionPlot(), ProfilePlot(), SpreadPlot()
        self.as_layers = QCheckBox("Show these marks as layers")
        self.as_layers.clicked.connect(self._toggle_layers)
        self._explaining = (self.region, self.profile, self.as_layers, self.spreads)
        notice = label("For research use; not a diagnosis.")
        for widget in (self.value, self.detail, self.review, notice, *self._explaining):
            self.body.addWidget(widget)
        self.body.addStretch()
        self.refresh()

    def show_result(self, result: "Analysis") -> None:
        hidden = self.session.hide_finding
        finding = (Finding() if hidden else result.finding or Finding()).for_eye(result.eye)
        said = result.overrides.swelling
        words = [] if said is None else ["Set by hand."]
        if hidden:
            self.value.setText("Hidden" if said is None else HEADLINES[said])
            words.append("The automatic finding is hidden while you grade.")
        else:
            self.value.setText(HEADLINES[result.swollen])
            if finding.probability is None:
                words.append(result.reasons["swelling_probability"])
            else:
                words.append(f"Probability of swelling {_chance(finding.probability)}")
                pseudo = finding.pseudo_probability
                words[-1] += "." if pseudo is None else f", of pseudopapilledema {_chance(pseudo)}."
        say(self.detail, " ".join(words))
        say(self.review, REVIEW * finding.needs_review)
        for plot in (self.region, self.profile, self.spreads):
            plot.show_finding(finding)
        for widget in self._explaining:
            widget.setVisible(bool(finding.features))
        case = self.session.case
        assert case is not None
        self.as_layers.setChecked(layers.has_layers(self.session, case))
        if self.as_layers.isChecked():
            layers.draw_layers(case, finding)

    def moved(self, in_front: bool, is_open: bool) -> None:
        super().moved(in_front, is_open)
        if not is_open:
            # Nothing would keep them up to date.
            for case in self.session.cases:
                layers.remove_layers(self.session, case)
            self.as_layers.setChecked(False)

    def _toggle_layers(self, wanted: bool) -> None:
        if case := self.session.case:
            (layers.add_layers if wanted else layers.remove_layers)(self.session, case)
            self.refresh()
