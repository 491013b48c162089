"""What a viewer holds: its analysed photographs, which of them is current, and their edits."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from napari.layers import Image, Layer
from napari.qt.threading import create_worker
from napari.utils.notifications import show_warning
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_retina.photo.layer import FILE
from napari_retina.viewer import camera
from napari_retina.viewer.case import CASE, Case
from napari_retina.viewer.placement import TRANSFORMS, Placement, bare

if TYPE_CHECKING:
    from napari_retina.analysis.edit_log import Edit
    from napari_retina.analysis.result import Analysis

MARK_WIDTH = 2
"""In pixels of the screen."""


class Session:
    """One for each viewer. Docks read and change results only through it."""

    changed = Signal()
    """The current result is another one, or is to be shown differently."""
    edited = Signal(object)
    """A person changed this case's result."""
    selected = Signal()

    _all: ClassVar[dict[int, "Session"]] = {}

    @classmethod
    def of(cls, viewer: Any) -> "Session":
        viewer = bare(viewer)
        if id(viewer) not in cls._all:
            cls._all[id(viewer)] = cls(viewer)
            weakref.finalize(viewer, cls._all.pop, id(viewer))
        return cls._all[id(viewer)]

    def __init__(self, viewer: Any) -> None:
        self._viewer = weakref.ref(viewer)
        self.cases: list[Case] = []
        self.case: Case | None = None
        self.rescued: dict[str, tuple[Edit, ...]] = {}
        """The unsaved edits of results that were removed, by their photograph's hash."""
        self._hide_finding = self._arranging = False
        self._covered: weakref.WeakSet[Layer] = weakref.WeakSet()
        self._judging: set[Case] = set()
        viewer.layers.events.inserted.connect(self._on_inserted)
        viewer.layers.events.removing.connect(self._on_removing)
        viewer.layers.events.removed.connect(self._on_removed)
        viewer.layers.selection.events.active.connect(self._follow_selection)
        viewer.dims.events.point.connect(self._follow_slice, position="last")
        viewer.scene.camera.events.zoom.connect(self._on_zoom)
        for layer in viewer.layers:
            self._adopt(layer)

    @property
    def viewer(self) -> Any:
        return self._viewer()

    @property
    def result(self) -> "Analysis | None":
        return self.case.result if self.case else None

    @property
    def hide_finding(self) -> bool:
        """Whether docks keep the automatic swelling finding from a grader."""
        return self._hide_finding

    @hide_finding.setter
    def hide_finding(self, hide: bool) -> None:
        self._hide_finding = hide
        self.changed.emit()

    def case_at(self, place: Placement) -> Case | None:
        return next((case for case in self.cases if case.place == place), None)

    def case_for(self, result: "Analysis", place: Placement, made: Case | None = None) -> Case:
        """Return the case for `showing` a result. It is one undo step of any that is there."""
        case = self.case_at(place)
        if case is None or case.outdated:
            return made or Case.drawn(result, place)
        self.edit(lambda _shown: result, case)
        return case

    def show(
        self,
        result: "Analysis",
        photo: np.ndarray | None = None,
        name: str | None = None,
        replace: Case | None = None,
    ) -> Case:
        """Add a photograph with its result, or put both in the layers of `replace`."""
        photo = result.photograph() if photo is None else photo
        path = result.source.path
        name = name or (path.name if path else "photograph")
        with self._quietly():
            if replace is None or replace not in self.cases:
                image = self.viewer.add_image(photo, name=name, rgb=True)
                case = Case.drawn(result, Placement.of(image))
            else:
                image, case = replace.image, Case(result, replace.drawing)
                image.data, image.name = photo, name
            image.metadata[FILE] = path
        for _ in self.showing(case):
            pass
        self.look_at_all()
        return case

    def showing(self, case: Case) -> Iterator[None]:
        """Put a case on screen in place of any at its slice, pausing after each slow step."""
        if old := self.case_at(case.place):
            self.cases.remove(old)
            if old.drawing is not case.drawing:
                self._remove(old.layers)
        self._register(case)
        for _ in case.drawing.draw(case.result):
            if old:
                continue  # A person must not see, or edit, half of each result.
            yield
        layers, below = self.viewer.layers, case.image
        for layer in case.layers:
            if case not in self.cases:
                return
            if layer not in layers:
                with self._quietly():
                    layers.insert(layers.index(below if below in layers else case.image) + 1, layer)
                yield
            below = layer
        if case in self.cases:
            with self._quietly():
                layers.selection.active = case.drawing.vessels
            self._make_current(case)
            self._judge(case)

    def stand_in(self, case: Case, role: str, layer: Layer | None) -> None:
        """Show a layer in place of a case's arteries and veins; None takes it away again."""
        drawing = case.drawing
        drawing.displace(layer is not None)
        if layer is None:
            if gone := drawing.layers.pop(role, None):
                gone.visible = False
                # Later, as napari may be halfway through removing layers.
                QTimer.singleShot(0, lambda: self._remove([] if role in drawing.layers else [gone]))
            return
        layer.visible = True
        self.add_layer(case, role, layer)

    def add_layer(self, case: Case, role: str, layer: Layer) -> None:
        """Give a case one more layer, just under its rings."""
        drawing, layers = case.drawing, self.viewer.layers
        drawing.layers[role], layer.metadata[CASE] = layer, case
        if layer not in layers:
            drawing.align()
            self._bind(layer)
            with self._quietly():
                chosen, above = set(layers.selection), drawing.rings
                layers.insert(layers.index(above) if above in layers else len(layers), layer)
                layers.selection = chosen

    def close(self, case: Case) -> None:
        """Take a photograph and its result out of the viewer."""
        self._remove([*case.layers, case.image])
        self._on_removed()

    def edit(self, change: Callable[["Analysis"], "Analysis"], case: Case | None = None) -> bool:
        """Apply a change as one undo step, and return whether it did anything."""
        if (case := case or self.case) is None:
            return False
        try:
            result = change(case.result)
        except ValueError as error:
            show_warning(str(error))
            return False
        if result is case.result:
            return False
        case.advance(result)
        self._redraw(case)
        return True

    def undo(self, _source: Any = None) -> None:
        if self.case and self.case.can_undo:
            self.case.undo()
            self._redraw(self.case)

    def redo(self, _source: Any = None) -> None:
        if self.case and self.case.undone:
            self.case.redo()
            self._redraw(self.case)

    def select(self, segment: int | None) -> None:
        if self.case:
            self.case.selected = segment
            self.draw_marks()
            self.selected.emit()

    def draw_marks(self, *sketches: np.ndarray) -> None:
        """Draw the current case's marks, and any lines of a gesture under way."""
        if case := self.case:
            width = MARK_WIDTH * camera.screen_pixel(self.viewer, case)
            # In steps, so that zooming seldom meshes them again.
            width = 2 ** (round(2 * np.log2(width)) / 2)
            case.drawing.draw_marks([*case.marks(), *sketches], width)

    def look_at_all(self) -> None:
        if self.case:
            camera.look_at_field(self.viewer, self.case)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Change layers without taking the changes for a person's."""
        before, self._arranging = self._arranging, True
        try:
            yield
        finally:
            self._arranging = before

    def _remove(self, layers: list[Layer]) -> None:
        with self._quietly():
            for layer in layers:
                if self.viewer is not None and layer in self.viewer.layers:
                    self.viewer.layers.remove(layer)

    def _register(self, case: Case) -> None:
        self.cases.append(case)
        case.drawing.align()
        for name in (*TRANSFORMS, "name"):
            getattr(case.image.events, name).connect(self._on_moved)
        case.image.events.data.connect(self._on_new_pixels)
        case.drawing.vessels.events.paint.connect(self._on_paint)
        case.drawing.vessels.events.data.connect(self._on_paint)
        for layer in (case.image, *case.layers):
            self._bind(layer)

    def _bind(self, layer: Layer) -> None:
        """napari's own undo would change the labels and tell nobody."""
        layer.bind_key("Control-Z", self.undo, overwrite=True)
        layer.bind_key("Control-Shift-Z", self.redo, overwrite=True)

    def _make_current(self, case: Case | None) -> None:
        """Also hide the results that lie on it, so that what is seen is what is edited."""
        self.case = case
        for layer in (case.image, *case.layers) if case else ():
            if layer in self._covered:
                layer.visible = True
                self._covered.discard(layer)
        self.draw_marks()
        self.changed.emit()
        if case is None or self.viewer.canvas.grid.enabled:
            return
        for other in self.cases:
            if other.image is not case.image and other.place.overlaps(case.place):
                for layer in (other.image, *other.layers):
                    if layer.visible:
                        layer.visible = False
                        self._covered.add(layer)

    def _redraw(self, case: Case) -> None:
        if case.selected not in case.result.vessels.by_id:
            case.selected = None
        for _ in case.drawing.draw(case.result):
            pass
        self.draw_marks()
        self.changed.emit()
        self.edited.emit(case)
        self._judge(case)

    def _judge(self, case: Case) -> None:
        """Look for swelling in a moved disc, in the background."""
        if case.result.unjudged and not (case.result.lost_photograph or case in self._judging):
            self._judging.add(case)
            worker = create_worker(case.result.judged, _start_thread=False)
            worker.returned.connect(partial(self._on_judged, case))
            worker.errored.connect(lambda _error: self._judging.discard(case))
            worker.start()

    def _on_judged(self, case: Case, judged: "Analysis") -> None:
        self._judging.discard(case)
        if case in self.cases and case.result.unjudged:
            case.result = case.result.with_finding_of(judged)
            self._redraw(case)

    def _adopt(self, layer: Layer) -> None:
        """Take in the case that a file was read into, once its last layer is here."""
        case = layer.metadata.get(CASE)
        if (
            isinstance(case, Case)
            and layer is case.drawing.marks
            and case not in self.cases
            and case.image in self.viewer.layers
        ):
            self._register(case)
            self._make_current(case)
            self._judge(case)

    def _on_inserted(self, event: Any) -> None:
        if not self._arranging:
            self._adopt(event.value)

    def _on_removing(self) -> None:
        # napari 0.10 frees a layer's GPU objects in whichever OpenGL context is current. If that
        # is the one that Qt composes the window in, a later draw can crash the process.
        if window := getattr(self.viewer, "window", None):
            window._qt_viewer.canvas.native.makeCurrent()

    def _on_removed(self) -> None:
        if self._arranging:
            return
        layers = self.viewer.layers
        for case in list(self.cases):
            if case.image not in layers or not any(layer in layers for layer in case.layers):
                self.cases.remove(case)
                if case.unsaved and case.result.edits:
                    self.rescued[case.result.source.sha256] = case.result.edits
                    show_warning(f"{case.name} had unsaved edits. Analyse it to get them back.")
                # Later, as napari may be halfway through removing the same layers.
                QTimer.singleShot(0, partial(self._remove, case.layers))
        if self.case and self.case not in self.cases:
            self._make_current(None)
            self._follow_selection()

    def _follow_selection(self) -> None:
        active = self.viewer.layers.selection.active
        if self._arranging or active is None:
            return
        owners = (case.image for case in self.cases if active in case.layers)
        if isinstance(image := next(owners, active), Image):
            self._follow(image)

    def _follow_slice(self) -> None:
        if self.case is None:
            self._follow_selection()
        elif self.case.image.ndim > 2 and not self._arranging:
            self._follow(self.case.image)

    def _follow(self, image: Image) -> None:
        case = next((c for c in self.cases if c.image is image and c.place.on_screen), None)
        if case is not self.case:
            self._make_current(case)

    def _on_zoom(self) -> None:
        self.draw_marks()

    def _on_moved(self, event: Any) -> None:
        for case in self.cases:
            if case.image is event.source:
                case.drawing.align()

    def _on_new_pixels(self, event: Any) -> None:
        if not self._arranging:
            for case in self.cases:
                case.outdated |= case.image is event.source
            self.changed.emit()

    def _on_paint(self, event: Any) -> None:
        case = event.source.metadata[CASE]
        if not case.drawing.busy:
            # Later, as napari announces a stroke before it writes it.
            QTimer.singleShot(0, partial(self._take_paint, case))

    def _take_paint(self, case: Case) -> None:
        if case not in self.cases:
            return
        labels = np.squeeze(case.drawing.vessels.data)
        if not self.edit(lambda result: result.paint(labels), case):
            case.drawing.draw_labels(case.result)
