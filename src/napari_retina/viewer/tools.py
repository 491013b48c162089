"""The mouse and keys of correcting: what a click, a drag or a letter does to the result."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Labels
from psygnal import Signal

from napari_retina.graph.model import LABELS
from napari_retina.viewer import camera
from napari_retina.viewer.case import Case
from napari_retina.viewer.drawing import kind_of
from napari_retina.viewer.session import Session

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

SELECT = "select"
TOOLS = {
    "split": ("S", "Click where the vessel should be cut."),
    "join": ("J", "Click the vessel on each side of the gap."),
    "trace": ("T", "Click one end of the missed vessel, then the other."),
    "width": ("W", "Drag across the vessel, from one edge to the other."),
    "disc": ("D", "Drag the disc to move it or its rim to resize it, or drag out a new one."),
    "fovea": ("F", "Click the fovea."),
    "paint": ("P", "Paint on the photograph. A, V and X choose artery, vein or the eraser."),
}
"""Each tool's key, and what to do with it."""
KIND_KEYS = {"artery": "A", "vein": "V", "ignore": "X"}
DRAGGED = ("width", "disc")
REACH, JITTER = 10, 4
"""In pixels of the screen: how near a click must be, and how far it may slip."""
CLOSE_VIEW = 2.2
"""How many disc diameters are in sight around a doubtful vessel."""
NOTICEABLE = 0.002
"""The least change of the AVR to expect that is worth a look; most below it are 99% sure."""
NOTHING_SELECTED = "Click a vessel first."


