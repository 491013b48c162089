"""Find where a line and a graph's segments run along the same vessel."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from napari_retina.graph.lines import normals
from napari_retina.graph.model import Segment, VesselGraph

PARALLEL = 0.75
"""The least cosine between two centrelines of one vessel."""
SLIP = 8
"""How many points two tracings may disagree by, at a fork or a crossing."""
ENOUGH = 0.7
"""The share of a line that must be found for it to be the same vessel."""

type Run = tuple[int, int, int]
"""A segment's id, and the first and the stop index of a stretch of it."""


def runs(flags: np.ndarray, gap: int = 0) -> list[tuple[int, int]]:
    """Return the (first, stop) of each stretch of True, passing over gaps up to `gap` long."""
    true = np.flatnonzero(flags)
    stretches = np.split(true, np.flatnonzero(np.diff(true) > gap + 1) + 1)
    return [(int(s[0]), int(s[-1]) + 1) for s in stretches if len(s)]


def near(segments: Sequence[Segment], line: np.ndarray, margin: float = 30) -> list[Segment]:
    low, high = line.min(axis=0) - margin, line.max(axis=0) + margin
    return [s for s in segments if ((s.points >= low) & (s.points <= high)).all(axis=1).any()]


def alongside(points: np.ndarray, line: np.ndarray, reach: float) -> np.ndarray:
    """Return which points of a polyline run beside a line, neither across it nor past its ends."""
    distance, index = KDTree(line).query(points)
    parallel = abs((normals(points) * normals(line)[index]).sum(axis=1)) > PARALLEL
    past = ((index == 0) | (index == len(line) - 1)) & (distance > 1.5)
    return (distance <= reach) & parallel & ~past


def traced(graph: VesselGraph, line: np.ndarray) -> np.ndarray:
    """Return which points of a line follow a vessel that the graph already has."""
    found = np.zeros(len(line), bool)
    for segment in near(graph.active, line):
        found |= alongside(line, segment.points, segment.width / 2 + 1.5)
    return found


def following(segments: Sequence[Segment], line: np.ndarray, width: float) -> list[Run]:
    """Return the stretches of segments that lie within a vessel of this centreline and width.

    A neighbour's centreline lies outside that vessel, however close the two run.
    """
    found = []
    for segment in near(segments, line):
        size = len(segment.points)
        for first, stop in runs(alongside(segment.points, line, max(2, 0.45 * width)), SLIP):
            if stop - first >= min(SLIP, ENOUGH * min(size, len(line))):
                ends = 0 if first <= SLIP else first, size if size - stop <= SLIP else stop
                found.append((segment.id, *(ends if stop - first > SLIP else (first, stop))))
    return found


def same_vessel(graph: VesselGraph, line: np.ndarray, width: float) -> list[Run]:
    """Return the stretches that follow a line, or none unless they make up most of it."""
    found = following(graph.segments, line, width)
    covered = np.zeros(len(line), bool)
    for id, first, stop in found:
        stretch = graph.by_id[id].points[first:stop]
        covered |= KDTree(stretch).query(line)[0] <= max(3, width / 2)
    return found if covered.mean() >= ENOUGH else []
