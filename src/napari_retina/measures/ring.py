"""The vessels that run through a ring, each counted once, and their widths there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.measures.zones import RINGS, Zones
from napari_retina.photo.frame import inside

SLACK = 0.2
"""A vessel may fall short of each circle by this share of the ring's breadth."""
TWIG = 0.55
"""A side branch narrower than this share of a vessel does not end its measured stretch."""
FEWEST_PROFILES = 8


@dataclass(frozen=True, eq=False)
class RingVessel:
    segment: Segment
    """The segment that crosses the ring's middle circle."""
    place: np.ndarray
    """Where it does."""
    width: float
    profiles: int
    """How many clear cross-sections the width rests on."""


def ring_vessels(graph: VesselGraph, zones: Zones, ring: str) -> list[RingVessel]:
    """Return the vessels that run from a ring's inner circle to its outer, the widest first.

    A vessel is counted where it crosses the middle circle, so a fork gives its trunk or its
    branches, never both. One that the field's edge cuts short still counts.
    """
    inner, outer = RINGS[ring]
    middle, slack = (inner + outer) / 2, SLACK * (outer - inner)
    radii = {segment.id: zones.disc.radii(segment.points) for segment in graph.active}
    linked = DisjointSet(junction for s in graph.active for junction in (s.start, s.end))
    reaching, through = [], []
    for segment in graph.active:
        r = radii[segment.id]
        if (r[0] < middle) == (r[-1] < middle):
            linked.merge(segment.start, segment.end)
        else:
            through.append(segment)
        near, far = r.min() <= inner + slack, r.max() >= outer - slack
        for junction, end in ((segment.start, 0), (segment.end, -1)):
            if near if r[end] < middle else far or _at_edge(zones, segment.points[end]):
                reaching.append(junction)
    complete = {linked[junction] for junction in reaching}

    found = []
    for segment in through:
        if linked[segment.start] in complete and linked[segment.end] in complete:
            stretch = [segment, *_stretch(graph, segment)]
            stretch = [
                s for s in stretch if s.width_set and _within(radii[s.id], inner, outer).any()
            ] or stretch
            r = np.concatenate([radii[s.id] for s in stretch])
            widths = np.concatenate([s.widths for s in stretch])
            clear = np.concatenate([s.clear for s in stretch])
            profiles = int((clear & _within(r, inner, outer)).sum())
            nearest = np.lexsort((abs(r - middle), ~clear))
            used = nearest[: max(profiles, min(FEWEST_PROFILES, int(clear.sum())) or len(r))]
            place = segment.points[abs(radii[segment.id] - middle).argmin()]
            found.append(RingVessel(segment, place, _middle_mean(widths[used]), profiles))
    return sorted(found, key=lambda vessel: -vessel.width)


def _middle_mean(widths: np.ndarray) -> float:
    """Average the middle half: as robust as a median, without its jumps on a pixelated mask."""
    quarter = len(widths) // 4
    return float(np.sort(widths)[quarter : len(widths) - quarter].mean())


def _within(radii: np.ndarray, inner: float, outer: float) -> np.ndarray:
    return (radii >= inner) & (radii <= outer)


def _at_edge(zones: Zones, point: np.ndarray) -> bool:
    outward = point - zones.disc.centre
    return not inside(zones.field, point + 20 * outward[None] / np.hypot(*outward))[0]


def _stretch(graph: VesselGraph, segment: Segment) -> Iterator[Segment]:
    """Yield the rest of the same vessel, inward and outward as far as a real fork."""

    def goes_on(parent: Segment) -> Segment | None:
        main, *side = graph.children[parent.id] or [None]
        return main if main and all(twig.width < TWIG * main.width for twig in side) else None

    current = segment
    while (
        (parent := graph.parent.get(current.id))
        and goes_on(parent) is current
        and parent is not segment
    ):
        yield (current := parent)
    current = segment
    while (child := goes_on(current)) and child is not segment:
        yield (current := child)
