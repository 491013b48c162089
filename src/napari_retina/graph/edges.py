"""Read a vessel's edges a second time, from the photograph itself.

Blur narrows the network's outline and widens the photograph's, so their mean is steadier than
either.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from napari_retina.graph.lines import normals
from napari_retina.graph.widths import Shape, sample

ALONG = 3
"""The SD, in pixels, of the stretch of vessel that one cross-section is averaged over."""
WINDOW = 2.0
"""The SD, in pixels, of the window in which an edge is looked for."""
FAINTEST_STEP = 0.004
"""An edge that is weaker than this share of the brightness is left where the network put it."""
_LOG = np.log(np.arange(256, dtype=np.float32) + 8)
_OFFSETS = np.arange(-5, 6, dtype=np.float32)
_APART = 3 * ALONG


def refine(shapes: Sequence[Shape], green: np.ndarray) -> list[Shape]:
    """Move each width halfway to the one between the photograph's own edges."""
    if not shapes:
        return []
    points, widths, clear = (np.concatenate(part) for part in zip(*shapes, strict=True))
    across = np.concatenate([normals(shape.points) for shape in shapes]).astype(np.float32)
    sizes = [len(shape.points) for shape in shapes]
    # Empty rows between vessels let one filter smooth them all.
    rows = np.arange(len(points)) + _APART * np.repeat(np.arange(len(sizes)), sizes)
    trust = np.zeros(rows[-1] + 1, np.float32)
    trust[rows] = clear + 0.01
    total = gaussian_filter1d(trust, ALONG, mode="constant", radius=_APART)[rows, None]

    def averaged(values: np.ndarray) -> np.ndarray:
        spaced = np.zeros((len(trust), values.shape[1]), np.float32)
        spaced[rows] = values * trust[rows, None]
        kernel = cv2.getGaussianKernel(2 * _APART + 1, ALONG)
        return cv2.filter2D(spaced, -1, kernel, borderType=cv2.BORDER_CONSTANT)[rows] / total

    half = averaged(widths[:, None] / 2)
    reach, light = np.maximum(half + _OFFSETS, 0), cv2.LUT(green, _LOG)
    reach, centres = np.hstack([reach, -reach]), points.astype(np.float32)
    profiles = averaged(
        sample(light, *(centres[:, axis, None] + across[:, axis, None] * reach for axis in (0, 1)))
    )
    shifts = _steepest(profiles.reshape(-1, len(_OFFSETS))).reshape(-1, 2)
    refined = np.maximum(2 * half[:, 0] + shifts.mean(axis=1), 0.5).astype(float)
    return [
        shape._replace(widths=own) if shape.clear.any() else shape
        for shape, own in zip(shapes, np.split(refined, np.cumsum(sizes)[:-1]), strict=True)
    ]


def _steepest(profiles: np.ndarray) -> np.ndarray:
    """Return where each outward profile brightens, by mean shift from its middle.

    A central light reflex darkens outward, so it has no say.
    """
    slopes, places = np.maximum(np.diff(profiles), 0), _OFFSETS[1:] - np.float32(0.5)
    found = np.zeros((len(profiles), 1), np.float32)
    for _ in range(3):
        votes = slopes * np.exp(np.square(places - found) * np.float32(-0.5 / WINDOW**2))
        found = (votes @ places[:, None]) / (votes @ np.ones_like(places)[:, None] + FAINTEST_STEP)
    return found[:, 0]
