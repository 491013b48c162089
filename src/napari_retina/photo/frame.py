"""The working frame: the field of view at one size, whatever the camera."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from napari_retina.photo.field import find_field

FRAME_SIZE = 1024
"""The field's longest side in the working frame, in pixels."""


@dataclass(frozen=True, eq=False)
class Frame:
    """Maps a photograph to its working frame and back. Points are (row, column)."""

    photo_shape: tuple[int, int]
    outline: np.ndarray
    """The field's convex outline in the photograph, (n, 2)."""

    @classmethod
    def of(cls, rgb: np.ndarray) -> "Frame":
        """Frame a photograph's field of view."""
        return cls(rgb.shape[:2], find_field(rgb))

    @cached_property
    def box(self) -> tuple[slice, slice]:
        """The part of the photograph that the frame shows."""
        first = np.maximum(np.floor(self.outline.min(axis=0)), 0).astype(int)
        last = np.minimum(np.ceil(self.outline.max(axis=0)) + 1, self.photo_shape).astype(int)
        return slice(first[0], last[0]), slice(first[1], last[1])

    @cached_property
    def _extent(self) -> np.ndarray:
        return np.array([side.stop - side.start for side in self.box])

    @cached_property
    def scale(self) -> float:
        """Frame pixels for each pixel of the photograph."""
        return FRAME_SIZE / float(self._extent.max())

    @cached_property
    def shape(self) -> tuple[int, int]:
        height, width = np.maximum(np.rint(self._extent * self.scale), 1)
        return int(height), int(width)

    @cached_property
    def field(self) -> np.ndarray:
        """The field of view in the frame, less its blurred rim."""
        mask = np.zeros(self.shape, np.uint8)
        cv2.fillConvexPoly(mask, np.rint(self.to_frame(self.outline)[:, ::-1]).astype(np.int32), 1)
        return cv2.erode(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))) > 0

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        origin = [side.start for side in self.box]
        return (np.asarray(points, float) - origin + 0.5) * (self.shape / self._extent) - 0.5

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        origin = [side.start for side in self.box]
        return (np.asarray(points, float) + 0.5) * (self._extent / self.shape) - 0.5 + origin

    def take(self, image: np.ndarray) -> np.ndarray:
        """Resample a uint8 image of the photograph's size into the frame."""
        return resize(image[self.box], self.shape)

    def take_mask(self, mask: np.ndarray) -> np.ndarray:
        """Return the share, 0 to 255, of each frame pixel that a full-size mask covers."""
        return resize(mask[self.box].astype(np.uint8) * 255, self.shape, cv2.INTER_LINEAR)

    def put(self, image: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """Resample a uint8 map of the frame to the photograph's size, with 0 outside it."""
        full = np.zeros(self.photo_shape, image.dtype)
        size = (int(self._extent[1]), int(self._extent[0]))
        if self.scale > 1 and interpolation == cv2.INTER_LINEAR:
            interpolation = cv2.INTER_AREA
        full[self.box] = cv2.resize(image, size, interpolation=interpolation)
        return full


def inside(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return which (n, 2) points lie on a mask; those beyond its edge do not."""
    pixels = np.rint(points).astype(int)
    within = ((pixels >= 0) & (pixels < mask.shape)).all(axis=1)
    return within & mask[tuple((pixels * within[:, None]).T)]


def resize(image: np.ndarray, shape: tuple[int, ...], enlarge: int = cv2.INTER_CUBIC) -> np.ndarray:
    """Resize to (height, width), averaging over the area when shrinking."""
    interpolation = (
        cv2.INTER_AREA if shape[0] * shape[1] < image.shape[0] * image.shape[1] else enlarge
    )
    return cv2.resize(image, (shape[1], shape[0]), interpolation=interpolation)


def square_crop(image: np.ndarray, centre: np.ndarray, side: float, size: int) -> np.ndarray:
    """Cut a square `side` pixels wide around `centre` and resample it to `size`; 0 outside."""
    step = side / size
    if step > 1.3:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 * step)
    row, column = np.asarray(centre, float) - step * (size - 1) / 2
    matrix = np.array([[step, 0, column], [0, step, row]])
    return cv2.warpAffine(
        image, matrix, (size, size), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
