"""The square around the disc, at one scale whatever the camera or the crop."""

from dataclasses import dataclass

import cv2
import numpy as np

from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import square_crop

REGION_DIAMETERS = 2
DIAMETER = 80
"""The disc's diameter in a region's pixels."""
SIZE = REGION_DIAMETERS * DIAMETER
MIDDLE = (SIZE - 1) / 2
RADII = np.hypot(*(np.mgrid[:SIZE, :SIZE] - MIDDLE)) / DIAMETER
"""Each region pixel's distance from the middle, in disc diameters."""


@dataclass(frozen=True, eq=False)
class Region:
    rgb: np.ndarray
    """(SIZE, SIZE, 3) uint8. Outside the field it continues smoothly, so that no edge shows."""
    seen: np.ndarray
    """Which pixels lie in the field of view."""

    @classmethod
    def around(cls, rgb: np.ndarray, field: np.ndarray, disc: Disc) -> "Region":
        crop, seen = cut(rgb, field, disc.centre, REGION_DIAMETERS * disc.diameter, SIZE)
        return cls(fill_unseen(crop, seen), seen)

    @property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.rgb.astype(np.float32), cv2.COLOR_RGB2GRAY)


def cut(
    rgb: np.ndarray, field: np.ndarray, centre: np.ndarray, side: float, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a `square_crop` of a photograph, and which of its pixels lie in the field."""
    first = np.clip(np.floor(centre - 0.55 * side), 0, np.array(field.shape) - 1).astype(int)
    last = np.maximum(np.ceil(centre + 0.55 * side).astype(int), first) + 1
    box = np.s_[first[0] : last[0], first[1] : last[1]]
    crop, inside = (
        square_crop(image, centre - first, side, size)
        for image in (rgb[box], field[box].astype(np.uint8) * 255)
    )
    return crop, inside > 250


def fill_unseen(rgb: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Give the pixels outside `seen` the smoothed colour of the nearest ones inside."""
    if seen.all() or not seen.any():
        return rgb
    _, nearest = cv2.distanceTransformWithLabels(
        (~seen).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    spread = rgb[seen][nearest - 1]
    return np.where(seen[..., None], rgb, cv2.blur(spread, (13, 13)))


def to_frame(points: np.ndarray, disc: Disc) -> np.ndarray:
    """Map (row, column) points of the region around `disc` to the working frame."""
    return disc.centre + (np.asarray(points) - MIDDLE) * disc.diameter / DIAMETER
