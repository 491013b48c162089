"""The layers that show a result. Each is redrawn only where a new result differs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Labels, Layer, Points, Shapes
from napari.utils.colormaps import DirectLabelColormap

from napari_retina.graph.model import LABELS, Segment
from napari_retina.viewer.placement import Placement

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

COLOURS = {
    "artery": (1.0, 0.05, 0.15, 1.0),
    "vein": (0.1, 0.4, 1.0, 1.0),
    "crossing": (0.1, 0.9, 0.3, 1.0),
    "uncertain": (1.0, 1.0, 1.0, 1.0),
    "ignored": (0.25, 0.25, 0.25, 1.0),
}
DISC, RING, MARK = (0.1, 0.9, 0.6, 1.0), (1.0, 1.0, 1.0, 1.0), (1.0, 1.0, 0.0, 1.0)
RING_RADII = (1.0, 1.5, 2.5)
"""In disc diameters."""
PATH_STEP, NODE_STEP = 6, 10
"""Centreline points for each vertex of a path, and for each node that is drawn."""


def prepare(result: "Analysis") -> "Analysis":
    """Do the slow part of showing a result. It may run in any thread."""
    _ = result.measurements, result.segments, labels_of(result)
    return result


def labels_of(result: "Analysis") -> np.ndarray:
    """Return `artery_vein` afresh: napari paints into it, and no undo step should keep one."""
    return np.require(replace(result, shared_canvas=result.canvas).artery_vein, requirements="W")


def kind_of(segment: Segment) -> str:
    return "ignored" if segment.ignored else segment.kind


def thinned(points: np.ndarray) -> np.ndarray:
    return np.vstack([points[:-1:PATH_STEP], points[-1:]])


def read_only(layer: Layer) -> Any:
    """Keep napari's own tools off a layer, since their changes would reach no measurement."""

    def lock() -> None:
        layer.editable = False

    lock()
    layer.events.editable.connect(lock)
    return layer


def set_shapes(layer: Shapes, shapes: list[np.ndarray], kind: str, width: Any, colour: Any) -> None:
    """Replace a layer's shapes in one pass; setting widths afterwards would mesh them again."""
    style = {"edge_width": width, "edge_color": colour, "face_color": "transparent"}
    # At each data event napari works out the extent of every layer again.
    with layer.events.data.blocker():
        if layer.nshapes:
            layer.data = []
        if shapes:
            layer.add(shapes, shape_type=kind, **style)


class Paths:
    """A Shapes layer with a path for each segment. New colours alone cost no meshing."""

    def __init__(self, place: Placement, **style: Any) -> None:
        self.place = place
        self.layer: Shapes = read_only(Shapes(ndim=len(place.index), **style))
        self._drawn: Sequence[Segment] = ()
        self._widths: list[float] = []

    def draw(self, result: "Analysis", widths: list[float], colours: Any, features: Any) -> None:
        """`widths` are in the working frame."""
        segments, frame = result.vessels.segments, result.frame
        colours = np.reshape(colours, (-1, 4))
        if widths != self._widths or not same_lines(segments, self._drawn):
            paths = [self.place.lift(frame.to_photo(thinned(s.points))) for s in segments]
            set_shapes(self.layer, paths, "path", [w / frame.scale for w in widths], colours)
        elif not np.allclose(colours, self.layer.edge_color):
            with self.layer.block_thumbnail_update():
                self.layer.edge_color = colours
        self.layer.features = features
        self._drawn, self._widths = segments, widths


def same_lines(first: Sequence[Segment], second: Sequence[Segment]) -> bool:
    """Whether the segments have the same centrelines, whichever way each of them runs."""

    def owner(points: np.ndarray) -> tuple[int, int]:
        return id(points if points.base is None else points.base), len(points)

    return [owner(s.points) for s in first] == [owner(s.points) for s in second]


