"""The artery/vein ratio of a ring's vessels, with its interval and the doubts behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_retina.graph.model import ARTERY, VEIN
from napari_retina.measures.equivalents import knudtson
from napari_retina.measures.ring import Ring, RingVessel

FEWEST, MOST = 3, 6
CIRCLES = (1.25, 1.15, 1.35, 1.05, 1.45)
"""Where zone B's vessels may be counted, in disc diameters. A tie goes to the earlier."""
DRAWS = 600
WIDTH_NOISE_PX, WIDTH_NOISE_SHARE = 0.3, 0.05
"""The SD of one vessel's width about an expert's: pixels of the frame, and a share of it."""
RATIO_NOISE = 0.064
"""The SD, as a share, of errors that move all arteries or all veins together."""


@dataclass(frozen=True)
class Calibre:
    """The widest arteries and veins of a ring, equally many of each."""

    arteries: Sequence[RingVessel]
    veins: Sequence[RingVessel]

    @classmethod
    def of(cls, vessels: Sequence[RingVessel], most: int = MOST) -> "Calibre":
        arteries, veins = (
            [v for v in vessels if v.segment.kind == kind] for kind in (ARTERY, VEIN)
        )
        count = min(len(arteries), len(veins), most)
        return cls(arteries[:count], veins[:count])

    @property
    def count(self) -> int:
        return len(self.arteries)

    def widths(self, kind: str) -> np.ndarray:
        return np.array(
            [vessel.width for vessel in (self.arteries if kind == ARTERY else self.veins)]
        )

    def equivalent(self, kind: str) -> float:
        return float(knudtson(self.widths(kind), kind))

    @property
    def ratio(self) -> float:
        return self.equivalent(ARTERY) / self.equivalent(VEIN)


def typical_circle(zone_b: Ring) -> float:
    """Return the one of `CIRCLES` whose AVR, CRAE and CRVE are nearest the medians of all.

    Any one circle may pass through a tangle, where vessels are miscounted.
    """
    logs = {}
    for circle in CIRCLES:
        if (calibre := Calibre.of(zone_b.vessels(circle))).count >= FEWEST:
            crae, crve = np.log([calibre.equivalent(kind) for kind in (ARTERY, VEIN)])
            logs[circle] = np.array([crae - crve, crae, crve])
    if not logs:
        return CIRCLES[0]
    median = np.median(list(logs.values()), axis=0)
    return min(logs, key=lambda circle: round(abs(logs[circle] - median).sum(), 3))


def _ratios(widths: np.ndarray, arteries: np.ndarray, veins: np.ndarray) -> np.ndarray:
    """Return the AVR for each row of (cases, vessels) widths and kinds; NaN with too few."""
    widest = [-np.sort(-widths * kind) for kind in (arteries, veins)]
    counts = np.minimum(np.minimum(arteries.sum(axis=1), veins.sum(axis=1)), MOST)
    ratios = np.full(len(counts), np.nan)
    for count in range(FEWEST, MOST + 1):
        if (rows := counts == count).any():
            ratios[rows] = knudtson(widest[0][rows, :count], ARTERY) / knudtson(
                widest[1][rows, :count], VEIN
            )
    return ratios


def interval(vessels: Sequence[RingVessel], ratio: float) -> tuple[float, float]:
    """Return the AVR's 5th and 95th percentiles as kinds and widths are drawn from their doubt."""
    rng = np.random.default_rng(0)
    together = np.exp(RATIO_NOISE * rng.standard_normal(DRAWS))
    # Each vessel has its own stream, so that an edit to one does not redraw the others.
    streams = [np.random.default_rng([1, rank]) for rank in range(len(vessels))]
    arteries = np.column_stack(
        [s.random(DRAWS) < v.segment.artery_chance for s, v in zip(streams, vessels, strict=True)]
    )
    widths = np.column_stack(
        [
            v.width
            + s.normal(0, np.hypot(WIDTH_NOISE_PX, WIDTH_NOISE_SHARE * v.width), DRAWS)
            * (1 if v.profiles >= 8 else 2)
            for s, v in zip(streams, vessels, strict=True)
        ]
    )
    low, high = np.nanpercentile(
        _ratios(np.maximum(widths, 0.1), arteries, ~arteries) * together, [5, 95]
    )
    return min(float(low), ratio), max(float(high), ratio)


def doubts(vessels: Sequence[RingVessel]) -> list[tuple[RingVessel, float]]:
    """Return the vessels of doubtful kind with the AVR change to expect, the largest first."""
    if not vessels:
        return []
    widths = np.array([[vessel.width for vessel in vessels]])
    kinds = np.array([[vessel.segment.kind for vessel in vessels]])
    chance = np.array([vessel.segment.artery_chance for vessel in vessels])
    now = _ratios(widths, kinds == ARTERY, kinds == VEIN)
    expected = np.zeros(len(vessels))
    for kind, likely in ((ARTERY, chance), (VEIN, 1 - chance)):
        changed = np.where(np.eye(len(vessels), dtype=bool), kind, kinds)
        then = _ratios(widths, changed == ARTERY, changed == VEIN)
        # Gaining or losing the AVR altogether counts as a large change.
        change = np.where(np.isnan(then) != np.isnan(now), 0.2, np.nan_to_num(abs(then - now)))
        expected += likely * change
    return [
        (vessels[i], float(expected[i]))
        for i in np.argsort(-expected, kind="stable").tolist()
        if expected[i] > 0
    ]
