"""The vessels that run through a ring, each counted once, and their widths there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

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
    if not (active := graph.active):
        return []
    stops = np.cumsum([len(segment.points) for segment in active])
    starts = np.concatenate([[0], stops[:-1]])
    points = np.concatenate([segment.points for segment in active])
    every = zones.disc.radii(points)
    radii = {
        s.id: every[a:b] for s, a, b in zip(active, starts.tolist(), stops.tolist(), strict=True)
    }

    # Each side of the middle circle falls into connected parts, which reach their circle or not.
    ends, junctions = np.array([starts, stops - 1]), np.array([(s.start, s.end) for s in active]).T
    within = every[ends] < middle
    through = within[0] != within[1]
    links = sparse.coo_array(
        (np.ones((~through).sum()), tuple(junctions[:, ~through])), (junctions.max() + 1,) * 2
    )
    parts = csgraph.connected_components(links, directed=False)[1][junctions]
    near = np.minimum.reduceat(every, starts) <= inner + slack
    far = np.maximum.reduceat(every, starts) >= outer - slack
    at_edge = _at_edge(zones, points[ends.ravel()]).reshape(2, -1)
    complete = np.isin(parts, parts[np.where(within, near, far | at_edge)]).all(axis=0)

    found = []
    for segment, counts in zip(active, (through & complete).tolist(), strict=True):
        if counts:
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


def _at_edge(zones: Zones, points: np.ndarray) -> np.ndarray:
    outward = points - zones.disc.centre
    return ~inside(zones.field, points + 20 * outward / (np.hypot(*outward.T)[:, None] + 1e-9))


def _stretch(graph: VesselGraph, segment: Segment) -> Iterator[Segment]:
    """Yield the rest of the same vessel, inward and outward as far as a real fork."""

    def goes_on(parent: Segment) -> Segment | None:
        if not graph.children[parent.id]:
            return None
        main, *side = graph.children[parent.id]
        return main if all(twig.width < TWIG * main.width for twig in side) else None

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