class Drawing:
    """The layers of one photograph, by role, from the bottom up."""

    def __init__(self, place: Placement) -> None:
        self.place = place
        ndim = len(place.index)
        kinds = {value: COLOURS[kind] for kind, value in LABELS.items()}
        self.disc: Labels = read_only(_labels(ndim, {1: DISC}, 0.2))
        self.vessels = _labels(ndim, kinds, 0.55)
        self.vessels.features = {"index": list(LABELS.values()), "kind": list(LABELS)}
        self._graph = Paths(place, opacity=1)
        self.graph = self._graph.layer
        self.nodes: Points = read_only(Points(ndim=ndim, border_width=0, visible=False))
        self.rings: Shapes = read_only(Shapes(ndim=ndim, opacity=0.7))
        self.marks: Shapes = read_only(Shapes(ndim=ndim, opacity=1))
        self.layers: dict[str, Layer] = {
            role: getattr(self, role)
            for role in ("disc", "vessels", "graph", "nodes", "rings", "marks")
        }
        self.tint: Paths | None = None
        """Made when the vessels are first coloured by tortuosity."""
        self._displaced: list[Layer] = []
        self.busy = False
        """True while the vessel labels are changed by us, not by a person."""
        self._result: Analysis | None = None
        self._rings: list[np.ndarray] = []
        self._marks: list[np.ndarray] = []
        self._mark_width = 0.0

    def align(self) -> None:
        for role, layer in self.layers.items():
            self.place.align(layer)
            layer.name = f"{role} ({self.place.name})"

    def draw(self, result: "Analysis") -> Iterator[None]:
        """Bring the layers up to a result, pausing after each slow one."""
        last, self._result = self._result, result
        if last is None or last.disc_map is not result.disc_map or last.frame is not result.frame:
            disc = replace(result).disc_mask.astype(np.uint8)
            self.disc.data = self.place.lift_mask(disc)
            yield
        if last is None or last.vessels is not result.vessels or last.painted is not result.painted:
            self.draw_labels(result)
            yield
            self._draw_graph(result)
            yield
            self._draw_nodes(result)
        self._draw_rings(result)

    def displace(self, hide: bool) -> None:
        """Hide the layers that are coloured by kind, or bring back those that were shown."""
        kinds, before = (self.vessels, self.graph, self.nodes), self._displaced
        self._displaced = [x for x in kinds if hide and (x.visible or x in before)]
        for layer in kinds:
            if layer in (self._displaced if hide else before) and layer.visible == hide:
                layer.visible = not hide

    def draw_labels(self, result: "Analysis") -> None:
        self.busy = True
        try:
            self.vessels.data = self.place.lift_mask(labels_of(result))
        finally:
            self.busy = False

    def draw_marks(self, lines: list[np.ndarray], width: float) -> None:
        """Draw lines in the photograph's pixels, over everything else."""
        if width != self._mark_width or not _equal(lines, self._marks):
            set_shapes(self.marks, [self.place.lift(line) for line in lines], "path", width, [MARK])
        self._marks, self._mark_width = lines, width

    def _draw_graph(self, result: "Analysis") -> None:
        segments = result.vessels.segments
        kinds = [kind_of(segment) for segment in segments]
        features = {
            "segment": [segment.id for segment in segments],
            "kind": kinds,
            "width_px": [round(segment.width / result.frame.scale, 2) for segment in segments],
        }
        self._graph.draw(result, [1.2] * len(kinds), [COLOURS[kind] for kind in kinds], features)

    def _draw_nodes(self, result: "Analysis") -> None:
        segments, frame = result.vessels.active, result.frame
        some = slice(None, None, NODE_STEP)
        counts = [len(segment.points[some]) for segment in segments]
        points = np.concatenate([np.zeros((0, 2)), *(s.points[some] for s in segments)])
        points = self.place.lift(frame.to_photo(points))
        widths = np.concatenate([[], *(s.widths[some] for s in segments)]) / frame.scale
        if not np.array_equal(points, self.nodes.data):
            self.nodes.data = points
        if not np.array_equal(widths, self.nodes.size):
            self.nodes.size = widths
        self.nodes.features = {
            "segment": np.repeat([s.id for s in segments], counts),
            "kind": np.repeat([s.kind for s in segments], counts),
            "width_px": widths.round(2),
        }
        if segments:
            self.nodes.face_color = np.repeat([COLOURS[s.kind] for s in segments], counts, axis=0)

    def _draw_rings(self, result: "Analysis") -> None:
        rings = []
        if result.zones:
            disc, corners = result.zones.disc, np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])
            boxes = (disc.centre + corners * radius * disc.diameter for radius in RING_RADII)
            rings = [self.place.lift(result.frame.to_photo(box)) for box in boxes]
        if not _equal(rings, self._rings):
            set_shapes(self.rings, rings, "ellipse", 1.8 / result.frame.scale, [RING])
            self.rings.features = {"disc_diameters": RING_RADII[: len(rings)]}
        self._rings = rings


def _equal(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    return len(first) == len(second) and all(map(np.array_equal, first, second, strict=True))


def _labels(ndim: int, colours: dict[int, tuple], opacity: float) -> Labels:
    others: dict[Any, tuple] = {None: COLOURS["uncertain"], 0: (0.0, 0.0, 0.0, 0.0)}
    colormap = DirectLabelColormap(color_dict=others | colours)
    return Labels(np.zeros((1,) * ndim, np.uint8), colormap=colormap, opacity=opacity)
