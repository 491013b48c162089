"""Brush strokes on the vessel labels: kept pixel for pixel, and carried into the graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from napari_retina.graph import build, matching, surgery, tracing, widths
from napari_retina.graph.lines import normals
from napari_retina.graph.model import KINDS, LABELS, Segment, VesselGraph
from napari_retina.graph.raster import MARGIN
from napari_retina.photo.frame import Frame, inside

HIDDEN, UNPAINTED = 5, 255
"""Paint on a segment that is ignored, and no paint."""
RECOLOURED = 22
"""Paint of another kind must run this far along a vessel, or else it only crosses it."""
_CONTEXT = 40
_Maps = tuple[np.ndarray, np.ndarray]
"""A vessel likelihood and artery log-odds."""


@dataclass(frozen=True, eq=False)
class Paint:
    """The pixels that a person has painted, which override the drawn masks."""

    pixels: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rising flat indices into the photograph."""
    labels: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))

    @classmethod
    def of_runs(cls, runs: list[list[int]], shape: tuple[int, int]) -> "Paint":
        x, y, length, label = np.array(runs, np.int64).reshape(-1, 4).T
        first = y * shape[1] + x - (length.cumsum() - length)
        pixels = np.repeat(first, length) + np.arange(length.sum())
        return cls(pixels, np.repeat(label, length).astype(np.uint8))

    def runs(self, shape: tuple[int, int]) -> list[list[int]]:
        """Return each row of like pixels as its x, y, length and label."""
        y, x = np.divmod(self.pixels, shape[1])
        breaks = (np.diff(self.pixels) != 1) | (np.diff(self.labels) != 0) | (x[1:] == 0)
        first = np.flatnonzero(np.r_[True, breaks])
        length = np.diff(np.r_[first, len(x)])
        return np.column_stack([x[first], y[first], length, self.labels[first]]).tolist()

    def over(self, image: np.ndarray) -> np.ndarray:
        """Paint a label image, in place."""
        image.flat[self.pixels] = self.labels % HIDDEN
        return image

    def then(self, later: "Paint") -> "Paint":
        pixels, first = np.unique(np.r_[later.pixels, self.pixels], return_index=True)
        return Paint(pixels, np.r_[later.labels, self.labels][first])

    def places(self, frame: Frame) -> np.ndarray:
        return frame.to_frame(np.column_stack(np.divmod(self.pixels, frame.photo_shape[1])))

    def at(self, points: np.ndarray, frame: Frame) -> np.ndarray:
        """Return the label painted at each point of the frame, or `UNPAINTED`."""
        pixels = np.rint(frame.to_photo(points)).astype(int)
        wanted = np.ravel_multi_index(tuple(pixels.T), frame.photo_shape, mode="clip")
        index = np.minimum(np.searchsorted(self.pixels, wanted), len(self.pixels) - 1)
        return np.where(self.pixels[index] == wanted, self.labels[index], UNPAINTED)

    def following(
        self, graph: VesselGraph, changed: Sequence[int], revived: Sequence[int], frame: Frame
    ) -> "Paint":
        """Give paint on `changed` segments their new kind, and undo erasures on `revived` ones."""
        if not len(self.pixels) or not changed:
            return self
        owners = [s for s in graph.segments if not s.ignored or s.id in changed]
        distance, index = KDTree(np.concatenate([s.points for s in owners])).query(
            self.places(frame), distance_upper_bound=widths.REACH + MARGIN
        )
        owner = np.repeat([*(s.id for s in owners), -1], [*(len(s.points) for s in owners), 1])
        labels, keep = self.labels.copy(), np.ones(len(self.labels), bool)
        for segment in map(graph.by_id.__getitem__, changed):
            own = (owner[index] == segment.id) & (distance <= segment.width / 2 + MARGIN)
            erased, crossing = self.labels == 0, self.labels == LABELS["crossing"]
            labels[own & ~erased & ~crossing] = HIDDEN if segment.ignored else LABELS[segment.kind]
            keep &= ~(own & erased & (segment.id in revived))
        return Paint(self.pixels[keep], labels[keep])


