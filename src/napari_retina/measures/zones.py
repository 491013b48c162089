"""Where things are measured: rings around the disc, and the halves above and below it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import inside

RINGS = {"zone_b": (1.0, 1.5), "zone_c": (1.0, 2.5), "outer": (1.5, 2.5)}
"""Inner and outer radius, in disc diameters from the disc's centre."""
HALVES = ("superior", "inferior")
REGIONS = {
    "": "the whole field",
    "zone_b": "zone B (1 to 1.5 disc diameters)",
    "zone_c": "zone C (1 to 2.5 disc diameters)",
    "outer": "the outer ring (1.5 to 2.5 disc diameters)",
    "superior": "the superior half",
    "inferior": "the inferior half",
}
_GRID = 4


@dataclass(frozen=True, eq=False)
class Zones:
    """In the working frame."""

    disc: Disc
    field: np.ndarray
    temporal: np.ndarray | None = None
    """From the disc toward the fovea. The halves meet on this line, else on the horizontal."""

    def contains(self, points: np.ndarray) -> dict[str, np.ndarray]:
        """Return which points lie in each of `REGIONS`. None of them includes the disc."""
        radii = self.disc.radii(points)
        whole, above = radii > 0.5, self.height(points) > 0
        rings = {
            name: (radii >= inner) & (radii <= outer) for name, (inner, outer) in RINGS.items()
        }
        return {"": whole, **rings, "superior": whole & above, "inferior": whole & ~above}

    def height(self, points: np.ndarray) -> np.ndarray:
        """Return how far above the line between the halves each point lies."""
        rows, columns = (0.0, 1.0) if self.temporal is None else self.temporal
        up = np.array([-columns, rows]) * (1 if columns >= 0 else -1) / np.hypot(rows, columns)
        return (points - self.disc.centre) @ up

    @cached_property
    def areas(self) -> dict[str, float]:
        """The part of each region that the field shows, in pixels."""
        points = (
            np.argwhere(self.field[_GRID // 2 :: _GRID, _GRID // 2 :: _GRID]) * _GRID + _GRID // 2
        )
        return {name: float(seen.sum()) * _GRID**2 for name, seen in self.contains(points).items()}

    def coverage(self, ring: str) -> float:
        """Return the share of a ring that the field shows."""
        inner, outer = RINGS[ring]
        radii = np.sqrt(np.linspace(inner**2, outer**2, 25)[1::2])[:, None] * self.disc.diameter
        offsets = (radii * np.exp(2j * np.pi * np.arange(360) / 360)).ravel()
        return float(
            inside(
                self.field, self.disc.centre + np.column_stack([offsets.real, offsets.imag])
            ).mean()
        )