class Tools:
    """Points are (row, column) in the photograph."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        self.session = session
        self.tool = SELECT
        self.message = ""
        self._enabled = False
        self._case: Case | None = None
        self._start: np.ndarray | None = None
        self._bound: list[Any] = []
        self._hidden: list[Any] = []
        self._keys: dict[str, Callable[[], Any]] = {
            **{key: partial(self.toggle, tool) for tool, (key, _) in TOOLS.items()},
            **{key: partial(self.mark, kind) for kind, key in KIND_KEYS.items()},
            **{f"Shift-{key}": partial(self.mark, kind, True) for kind, key in KIND_KEYS.items()},
            "N": self.check_next,
            "H": self.peek,
            "Escape": self.escape,
        }
        session.changed.connect(self._on_result)
        session.viewer.layers.selection.events.active.connect(self._on_active)

    def enable(self, enabled: bool) -> None:
        """Take the mouse and the keys, or give them back to napari."""
        if enabled == self._enabled or (viewer := self.session.viewer) is None:
            return
        self._enabled = enabled
        if enabled:
            viewer.mouse_drag_callbacks.append(self._on_mouse)
        else:
            self.use(SELECT)
            viewer.mouse_drag_callbacks.remove(self._on_mouse)
        self._on_result()

    def use(self, tool: str) -> None:
        case, was = self.session.case, self.tool
        self.tool, self._start = (tool if case else SELECT), None
        if was == "paint" and self._case:
            self._case.drawing.vessels.mode = "pan_zoom"
        if case and tool != SELECT:
            vessels = case.drawing.vessels
            self.session.viewer.layers.selection.active = vessels
            vessels.mode = "pan_zoom"
            if tool == "paint":
                self._take_brush(case)
        if self.tool in DRAGGED or was in DRAGGED:
            self.session.viewer.scene.camera.mouse_pan = self.tool not in (*DRAGGED, "paint")
        self.session.draw_marks()
        self._tell(TOOLS[self.tool][1] if self.tool != SELECT else "")

    def toggle(self, tool: str) -> None:
        self.use(SELECT if tool == self.tool else tool)

    def escape(self) -> None:
        if self.tool == SELECT:
            self.session.select(None)
        self.use(SELECT)

    def mark(self, kind: str, beyond: bool = False) -> None:
        """Make the selected segment an artery or a vein, or ignore it."""
        if (case := self.session.case) is None:
            return
        segment, vessels = case.selected, case.drawing.vessels
        if vessels.mode != "pan_zoom":
            vessels.selected_label = LABELS.get(kind, vessels.selected_label)
            vessels.mode = "erase" if kind == "ignore" else "paint"
        elif segment is None:
            self._tell(NOTHING_SELECTED)
        elif kind == "ignore":
            self._edit(lambda result: result.ignore(segment, beyond))
        else:
            self._edit(lambda result: result.relabel(segment, kind, beyond))

    def set_width(self, width_px: float) -> None:
        if self.session.case and (segment := self.session.case.selected) is not None:
            self._edit(lambda result: result.with_width(segment, width_px))

    def doubts(self) -> list[tuple[Any, float]]:
        """Return the doubts that could move the AVR and have not been looked at."""
        if (case := self.session.case) is None or case.result.status != "ok":
            return []
        return [
            (vessel, change)
            for vessel, change in case.result.doubts
            if change >= NOTICEABLE and vessel.segment.id not in case.checked
        ]

    def check_next(self) -> None:
        if (case := self.session.case) is None:
            return
        self.use(SELECT)
        if not (doubts := self.doubts()):
            case.checked.clear()
            self.session.select(None)
            self.session.look_at_all()
            self._tell("No other vessel's doubt could move the AVR.")
            return
        (vessel, change), result = doubts[0], case.result
        assert result.zones is not None
        case.checked.add(vessel.segment.id)
        span = CLOSE_VIEW * result.zones.disc.diameter / result.frame.scale
        camera.look_at(self.session.viewer, case, result.frame.to_photo(vessel.place), span)
        self.session.select(vessel.segment.id)
        self._tell(f"The doubt in this vessel is worth {change:.3f} of AVR. Press A or V, then N.")

    def peek(self) -> None:
        """Hide the colours to see the photograph under them, or bring them back."""
        hidden, case = self._hidden, self.session.case
        shown = [] if hidden or not case else [x for x in case.layers if x.visible]
        self._hidden = [layer for layer in shown if case and layer is not case.drawing.marks]
        for layer in hidden or self._hidden:
            layer.visible = bool(hidden)
        self.changed.emit()

    @property
    def peeking(self) -> bool:
        return bool(self._hidden)

    def _tell(self, message: str) -> None:
        self.message = message
        self.changed.emit()

    def _edit(self, change: Callable[["Analysis"], "Analysis"]) -> bool:
        self.message = ""
        return self.session.edit(change)

    def _take_brush(self, case: Case) -> None:
        vessels, result = case.drawing.vessels, case.result
        segment = result.vessels.by_id.get(-1 if case.selected is None else case.selected)
        vessels.brush_size = max(1, round((segment.width if segment else 5) / result.frame.scale))
        vessels.selected_label = LABELS.get(kind_of(segment) if segment else "", LABELS["artery"])
        vessels.visible, vessels.mode = True, "paint"

    def _on_result(self) -> None:
        case = self.session.case
        if case is not self._case:
            if self.peeking:
                self.peek()
            self.use(SELECT)
            self._case = case
        self._on_active()

    def _on_active(self) -> None:
        """Bind the keys where they beat napari's own: on the active layer, if it is the case's."""
        viewer, case = self.session.viewer, self.session.case
        active = viewer.layers.selection.active
        ours = self._enabled and case and (active is None or active in (case.image, *case.layers))
        wanted = [viewer if active is None else active] if ours else []
        if [id(owner) for owner in wanted] == [id(owner) for owner in self._bound]:
            return
        for key, action in self._keys.items():
            for owner in self._bound:
                owner.bind_key(key, None, overwrite=True)
            for owner in wanted:
                owner.bind_key(key, lambda _owner, action=action: action(), overwrite=True)
        self._bound = wanted

    def _on_mouse(self, viewer: Any, event: Any) -> Iterator[None]:
        case, active = self.session.case, viewer.layers.selection.active
        if case is None or not self._bound or event.button != 1 or viewer.dims.ndisplay != 2:
            return
        if isinstance(active, Labels) and active.mode != "pan_zoom":
            return
        if self.tool == "paint":  # The brush was put down with napari's own button.
            self.use(SELECT)
        pressed, start = np.array(event.pos), case.place.from_world(event.position)
        slipped = False
        yield
        while event.type == "mouse_move":
            slipped |= np.hypot(*(event.pos - pressed)) > JITTER
            if slipped and self.tool in DRAGGED:
                self._sketch(case, start, case.place.from_world(event.position))
            yield
        if case is not self.session.case:
            return
        if not slipped:
            self._click(case, start)
        elif self.tool in DRAGGED:
            self._drop(case, start, case.place.from_world(event.position))

    def _segment_at(self, case: Case, point: np.ndarray) -> int | None:
        screen = REACH * camera.screen_pixel(self.session.viewer, case)
        return case.result.segment_at(point[1], point[0], max(screen, 12 / case.result.frame.scale))

    def _click(self, case: Case, point: np.ndarray) -> None:
        y, x = point
        segment, tool, first, start = (
            self._segment_at(case, point),
            self.tool,
            case.selected,
            self._start,
        )
        done = False
        if tool == "fovea":
            done = self._edit(lambda result: result.with_fovea(x, y))
        elif tool == "disc":
            if (diameter := case.result.measurements["disc_diameter_px"]) is not None:
                done = self._edit(lambda result: result.with_disc(x, y, diameter, judge=False))
        elif tool == "trace" and start is None:
            self._start = point
            self.session.draw_marks(circle(point, 4 / case.result.frame.scale))
            self._tell("Now click its other end.")
        elif tool == "trace" and start is not None:
            if done := self._edit(lambda result: result.trace(start[1], start[0], x, y)):
                self.session.select(max(case.result.vessels.by_id))
            else:
                self.use(tool)
        elif tool == "split" and segment is not None:
            if done := self._edit(lambda result: result.split(segment, x, y)):
                self.session.select(max(case.result.vessels.by_id))
        elif tool == "join" and segment is not None and first not in (None, segment):
            done = self._edit(lambda result: result.join(first, segment))
        else:
            self.session.select(segment)
            if tool == SELECT:
                self._tell("")
        if done:
            self.use(SELECT)

    def _sketch(self, case: Case, start: np.ndarray, end: np.ndarray) -> None:
        if self.tool == "disc":
            centre, diameter = dragged_disc(case.result, start, end)
            self.session.draw_marks(circle(centre, diameter / 2))
        else:
            self.session.draw_marks(np.array([start, end]))
            self._tell(f"{np.hypot(*(end - start)):.1f} px")

    def _drop(self, case: Case, start: np.ndarray, end: np.ndarray) -> None:
        if self.tool == "disc":
            (y, x), diameter = dragged_disc(case.result, start, end)
            self._edit(lambda result: result.with_disc(x, y, diameter, judge=False))
        elif (segment := self._segment_at(case, (start + end) / 2)) is not None:
            self.session.select(segment)
            self.set_width(width_across(case.result, segment, start, end))
        self.use(SELECT)


def circle(centre: np.ndarray, radius: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 49)
    return centre + radius * np.column_stack([np.sin(angles), np.cos(angles)])


def dragged_disc(
    result: "Analysis", start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the centre and diameter after a drag of the disc's inside, its rim or elsewhere."""
    if result.disc is not None:
        centre = result.frame.to_photo(result.disc.centre)
        diameter = result.disc.diameter / result.frame.scale
        reach = np.hypot(*(start - centre)) / diameter
        if reach < 0.38:
            return centre + end - start, diameter
        if reach < 0.65:
            return centre, 2 * float(np.hypot(*(end - centre)))
    return start, 2 * float(np.hypot(*(end - start)))


def width_across(result: "Analysis", segment: int, start: np.ndarray, end: np.ndarray) -> float:
    """Return the part of a drag that is square to the vessel: a slanted one would overstate it."""
    left, right = result.edges(segment)
    nearest = np.hypot(*((left + right) / 2 - (start + end) / 2).T).argsort()[:15]
    across = (left - right)[nearest].sum(axis=0)
    return abs(float((end - start) @ across / np.hypot(*across)))
