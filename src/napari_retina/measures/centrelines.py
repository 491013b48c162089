"""Every whole vessel's smoothed centreline, laid end to end for summaries over a region."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.measures.tortuosity import SHORTEST, Curve, measure_runs

LONGEST_SKIP = 24
TIP = 4
"""A skeleton hooks in its last pixels, so this many are left off each end."""


@lru_cache(maxsize=2048)
def vessel_curve(vessel: tuple[Segment, ...]) -> Curve:
    """Smooth a run of segments, stepping over the kinks where a side branch pulls on it.

    Recent ones are remembered, as an edit leaves most vessels alone.
    """
    points = np.concatenate([segment.points for segment in vessel])
    clear = np.flatnonzero(np.concatenate([segment.clear for segment in vessel]))
    clear = clear[(clear >= TIP) & (clear < len(points) - TIP)]
    if len(clear) < 2:
        return Curve.through(points)
    keep = np.zeros(len(points), bool)
    keep[clear] = True
    for gap in np.flatnonzero(np.diff(clear) > LONGEST_SKIP):
        keep[clear[gap] + LONGEST_SKIP // 3 : clear[gap + 1] - LONGEST_SKIP // 3] = True
    return Curve.through(points[keep])


@dataclass(frozen=True, eq=False)
class Centrelines:
    """One row a point, about a pixel apart."""

    curve: Curve
    begins: np.ndarray
    """True at the first point of each vessel."""
    kinds: np.ndarray
    widths: np.ndarray
    lengths: np.ndarray
    """How much of the vessel's length each point stands for."""

    @classmethod
    def of(cls, graph: VesselGraph) -> "Centrelines":
        """The graph must have a segment that is not ignored."""
        curves = [vessel_curve(vessel) for vessel in graph.vessels]
        sizes = [len(curve.points) for curve in curves]
        widths = []
        for vessel, size in zip(graph.vessels, sizes, strict=True):
            own = np.concatenate([segment.widths for segment in vessel])
            widths.append(own[np.arange(size) * len(own) // size])
        joined = Curve(
            *(
                np.concatenate([getattr(c, part) for c in curves])
                for part in ("points", "inflections", "turning")
            )
        )
        begins = np.zeros(sum(sizes), bool)
        begins[np.cumsum([0, *sizes[:-1]])] = True
        # A curve's points are a pixel apart, and its two ends stand for the tips that it lacks.
        lengths, first = np.ones(sum(sizes)), np.flatnonzero(begins)
        tips = np.array([sum(s.length for s in vessel) for vessel in graph.vessels]) - sizes
        for end in (first, first + sizes - 1):
            lengths[end] += tips / 2
        kinds = np.repeat([vessel[0].kind for vessel in graph.vessels], sizes)
        return cls(joined, begins, kinds, np.concatenate(widths), lengths)

    def tortuosity(self, chosen: np.ndarray) -> dict[str, float] | None:
        """Average each tortuosity, per pixel, over the chosen stretches that are long enough.

        A stretch counts by its area, because the faintest twigs are found in one photograph of an
        eye and missed in the next. The two densities are averaged as square roots, so that one
        kink cannot carry an eye.
        """
        runs = measure_runs(self.curve, chosen, self.begins)
        weights = np.add.reduceat(self.widths[chosen], runs["first"]) * (runs["length"] >= SHORTEST)
        if not weights.any():
            return None
        weights /= weights.sum()
        powers = {"grisan": 0.5, "equation_1": 0.5, "arc_chord": 1, "curvature": 1}
        return {name: float(runs[name] ** p @ weights) ** (1 / p) for name, p in powers.items()}
