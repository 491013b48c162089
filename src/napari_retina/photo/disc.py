"""The optic disc as a place and a size."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class Disc:
    """A disc in the working frame."""

    centre: np.ndarray
    """(row, column)."""
    diameter: float
    """Of the circle with the same area."""

    @classmethod
    def of(cls, coverage: np.ndarray) -> "Disc | None":
        """Measure a uint8 map of the disc (0 to 255), or return None if it is empty."""
        moments = cv2.moments((coverage > 127).astype(np.uint8))
        if moments["m00"] < 12:
            return None
        centre = np.array([moments["m01"], moments["m10"]]) / moments["m00"]
        return cls(centre, 2 * float(np.sqrt(moments["m00"] / np.pi)))

    def equals(self, other: "Disc") -> bool:
        return self.diameter == other.diameter and np.array_equal(self.centre, other.centre)

    def radii(self, points: np.ndarray) -> np.ndarray:
        """Return each (row, column) point's distance from the centre, in diameters."""
        rows, columns = np.asarray(points).T
        squares = (rows - self.centre[0]) ** 2 + (columns - self.centre[1]) ** 2
        return np.sqrt(squares) / self.diameter

    def draw(self, shape: tuple[int, int]) -> np.ndarray:
        """Return the circle as a uint8 map, 0 to 255."""
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        distance = np.hypot(rows - self.centre[0], columns - self.centre[1])
        return np.rint(255 * np.clip(self.diameter / 2 - distance + 0.5, 0, 1)).astype(np.uint8)
