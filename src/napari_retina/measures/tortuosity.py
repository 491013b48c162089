"""Tortuosity of a centreline: Grisan's density, the paper's equation 1, arc/chord, curvature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from napari_retina.graph.lines import as_complex, resample, smooth, steps

SIGMA = 4.5
"""Smoothing, in pixels: it removes the pixel staircase and keeps waves longer than 40 pixels."""
HYSTERESIS = 0.17
"""A bend counts once the direction has swung back by this many radians."""
SPARSE_SIGMA = 0.35
"""Points that lie far apart are smoothed by this share of their spacing instead."""
SHORTEST = 23
"""Shorter centrelines get no tortuosity: the paper's 20 nodes at 896 pixels, in our frame."""
FULL_SCALE = 0.4
"""The density, per disc diameter, that the colour scale shows as 1."""
LONGEST = 1_000_000
METHODS = ("grisan", "equation_1", "arc_chord", "curvature")


@dataclass(frozen=True, eq=False)
class Curve:
    """A smoothed centreline, cut into pieces that each bend one way."""

    points: np.ndarray
    inflections: np.ndarray
    """True at the points where a piece ends and the next begins."""
    turning: np.ndarray
    """The change of direction at each point, in radians."""

    @classmethod
    def through(cls, points: np.ndarray, hysteresis: float = HYSTERESIS) -> "Curve":
        """Smooth a dense centreline. Smoothing the remainder again keeps long waves whole."""
        rough = resample(points)
        once = smooth(rough, SIGMA)
        points = once + smooth(rough - once, SIGMA)
        moves = np.diff(as_complex(points))
        turning = np.concatenate([[0], np.angle(moves[1:] * moves[:-1].conj()), [0]])
        inflections = np.zeros(len(points), bool)
        inflections[_inflections(turning.cumsum(), hysteresis)] = True
        return cls(points, inflections, turning)

    @cached_property
    def tortuosity(self) -> dict[str, float]:
        """Each of `METHODS` for the whole curve, per pixel."""
        runs = measure_runs(self, np.arange(len(self.points)), np.zeros(len(self.points), bool))
        return {method: float(runs[method][0]) for method in METHODS}


def _inflections(heading: np.ndarray, hysteresis: float) -> list[int]:
    """Return the extremes of the heading from which it swings back past the hysteresis."""
    slope = np.sign(np.diff(heading))
    places = [*(np.flatnonzero(slope[1:] != slope[:-1]) + 1).tolist(), len(heading) - 1]
    found, sense, low, high = [], 0, (0.0, 0), (0.0, 0)
    for point in zip(heading[places].tolist(), places, strict=True):
        low, high = min(low, point), max(high, point)
        if sense <= 0 and point[0] - low[0] > hysteresis:
            found += [low[1]] if sense else []
            sense, high = 1, point
        elif sense >= 0 and high[0] - point[0] > hysteresis:
            found += [high[1]] if sense else []
            sense, low = -1, point
    return found


def measure_runs(curve: Curve, chosen: np.ndarray, begins: np.ndarray) -> dict[str, np.ndarray]:
    """Measure each run of consecutive `chosen` points of a curve, or of curves laid end to end.

    `begins` marks the points that start another curve. Returns each of `METHODS`, per pixel, with
    each run's `length` and its `first` position in `chosen`.
    """
    points = as_complex(curve.points.take(chosen, axis=0))
    opens = begins[chosen] | (np.diff(chosen, prepend=-2) != 1)
    closes = np.append(opens[1:], True)
    along = np.concatenate([[0], abs(np.diff(points)).cumsum()])

    def arcs_and_chords(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spans = along[last] - along[first], abs(points[last] - points[first])
        # A loop's chord is near 0, which would let one piece outweigh a whole eye.
        return np.maximum(spans[0], 1e-9), np.maximum(spans[1], spans[0] / 4 + 1e-9)

    cuts = curve.inflections[chosen] & ~opens & ~closes
    starts, first = np.flatnonzero(opens | cuts), np.flatnonzero(opens)
    arcs, chords = arcs_and_chords(starts, np.flatnonzero(closes | cuts))
    run = opens[starts].cumsum() - 1
    pieces, excess = np.bincount(run), np.bincount(run, np.maximum(arcs / chords - 1, 0))
    length, chord = arcs_and_chords(first, np.flatnonzero(closes))
    return {
        "grisan": (pieces - 1) / pieces * excess / length,
        "equation_1": (pieces - 1) * excess / chord,
        "arc_chord": np.maximum(length / chord, 1),
        # Each piece counts by its net turn, so that wobble below the hysteresis adds nothing.
        "curvature": np.bincount(run, abs(np.add.reduceat(curve.turning[chosen], starts))) / length,
        "length": length,
        "first": first,
    }


def tortuosity(points: ArrayLike, method: str = "grisan") -> float:
    """Return the tortuosity of one centreline.

    Parameters
    ----------
    points : (n, 2) array
        Rows and columns in order along the vessel, sparse or dense.
    method : str
        "grisan" (density, per pixel), "equation_1" (per pixel), "arc_chord" (a ratio) or
        "curvature" (mean radians per pixel).
    """
    from scipy.interpolate import CubicSpline

    line = np.asarray(points, float)
    if method not in METHODS:
        raise ValueError(f"The method must be one of {', '.join(METHODS)}, not {method!r}.")
    if line.ndim != 2 or line.shape[1] != 2 or not np.isfinite(line).all():
        raise ValueError("A centreline is an (n, 2) array of finite rows and columns.")
    gaps = steps(line)
    if not (gaps > 1e-9).any():
        raise ValueError("A centreline needs at least two different points.")
    if gaps.sum() > LONGEST:
        raise ValueError(f"A centreline can be at most {LONGEST:,} pixels long.")
    moved = np.concatenate([[True], gaps > 1e-9])
    along = np.concatenate([[0], gaps.cumsum()])[moved]
    spline = CubicSpline(along, line[moved], bc_type="natural")
    shrink = min(1.0, SIGMA / (SPARSE_SIGMA * float(np.median(np.diff(along)))))
    dense = shrink * spline(np.linspace(0, along[-1], int(shrink * along[-1]) + 2))
    # The noise in a heading falls as this power of the smoothing, so gentler bends can count.
    value = Curve.through(dense, HYSTERESIS * shrink**1.5).tortuosity[method]
    return value if method == "arc_chord" else value * shrink


def colour_scale(density: ArrayLike) -> np.ndarray:
    """Map Grisan densities per disc diameter to 0 (straight) to 1, alike for every photograph."""
    return np.sqrt(np.clip(np.asarray(density, float) / FULL_SCALE, 0, 1))
