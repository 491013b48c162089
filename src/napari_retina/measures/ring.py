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
FEWEST_PROFILES = 40
"""A vessel with fewer clear cross-sections in the ring makes them up from the nearest outside."""
EDGE = 12
"""A point this many pixels from leaving the field is at its edge."""
EARLIEST_EXIT = 0.5
"""A vessel that leaves the field nearer than this, in disc diameters, is still on the disc."""


@dataclass(frozen=True, eq=False)
class RingVessel:
    segment: Segment
    """The segment that crosses the circle that it was counted on."""
    place: np.ndarray
    """Where it does."""
    width: float
    profiles: int
    """How many clear cross-sections the width rests on."""


class Ring:
    """A graph seen from the disc, ready to be counted on any circle inside one ring."""

    def __init__(self, graph: VesselGraph, zones: Zones, ring: str) -> None:
        self.graph, self.zones, (self.inner, self.outer) = graph, zones, RINGS[ring]
        self.middle = (self.inner + self.outer) / 2
        self._widths: dict[int, tuple[float, int]] = {}
        if not (active := graph.active):
            return
        stops = np.cumsum([len(segment.points) for segment in active])
        starts = np.concatenate([[0], stops[:-1]])
        points = np.concatenate([segment.points for segment in active])
        every, ends = zones.disc.radii(points), np.array([starts, stops - 1])
        spans = zip(active, starts.tolist(), stops.tolist(), strict=True)
        self._radii = {segment.id: every[first:stop] for segment, first, stop in spans}
        self._ends, self._junctions = every[ends], np.array([(s.start, s.end) for s in active]).T
        self._leaves = _at_edge(zones, points[ends.ravel()]).reshape(2, -1)
        self._leaves &= self._ends > EARLIEST_EXIT
        slack = SLACK * (self.outer - self.inner)
        least, most = np.minimum.reduceat(every, starts), np.maximum.reduceat(every, starts)
        self._near, self._far = least <= self.inner + slack, most >= self.outer - slack
        # The field's dark rim can be traced as a vessel, but it does not head away from the disc.
        self._outward = (most - least) * zones.disc.diameter > (stops - starts) / 2

    def vessels(self, circle: float | None = None) -> list[RingVessel]:
        """Return the vessels that run from the inner circle to the outer, the widest first.

        Each is counted where it crosses `circle`, by default the middle one, so a fork gives its
        trunk or its branches, never both. One that leaves the field before it gets there is
        counted where it leaves, or else the equivalents would shrink with the part that is hidden.
        """
        if not self.graph.active:
            return []
        circle, junctions = circle or self.middle, self._junctions
        # Each side of the circle falls into connected parts, which reach their end or do not.
        short = self._ends < circle
        within = short & ~self._leaves
        through = within[0] != within[1]
        links = sparse.coo_array(
            (np.ones((~through).sum()), tuple(junctions[:, ~through])), (junctions.max() + 1,) * 2
        )
        parts = csgraph.connected_components(links, directed=False)[1][junctions]
        reaching = parts[np.where(within, self._near, self._far | self._leaves)]
        through &= self._outward | ~short.all(axis=0)
        found = []
        for index in np.flatnonzero(through & np.isin(parts, reaching).all(axis=0)):
            segment = self.graph.active[index]
            if segment.id not in self._widths:
                self._widths[segment.id] = self._width(segment)
            place = segment.points[abs(self._radii[segment.id] - circle).argmin()]
            found.append(RingVessel(segment, place, *self._widths[segment.id]))
        return sorted(found, key=lambda vessel: -vessel.width)

    def _width(self, segment: Segment) -> tuple[float, int]:
        """Return a vessel's width in the ring, and how many clear cross-sections it has there."""
        stretch = [segment, *_stretch(self.graph, segment)]
        given = [s for s in stretch if s.width_set and self._holds(self._radii[s.id]).any()]
        stretch = given or stretch
        radii = np.concatenate([self._radii[s.id] for s in stretch])
        widths = np.concatenate([s.widths for s in stretch])
        clear = np.concatenate([s.clear for s in stretch])
        clear &= ~_at_edge(self.zones, np.concatenate([s.points for s in stretch]))
        profiles = int((clear & self._holds(radii)).sum())
        nearest = np.lexsort((abs(radii - self.middle), ~clear))
        used = nearest[: max(profiles, min(FEWEST_PROFILES, int(clear.sum())) or len(radii))]
        return _middle_mean(widths[used]), profiles

    def _holds(self, radii: np.ndarray) -> np.ndarray:
        return (radii >= self.inner) & (radii <= self.outer)


def _middle_mean(widths: np.ndarray) -> float:
    """Average the middle half: as robust as a median, without its jumps on a pixelated mask."""
    quarter = len(widths) // 4
    return float(np.sort(widths)[quarter : len(widths) - quarter].mean())


def _at_edge(zones: Zones, points: np.ndarray) -> np.ndarray:
    outward = points - zones.disc.centre
    return ~inside(zones.field, points + EDGE * outward / (np.hypot(*outward.T)[:, None] + 1e-9))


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