def carry(
    graph: VesselGraph, frame: Frame, before: np.ndarray, stroke: Paint, paint: Paint
) -> VesselGraph:
    """Return the graph after a stroke on the label image `before`. `paint` includes the stroke."""
    places = stroke.places(frame)
    after = stroke.over(before.copy())
    for id in [segment.id for segment in matching.near(graph.active, places)]:
        graph = _recolour(graph, graph.by_id[id], frame, stroke, paint)
    was, now = before.flat[stroke.pixels] > 0, stroke.labels > 0
    if (was != now).any():
        maps = _maps(before, frame), _maps(after, frame)
        graph = _reshape(graph, places[was != now], *maps)
    for kind in KINDS:
        if (new := ~was & (stroke.labels == LABELS[kind])).any():
            mask = frame.take_mask((after == LABELS[kind]) | (after == LABELS["crossing"]))
            scene = tracing.Scene(mask, np.zeros(frame.shape, np.float32))
            for line in _centrelines(mask, places[new]):
                for part in tracing.missing(graph, line):
                    if (paint.at(part, frame) == LABELS[kind]).mean() > 0.5:
                        graph = tracing.add(graph, part, scene, kind) or graph
    return graph


def _recolour(
    graph: VesselGraph, segment: Segment, frame: Frame, stroke: Paint, paint: Paint
) -> VesselGraph:
    """Leave out the stretches whose centreline was erased, and relabel those painted over."""
    fresh = stroke.at(segment.points, frame) != UNPAINTED
    painted, size = paint.at(segment.points, frame), len(segment.points)
    wanted = [(0, 2, {"ignored": True})] + [
        (LABELS[kind], min(RECOLOURED, matching.ENOUGH * size), surgery.said(kind))
        for kind in KINDS
        if kind != segment.kind
    ]
    spans = [
        (first, stop, fields)
        for label, least, fields in wanted
        for first, stop in matching.runs(painted == label, surgery.STUB)
        if stop - first >= least and fresh[first:stop].any()
    ]
    for first, stop, fields in sorted(spans, key=lambda span: -span[0]):
        graph, ids = surgery.isolate(graph, [(segment.id, first, stop)])
        graph = surgery.update(graph, ids, **fields)
    return graph


def _maps(labels: np.ndarray, frame: Frame) -> _Maps:
    """Kinds only part neighbours here, so the nearest pixel's will do, which is quick."""
    kinds = cv2.resize(labels[frame.box], frame.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    logit = (kinds == LABELS["artery"]).astype(np.float32) - (kinds == LABELS["vein"])
    return frame.take_mask(labels > 0), 2 * logit


def _reshape(graph: VesselGraph, flipped: np.ndarray, before: _Maps, after: _Maps) -> VesselGraph:
    """Change widths by as much as the stroke moved their edges.

    Paint that closes the gap to a neighbour adds its own breadth, never the neighbour's.
    """
    added = cv2.subtract(after[0], before[0]) / np.float32(255)
    zone = np.zeros(added.shape, np.uint8)
    zone[tuple(np.clip(np.rint(flipped).astype(int), 0, np.array(zone.shape) - 1).T)] = 1
    beside = cv2.dilate(zone, np.ones((25, 25), np.uint8)).view(bool)
    chosen = [s for s in graph.active if not s.width_set and inside(beside, s.points).any()]
    old, new = (widths.measure([s.points for s in chosen], *maps) for maps in (before, after))
    reshaped = {}
    for segment, (line, was, was_clear), (_, now, now_clear) in zip(chosen, old, new, strict=True):
        if (both := was_clear & now_clear).any():
            painted = widths.sample(added, *widths.sections(line, normals(line))).sum(axis=1)
            now = np.minimum(now, was + widths.bridged(painted, np.ones(len(line), bool)))
            along = np.linspace(0, len(was) - 1, len(segment.points))
            change = np.interp(along, np.flatnonzero(both), (now - was)[both])
            change *= inside(beside, segment.points)
            reshaped[segment.id] = replace(segment, widths=np.maximum(segment.widths + change, 0.5))
    return graph.with_segments(reshaped.get(s.id, s) for s in graph.segments)


def _centrelines(mask: np.ndarray, around: np.ndarray) -> Iterator[np.ndarray]:
    """Yield a mask's centrelines near some places, the longest first."""
    low = np.maximum(around.min(axis=0) - _CONTEXT, 0).astype(int)
    high = np.maximum(around.max(axis=0) + _CONTEXT, 0).astype(int)
    if (crop := np.ascontiguousarray(mask[low[0] : high[0], low[1] : high[1]])).size:
        found = build.trace(crop, np.zeros(crop.shape, np.float32), (127,)).segments
        yield from (s.points + low for s in sorted(found, key=lambda s: -s.length))
