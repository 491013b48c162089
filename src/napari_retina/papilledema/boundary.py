"""The disc's boundary in a region: remove the vessels, trace the edge, fit an ellipse.

An ellipse is five numbers: its centre's row and column, two semi-axes, and the first axis's angle.
Angles are in radians, clockwise on the screen from the right.
"""

import cv2
import numpy as np
from scipy import ndimage

from napari_retina.papilledema.gabor import without_dark_lines
from napari_retina.papilledema.region import DIAMETER, MIDDLE

CIRCLE = np.array([MIDDLE, MIDDLE, DIAMETER / 2, DIAMETER / 2, 0.0])
"""The disc that the region was cut around."""
_RAYS = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_STEPS = np.arange(0.33 * DIAMETER, 0.72 * DIAMETER)


def remove_vessels(grey: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """Paint the vessels over with the tissue beside them."""
    wide = cv2.dilate(vessels.astype(np.float32), np.ones((5, 5), np.uint8))
    share = cv2.blur(wide, (3, 3))
    return cv2.GaussianBlur(grey + share * (without_dark_lines(grey, DIAMETER) - grey), (0, 0), 1)


def directions(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)


def on_ellipse(
    ellipse: np.ndarray, angles: np.ndarray, scale: float | np.ndarray = 1.0
) -> np.ndarray:
    """Return the (row, column) where each ray from the centre meets the ellipse, times `scale`."""
    first, second, turn = ellipse[2:]
    radii = first * second / np.hypot(second * np.cos(angles - turn), first * np.sin(angles - turn))
    return ellipse[:2] + (scale * radii)[..., None] * directions(angles)


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    return ndimage.map_coordinates(image, np.moveaxis(points, -1, 0), order=1, mode="nearest")


def fit_ellipse(clean: np.ndarray) -> np.ndarray:
    """Fit the smooth path along which a vessel-free region darkens fastest, going outward.

    Where the edge is soft, the path stays near the circle that the region was cut around.
    """
    points = MIDDLE + _STEPS[:, None] * directions(_RAYS)[:, None]
    fall = -ndimage.gaussian_filter1d(sample(clean, points), 1.5, axis=1, order=1, mode="nearest")
    fall /= np.percentile(np.abs(fall), 95) + 1e-6
    # The cup's edge is often steeper than the disc's, so steepness counts only up to a point.
    gain = np.tanh(1.5 * fall) - 0.5 * ((_STEPS / DIAMETER - 0.5) / 0.2) ** 2
    edge = points[np.arange(len(_RAYS)), _best_loop(gain)]
    (column, row), (first, second), degrees = cv2.fitEllipseDirect(edge[:, ::-1].astype(np.float32))
    return np.array([row, column, first / 2, second / 2, np.radians(degrees)])


def _best_loop(gain: np.ndarray) -> np.ndarray:
    """Pick a step on each ray, for the most gain with few jumps. Three laps close the path."""
    rays, steps = gain.shape
    jump = 0.12 * np.subtract.outer(np.arange(steps), np.arange(steps)) ** 2
    total, came_from = np.zeros(steps), []
    for ray in np.tile(gain, (3, 1)):
        options = total - jump
        came_from.append(options.argmax(axis=1))
        total = options.max(axis=1) + ray
    path = [int(total.argmax())]
    for back in came_from[:0:-1]:
        path.append(back[path[-1]])
    return np.array(path[::-1][rays : 2 * rays])
