"""Drawn eyes, whose widths, curves and AVR are known."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

import napari_retina as nr

ARTERY, VEIN, CROSSING = 1, 2, 3


def knudtson(widths, coefficient):
    widths = list(widths)
    while len(widths) > 1:
        widths.sort()
        paired = []
        while len(widths) > 1:
            paired.append(coefficient * (widths.pop(0) ** 2 + widths.pop() ** 2) ** 0.5)
        widths += paired
    return widths[0]


def true_avr(arteries, veins):
    count = min(len(arteries), len(veins), 6)
    return knudtson(sorted(arteries)[-count:], 0.88) / knudtson(sorted(veins)[-count:], 0.95)


@dataclass
class Eye:
    """A blank picture with a disc in its middle, to draw vessels on."""

    size: int = 800
    diameter: float = 120.0
    labels: np.ndarray = field(init=False)

    def __post_init__(self):
        self.centre = np.full(2, (self.size - 1) / 2)
        self.labels = np.zeros((self.size, self.size), np.uint8)

    def at(self, radius, degrees):
        """The (row, column) at `radius` disc diameters; 90° is straight up."""
        angle = np.radians(degrees)
        return (
            self.centre
            + np.stack([-np.sin(angle), np.cos(angle)], -1)
            * np.asarray(radius)[..., None]
            * self.diameter
        )

    def stroke(self, corners, width, kind):
        """Draw a vessel through (row, column) corners."""
        corners = np.asarray(corners, float)
        along = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
        steps = np.arange(0, along[-1], 0.25)
        line = np.column_stack([np.interp(steps, along, corners[:, axis]) for axis in (0, 1)])
        low = np.maximum(line.min(0) - width, 0).astype(int)
        high = np.minimum(line.max(0) + width, self.size).astype(int)
        pixels = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T
        near = KDTree(line).query(pixels, distance_upper_bound=width / 2)[0] < width / 2
        where = tuple(pixels[near].T)
        self.labels[where] = np.where(np.isin(self.labels[where], (0, kind)), kind, CROSSING)
        return self

    def spoke(self, degrees, width, kind, inner=0.55, outer=3.0):
        return self.stroke([self.at(inner, degrees), self.at(outer, degrees)], width, kind)

    def spokes(self, arteries, veins, turn=7.0):
        """Draw straight vessels of these widths, evenly spaced and alternating in kind."""
        places = [
            (i / len(w), kind, width)
            for kind, w in ((ARTERY, arteries), (VEIN, veins))
            for i, width in enumerate(w)
        ]
        for index, (_, kind, width) in enumerate(sorted(places)):
            self.spoke(turn + 360 * index / len(places), width, kind)
        return self

    @property
    def disc(self):
        rows, columns = np.indices(self.labels.shape)
        return np.hypot(rows - self.centre[0], columns - self.centre[1]) <= self.diameter / 2

    @property
    def photo(self):
        return np.zeros((self.size, self.size, 3), np.uint8)

    def analyze(self, **options):
        """Measure the masks. No network runs, so this is quick."""
        return nr.analyze(self.photo, disc=self.disc, artery_vein=self.labels, **options)
