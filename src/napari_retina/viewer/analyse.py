"""The Analyse dock: choose a photograph, and measure it off the GUI thread."""

from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from magicgui.types import FileDialogMode
from magicgui.widgets import (
    ComboBox,
    Container,
    FileEdit,
    FloatSpinBox,
    ProgressBar,
    PushButton,
)
from napari.layers import Image
from napari.qt.threading import create_worker
from napari.utils.notifications import show_info
from qtpy.QtCore import QEvent, Qt, QTimer
from qtpy.QtWidgets import QApplication, QComboBox, QSizePolicy

from napari_retina.photo.layer import photograph
from napari_retina.viewer import opening
from napari_retina.viewer.case import Case
from napari_retina.viewer.docks import opening_docks
from napari_retina.viewer.drawing import prepare
from napari_retina.viewer.placement import Placement
from napari_retina.viewer.session import Session
from napari_retina.viewer.widgets import label, say

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

FRAMINGS = (("recognise it", ""), ("whole field", "whole"), ("close-up of the disc", "disc"))
type Progress = tuple[float, str]


class Outcome(NamedTuple):
    result: "Analysis"
    case: Case | None
    """With its layers made, where the photograph had none."""
    reread: Image | None
    """The layer to show in place of one that napari misread."""


def analysis(
    place: Placement, options: dict[str, Any], earlier: "Analysis | None"
) -> Generator[Progress, None, Outcome]:
    """Measure a slice in a worker, keeping the `earlier` result's edits. It can stop at a yield."""
    yield 0.0, "Loading the networks"
    from napari_retina.analysis.inputs import Settings
    from napari_retina.analysis.pipeline import STAGES, stages

    if reread := opening.misread(place.image):
        place = Placement.of(reread)
    steps = stages(photograph(place.image, place.index), Settings(**options))
    try:
        while True:
            stage = next(steps)
            yield (STAGES.index(stage) + 1) / (len(STAGES) + 2), stage
    except StopIteration as done:
        result = done.value
    yield (len(STAGES) + 1) / (len(STAGES) + 2), "Drawing"
    if earlier and earlier.edits:
        result = result.replay(earlier.edits)
        if (size := options["pixel_size_um"]) not in (None, result.settings.pixel_size_um):
            result = result.with_pixel_size(size)
    prepare(result)
    return Outcome(result, None if earlier else Case.drawn(result, place), reread)


