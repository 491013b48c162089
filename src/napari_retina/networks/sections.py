"""What the width network is shown: the photograph across every vessel, in one long row."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from napari_retina.networks.inputs import logarithm

OFFSETS = np.array([-21, -18, -16, -14, *range(-12, 13), 14, 16, 18, 21], np.float32)
"""Where a cross-section is read, in pixels from the centreline."""
STEP = 4
"""The network gives a width for this many cross-sections at once."""
_GAP = 2 * STEP
"""The blank between two vessels, as long as the longest reach of a layer."""


class Track(NamedTuple):
    """Vessels laid end to end. Each starts on a multiple of `STEP`, and blanks part them."""

    point: np.ndarray
    """Each place's point among all the vessels' points; -1 in a blank."""
    starts: np.ndarray

    @classmethod
    def of(cls, sizes: Sequence[int]) -> "Track":
        counts = np.array(sizes)
        spans = -(-counts // STEP) * STEP + _GAP
        starts = spans.cumsum() - spans
        owner = np.repeat(np.arange(len(counts)), spans)
        along = np.arange(spans.sum()) - starts[owner]
        index = (counts.cumsum() - counts)[owner] + np.minimum(along, counts[owner] - 1)
        return cls(np.where(along < spans[owner] - _GAP, index, -1), starts)


def cross_sections(
    rgb: np.ndarray, field: np.ndarray, points: np.ndarray, across: np.ndarray, track: Track
) -> np.ndarray:
    """Return the network's (1, places, channels) input for points and their unit normals."""
    points, across = (a.astype(np.float32)[track.point] for a in (points, across))
    rows, columns = (points[:, axis, None] + across[:, axis, None] * OFFSETS for axis in (0, 1))
    image = cv2.merge([logarithm(rgb), field.astype(np.float32)])
    # OpenCV takes at most 32,767 rows, so each holds a step's cross-sections.
    x, y = (place.reshape(-1, STEP * len(OFFSETS)) for place in (columns, rows))
    seen = cv2.remap(image, x, y, cv2.INTER_LINEAR).reshape(len(x), STEP, -1).mean(axis=1)
    lit = seen[:, 3::4, None] > 0.99
    log = seen.reshape(len(x), -1, 4)[..., :3] * lit
    count = np.maximum(lit.sum(axis=1, dtype=np.float32, keepdims=True), 1)
    log -= lit * log.sum(axis=1, keepdims=True) / count
    depth = np.sqrt(np.square(log[..., 1]).mean(axis=1, keepdims=True)) + 0.002
    shape = np.clip(log.reshape(len(x), -1) / depth, -6, 6)
    vessel = track.point[::STEP, None] >= 0
    return np.hstack([shape, np.log(depth) + 3, points[::STEP], vessel])[None]
