"""Cut, join and extend a graph. Each function returns a new one, and leaves the rest as it was."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from napari_retina.graph.lines import resample
from napari_retina.graph.model import ARTERY, UNCERTAIN, VEIN, Segment, VesselGraph

STUB = 4
"""A cut leaves no piece of fewer points than this."""
TOUCH = 5
"""A new vessel that ends this many pixels from another's edge meets it."""


@dataclass(frozen=True)
class Spot:
    """A point on a segment, and its distance from where it was looked for."""

    segment: Segment
    index: int
    distance: float


def nearest(segments: Iterable[Segment], point: np.ndarray) -> Spot | None:
    spots = []
    for segment in segments:
        distances = np.hypot(*(segment.points - point).T)
        spots.append(Spot(segment, int(distances.argmin()), float(distances.min())))
    return min(spots, key=lambda spot: spot.distance, default=None)


def update(graph: VesselGraph, ids: Iterable[int], **fields: Any) -> VesselGraph:
    chosen = set(ids)
    return graph.with_segments(
        replace(s, **fields) if s.id in chosen else s for s in graph.segments
    )


def said(kind: str) -> dict[str, Any]:
    """Return the fields of a segment whose kind a person has given."""
    chance = {ARTERY: 1.0, VEIN: 0.0, UNCERTAIN: 0.5}[kind]
    return {"kind": kind, "artery_chance": chance, "ignored": False}


def next_id(graph: VesselGraph) -> int:
    return 1 + max(graph.by_id, default=-1)


def can_cut(segment: Segment, index: int) -> bool:
    return STUB - 1 <= index <= len(segment.points) - STUB


def cut(graph: VesselGraph, id: int, index: int) -> VesselGraph:
    """Make two segments that meet at a point. The first keeps the id; the second comes last."""
    whole, junction = graph.by_id[id], graph.last_junction + 1
    first = whole.part(0, index + 1, id=id, start=whole.start, end=junction)
    second = whole.part(index, len(whole.points), id=next_id(graph), start=junction, end=whole.end)
    return graph.with_segments([*(first if s is whole else s for s in graph.segments), second])


def isolate(
    graph: VesselGraph, runs: Iterable[tuple[int, int, int]]
) -> tuple[VesselGraph, list[int]]:
    """Make each (id, first, stop) stretch a segment of its own, and return their ids."""
    ids = []
    # From the far end, so that the indices of the other stretches hold.
    for id, first, stop in sorted(runs, reverse=True):
        last = max(stop - 1, first + STUB - 1)
        if can_cut(graph.by_id[id], last):
            graph = cut(graph, id, last)
        first = min(first, len(graph.by_id[id].points) - STUB)
        if can_cut(graph.by_id[id], first):
            graph = cut(graph, id, first)
            id = graph.segments[-1].id
        ids.append(id)
    return graph, ids


def junction_at(graph: VesselGraph, spot: Spot) -> tuple[VesselGraph, int]:
    """Return the junction at a spot, cutting its segment there unless an end is close."""
    segment = spot.segment
    if not can_cut(segment, spot.index):
        return graph, segment.start if spot.index < len(segment.points) / 2 else segment.end
    graph = cut(graph, segment.id, spot.index)
    return graph, graph.segments[-1].start


def meeting(graph: VesselGraph, junction: int) -> list[Segment]:
    return [s for s in graph.active for end in (s.start, s.end) if end == junction]


def touched(graph: VesselGraph, point: np.ndarray, kind: str | None) -> Spot | None:
    """Return the vessel that one of this kind, ending at a point, would run into."""
    other = {ARTERY: VEIN, VEIN: ARTERY}.get(kind or UNCERTAIN)
    spot = nearest((s for s in graph.active if s.kind != other), point)
    return spot if spot and spot.distance <= spot.segment.width / 2 + TOUCH else None


def attach(graph: VesselGraph, segment: Segment) -> VesselGraph:
    """Add a segment, joined to whichever vessel each of its ends runs into. It comes last."""
    ends = []
    for point in segment.points[[0, -1]]:
        junction = None
        if spot := touched(graph, point, segment.kind):
            graph, junction = junction_at(graph, spot)
        ends.append(junction)
    free = graph.last_junction + 1
    start = free if ends[0] is None else ends[0]
    end = free + 1 if ends[1] in (None, start) else ends[1]
    added = replace(segment, id=next_id(graph), start=start, end=end)  # type: ignore[arg-type]
    return graph.with_segments([*graph.segments, added])


def gap_between(graph: VesselGraph, a: Segment, b: Segment) -> tuple[Spot, Spot] | None:
    """Return the shortest way from a loose end of one segment to the other, loose end first."""
    ways = []
    for own, other in ((a, b), (b, a)):
        for junction, index in ((own.start, 0), (own.end, len(own.points) - 1)):
            if len(meeting(graph, junction)) == 1:
                spot = nearest([other], own.points[index])
                assert spot
                # Two ends that pass each other a little still join end to end.
                for tip in (0, len(other.points) - 1):
                    if abs(spot.index - tip) <= max(other.width, STUB):
                        spot = replace(spot, index=tip)
                ways.append((Spot(own, index, 0.0), spot))
    return min(ways, key=lambda way: way[1].distance, default=None)


def bridge(graph: VesselGraph, loose: Spot, to: Spot, path: np.ndarray) -> VesselGraph:
    """Lengthen a loose end along a path, up to a spot. No width is measured in the gap."""
    segment = loose.segment.reversed() if loose.index == 0 else loose.segment
    points = resample(np.vstack([segment.points[-1], path, to.segment.points[to.index]]))[1:]
    graph, junction = junction_at(graph, to)
    return update(
        graph,
        [segment.id],
        start=segment.start,
        end=junction,
        points=np.vstack([segment.points, points]),
        widths=np.r_[segment.widths, np.full(len(points), segment.width)],
        clear=np.r_[segment.clear, np.zeros(len(points), bool)],
    )


def fuse(graph: VesselGraph, first: int, second: int) -> VesselGraph:
    """Make one of two segments that meet alone, with the first's id. Else return the graph."""
    a, b = graph.by_id[first], graph.by_id[second]
    shared = [j for j in (a.end, a.start) if j in (b.start, b.end) and len(meeting(graph, j)) == 2]
    if not shared or a.width_set or b.width_set:
        return graph
    a, b = a if a.end == shared[0] else a.reversed(), b if b.start == shared[0] else b.reversed()
    whole = replace(
        a,
        end=b.end,
        points=np.vstack([a.points, b.points[1:]]),
        widths=np.r_[a.widths, b.widths[1:]],
        clear=np.r_[a.clear, b.clear[1:]],
    )
    return graph.with_segments(
        whole if s.id == first else s for s in graph.segments if s.id != second
    )