class AnalyseDock(Container):
    def __init__(self, napari_viewer: Any) -> None:
        self.session = Session.of(napari_viewer)
        self._worker: Any = None
        self._introduced = False
        self.image = ComboBox(choices=self._images, tooltip="The photograph to analyse")
        self.open = PushButton(text="Open…", tooltip="Open photographs, DICOM or saved results")
        self.run = PushButton(text="Analyse")
        self.more = PushButton(tooltip="Pixel size, framing, and your own networks")
        self.pixel_size = FloatSpinBox(
            label="Pixel size",
            max=999,
            step=0.1,
            tooltip="Micrometres a pixel. Without it, or a DICOM header, lengths are in pixels.",
        )
        self.framing = ComboBox(
            label="Framing", choices=FRAMINGS, tooltip="A close-up gets the swelling finding alone"
        )
        self.weights = FileEdit(
            label="Networks",
            mode=FileDialogMode.EXISTING_DIRECTORY,
            nullable=True,
            tooltip="From `napari-retina train`",
        )
        self.classifier = FileEdit(
            label="Swelling", nullable=True, tooltip="From `napari-retina papilledema`"
        )
        self._options = Container(
            widgets=[self.pixel_size, self.framing, self.weights, self.classifier], visible=False
        )
        self.progress = ProgressBar(max=100, visible=False)
        self.status = label()
        rows = (_row(self.image, self.open), _row(self.run, self.more))
        super().__init__(widgets=[*rows, self._options, self.progress], labels=False)
        self._polish()
        self.open.clicked.connect(self._open)
        self.run.clicked.connect(self._run_or_cancel)
        self.more.clicked.connect(self._toggle_options)
        self.image.native.activated.connect(lambda _index: self._on_chosen())
        self._options.changed.connect(self._name_options)
        self.session.viewer.layers.selection.events.active.connect(self._follow_selection)
        self.session.changed.connect(self._follow_selection)
        self._name_options()
        self._follow_selection()

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def analyse(self) -> None:
        try:
            if self.image.value is None:
                raise ValueError(
                    "Open a photograph first, or File ▸ Open Sample ▸ Fundus photograph."
                )
            place, options = Placement.of(self.image.value), self._settings()
        except ValueError as error:
            say(self.status, str(error))
            return
        old = self.session.case_at(place)
        earlier = old.result if old else None
        worker = create_worker(analysis, place, options, earlier, _ignore_errors=True)
        worker.yielded.connect(partial(self._on_progress, worker))
        worker.returned.connect(partial(self._on_result, worker, place, earlier))
        worker.errored.connect(partial(self._on_error, worker))
        self._worker, self.run.text = worker, "Cancel"
        say(self.status, "")
        self._on_progress(worker, (0.0, "Starting"))
        self.progress.show()
        worker.start()

    def cancel(self) -> None:
        self._worker.quit()
        self._finish("Cancelled.")

    def _polish(self) -> None:
        self.margins, self._options.margins = (8, 2, 8, 2), (0, 0, 0, 0)
        self.native.layout().setSpacing(4)
        self.native.layout().addWidget(self.status)
        say(self.status, "")
        self.progress.native.setTextVisible(True)
        self.image.native.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.image.native.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for widget in (self.open, self.run, self.more, self.image):
            widget.native.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        size = self.pixel_size.native
        size.setDecimals(3)
        size.setSuffix(" µm")
        size.setSpecialValueText("not given")
        for choice in (self.weights, self.classifier):
            choice.choose_btn.text = "…"
            choice.line_edit.native.setPlaceholderText("as shipped")

    def _images(self, _widget: Any) -> list[tuple[str, Image]]:
        viewer = self.session.viewer
        return [(x.name, x) for x in (viewer.layers if viewer else ()) if isinstance(x, Image)]

    def _settings(self) -> dict[str, Any]:
        weights, classifier = (
            Path(typed).expanduser() if (typed := choice.line_edit.value.strip()) else None
            for choice in (self.weights, self.classifier)
        )
        return {
            "pixel_size_um": self.pixel_size.value or None,
            "framing": self.framing.value or None,
            "weights": weights,
            "classifier": classifier,
        }

    def _name_options(self) -> None:
        """Say on the button what is set, since it applies to the next photograph too."""
        own = (choice.line_edit.value for choice in (self.weights, self.classifier))
        said = [f"{self.pixel_size.value:g} µm"] if self.pixel_size.value else []
        if others := sum(map(bool, (self.framing.value, *own))):
            said.append(f"{others} more" if said else f"{others} set")
        self.more.text = f"Options: {', '.join(said)}" if said else "Options"

    def _toggle_options(self) -> None:
        self._options.visible = not self._options.visible
        self._shrink()

    def _shrink(self) -> None:
        """Give the room that is no longer needed to the docks below."""
        if (dock := self.native.parent()) is not None and not dock.isFloating():
            for widget in (self.native, dock, dock.parent()):
                QApplication.sendPostedEvents(widget, QEvent.Type.LayoutRequest)
            dock.parent().resizeDocks([dock], [1], Qt.Orientation.Vertical)

    def _follow_selection(self) -> None:
        active, case = self.session.viewer.layers.selection.active, self.session.case
        image = active if isinstance(active, Image) else case and case.image
        self.image.reset_choices()
        if image in self.image.choices:
            self.image.value = image

    def _on_chosen(self) -> None:
        self.session.viewer.layers.selection.active = self.image.value

    def _open(self) -> None:
        if opening.ask_and_open(self.session.viewer) and not (self.busy or self.session.case):
            self.analyse()

    def _run_or_cancel(self) -> None:
        self.cancel() if self.busy else self.analyse()

    def _on_progress(self, worker: Any, progress: Progress) -> None:
        if worker is self._worker:
            self.progress.value = round(100 * progress[0])
            self.progress.native.setFormat(progress[1])

    def _on_error(self, worker: Any, error: Exception) -> None:
        if worker is self._worker:
            self._finish(str(error) or type(error).__name__)
            if not isinstance(error, ValueError | OSError):
                raise error

    def _on_result(
        self, worker: Any, place: Placement, earlier: "Analysis | None", outcome: Outcome
    ) -> None:
        if worker is not self._worker:
            return
        viewer = self.session.viewer
        if viewer is None or place.image not in viewer.layers:
            self._finish("The photograph was closed before its analysis finished.")
            return
        if reread := outcome.reread:
            position = viewer.layers.index(place.image)
            viewer.layers.remove(place.image)
            viewer.layers.insert(position, reread)
            viewer.reset_view()
            place = Placement.of(reread)
            show_info(f"napari had misread {reread.name}. It is now shown as the file has it.")
        result, old = outcome.result, self.session.case_at(place)
        if old and old.result.edits != (earlier.edits if earlier else ()):  # Edited meanwhile.
            result = result.automatic.replay(old.result.edits, judge=False)
        self.run.enabled = False
        self._step(self._presenting(self.session.case_for(result, place, outcome.case)))

    def _presenting(self, case: Case) -> Iterator[None]:
        new = case not in self.session.cases
        try:
            yield from self.session.showing(case)
            if case in self.session.cases and not self._introduced:
                self._introduced = True
                yield from opening_docks(self.session.viewer, case.result.maps.close_up)
            if new:
                self.session.look_at_all()
            if case in self.session.cases:
                self._restore_edits(case)
        finally:
            self._finish("")

    def _restore_edits(self, case: Case) -> None:
        """Bring back what a removed result had beyond the edits that this one has."""
        photo, own = case.result.source.sha256, case.result.edits
        edits = self.session.rescued.get(photo, ())
        if len(edits) > len(own) and edits[: len(own)] == own:
            del self.session.rescued[photo]
            self.session.edit(lambda result: result.replay(edits[len(own) :], judge=False), case)
            show_info(f"The unsaved edits of {case.name} are back. Undo takes them away.")

    def _step(self, steps: Iterator[None]) -> None:
        """Take one step at each turn of the event loop, so that the window stays alive."""
        if next(steps, True) is None:
            QTimer.singleShot(1, partial(self._step, steps))

    def _finish(self, status: str) -> None:
        self._worker, self.run.text, self.run.enabled = None, "Analyse", True
        self.progress.hide()
        say(self.status, status)


def _row(*widgets: Any) -> Container:
    row = Container(widgets=widgets, layout="horizontal", labels=False)
    row.margins = (0, 0, 0, 0)
    return row
