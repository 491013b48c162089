"""Follow a vessel between two points, and add it to a graph with its widths."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from skimage.graph import route_through_array

from napari_retina.graph import labels, matching, surgery, widths
from napari_retina.graph.lines import resample, smooth
from napari_retina.graph.model import UNCERTAIN, Segment, VesselGraph
from napari_retina.photo.frame import inside

SHORTEST = 4
"""The fewest points of a vessel that is added."""
LONGEST_SLIP = 30
"""How far two tracings of a vessel may end apart, and still end at the same gap."""
_WIDEST = np.ones((25, 25), np.uint8)
_LEAST_CONTRAST = 2.0
_HALO = 0.15
"""The share of a vessel's darkness that is blur, and would widen it beyond the network's edges."""
_BY_TOUCH = 0.8
"""How sure a kind is that was only taken from a neighbour, so that Check next visits it."""
_LARGEST_SEARCH = 160_000
"""A route is looked for among this many pixels, coarser ones if need be."""


@dataclass(frozen=True, eq=False)
class Scene:
    """What there is to see of vessels, in the working frame."""

    likelihood: np.ndarray
    artery_logit: np.ndarray
    green: np.ndarray | None = None
    """The photograph's own, for a vessel that the network missed."""

    @cached_property
    def darkness(self) -> np.ndarray:
        """How many grey levels darker than its surroundings each pixel is."""
        if self.green is None:
            return np.zeros(self.likelihood.shape, np.float32)
        smooth = cv2.GaussianBlur(self.green.astype(np.float32), (0, 0), 1.0)
        return cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, _WIDEST)

    def route(self, graph: VesselGraph, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return the cheapest path along the likelihood, and where that fades, along the dark.

        A vessel that the graph has counts only as a faint one, or the path would go round by it.
        """
        ends = np.array([start, end])
        margin = 20 + 0.4 * np.hypot(*(end - start))
        low = np.maximum(ends.min(axis=0) - margin, 0).astype(int)
        high = np.minimum(ends.max(axis=0) + margin, self.likelihood.shape).astype(int)
        box = slice(low[0], high[0]), slice(low[1], high[1])
        likely = cv2.GaussianBlur(self.likelihood[box].astype(np.float32), (0, 0), 1.5) / 255
        dark = np.minimum(self.darkness[box] / 12, 1)
        ease = 0.06 + 0.6 * np.sqrt(likely) + 0.4 * dark
        known = _covered(graph, np.array([low, high]), self.likelihood.shape)[box]
        ease[known] = np.minimum(ease[known], 0.1 + 0.1 * likely[known])
        step = max(1.0, np.sqrt(ease.size / _LARGEST_SEARCH))
        ease = cv2.resize(ease, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        cells = np.clip(np.rint((ends - low + 0.5) / step - 0.5), 0, np.array(ease.shape) - 1)
        path, _ = route_through_array(1 / ease**2, *cells.astype(int))
        inner = (np.array(path)[1:-1] + 0.5) * step - 0.5 + low
        return resample(smooth(resample(np.vstack([start, inner, end])), 2))

    def measure(self, graph: VesselGraph, line: np.ndarray) -> Segment | None:
        """Return a line as a segment between its vessel's edges, or None if it shows none."""
        crowded = _covered(graph, line, self.likelihood.shape)
        open_ground = ~inside(crowded, line)
        own = line[open_ground] if open_ground.sum() >= SHORTEST else line
        seen: np.ndarray = self.likelihood
        if np.median(widths.sample(seen, own[:, :1], own[:, 1:])) < 100:
            contrast = np.median(widths.sample(self.darkness, own[:, :1], own[:, 1:]))
            if contrast < _LEAST_CONTRAST:
                return None
            seen = 255 * (self.darkness / contrast - _HALO) / (1 - _HALO)
        (shape,) = widths.measure([line], seen, self.artery_logit, crowded)
        return Segment(0, 0, 0, *shape)


def _covered(graph: VesselGraph, around: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask of the graph's vessels near some points, with a margin."""
    mask = np.zeros(shape, np.uint8)
    for segment in matching.near(graph.active, around):
        path = np.rint(segment.points[:, ::-1]).astype(np.int32)
        cv2.polylines(mask, [path], False, (1,), round(segment.width) + 6)
    return mask.view(bool)


def missing(graph: VesselGraph, line: np.ndarray) -> list[np.ndarray]:
    """Return the parts of a line that the graph does not have."""
    spans = matching.runs(~matching.traced(graph, line), SHORTEST)
    return [line[first:stop] for first, stop in spans if stop - first >= SHORTEST]


def add(graph: VesselGraph, line: np.ndarray, scene: Scene, kind: str | None) -> VesselGraph | None:
    """Add a vessel as the last segment; None if nothing tells how wide it is.

    Without a `kind` it takes the network's, or else that of the vessel it runs into.
    """
    met = [spot.segment for end in line[[0, -1]] if (spot := surgery.touched(graph, end, kind))]
    segment = scene.measure(graph, line)
    if met and (segment is None or not segment.clear.any()):
        if segment is None and len(met) < 2:
            return None
        width = min(other.width for other in met)
        segment = Segment(0, 0, 0, line, np.full(len(line), width), np.zeros(len(line), bool))
    if segment is None:
        return None
    if kind is not None:
        segment = replace(segment, **surgery.said(kind))
    else:
        evidence = labels.evidence(labels.logits_along(segment, scene.artery_logit))
        alone = VesselGraph((replace(segment, evidence=evidence),))
        (segment,) = labels.label(alone, None, propagate=False).segments
        if segment.kind == UNCERTAIN and len({other.kind for other in met} - {UNCERTAIN}) == 1:
            like = max(met, key=lambda other: other.confidence)
            chance = float(np.clip(like.artery_chance, 1 - _BY_TOUCH, _BY_TOUCH))
            segment = replace(segment, kind=like.kind, artery_chance=chance)
    crossings = np.vstack([graph.crossings, *_crossings(graph, segment)])
    return replace(surgery.attach(graph, segment), crossings=crossings)


def _crossings(graph: VesselGraph, new: Segment) -> list[np.ndarray]:
    """Return where a new segment passes over others, rather than ending on them."""
    places = []
    for other in matching.near(graph.active, new.points):
        inset = int(other.width / 2) + surgery.TOUCH + 2
        if len(middle := new.points[inset:-inset]):
            apart = np.hypot(*(middle[:, None] - other.points[None, 1:-1]).T)
            if apart.size and apart.min() < 1:
                places.append(middle[apart.min(axis=0).argmin()])
    return places
