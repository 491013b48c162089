"""Vessels by 2-D Gabor wavelets and multilayer thresholding.

This map, unlike the vessel network's, breaks where swelling hides a vessel.
"""

from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

ORIENTATIONS = 10
WAVELENGTHS = (0.09, 0.17)
"""In disc diameters: twice the width of a small vessel and of a large one."""
WIDEST = 0.18
"""No vessel is wider than this many disc diameters."""
LAYERS = (0.75, 0.58, 0.45, 0.35)
"""The thresholds, as shares of the strong vessels' response."""
FAINTEST = 0.004
"""A response below this is noise."""


def without_dark_lines(image: np.ndarray, diameter: float) -> np.ndarray:
    """Close over everything dark that is as narrow as a vessel."""
    width = int(WIDEST * diameter) | 1
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    padded = cv2.morphologyEx(np.pad(image, width, mode="edge"), cv2.MORPH_CLOSE, element)
    return padded[width:-width, width:-width]


def enhance(rgb: np.ndarray, diameter: float) -> np.ndarray:
    """Return the strongest wavelet response at each pixel, for each of `WAVELENGTHS`.

    The result is (2, h, w), in log brightness: about half of a vessel's contrast. `diameter`
    is the disc's, in pixels.
    """
    green = np.log(cv2.GaussianBlur(rgb[..., 1].astype(np.float32), (0, 0), 0.6) + 8)
    # The wavelets would also answer to the dark side of the disc's own edge.
    lines = without_dark_lines(green, diameter) - green
    height, width = lines.shape
    padded = tuple(fft.next_fast_len(side + int(0.3 * diameter), True) for side in lines.shape)
    responses = fft.irfft2(fft.rfft2(lines, padded) * _wavelets(padded, diameter), padded)
    responses = responses[..., :height, :width]
    # A round spot answers at every orientation, and a vessel at one.
    return np.maximum(responses.max(axis=1) - np.maximum(responses.min(axis=1), 0), 0)


@lru_cache(maxsize=4)
def _wavelets(shape: tuple[int, int], diameter: float) -> np.ndarray:
    """The even Gabor wavelets' spectra, (wavelengths, orientations, h, w // 2 + 1)."""
    rows, columns = fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])
    angles = np.linspace(0, np.pi, ORIENTATIONS, endpoint=False)[:, None, None]
    wavelengths = diameter * np.array(WAVELENGTHS)[:, None, None, None]
    across = wavelengths * (rows * np.sin(angles) + columns * np.cos(angles))
    along = wavelengths * (rows * np.cos(angles) - columns * np.sin(angles))

    def lobe(at: float) -> np.ndarray:
        return np.exp(-((across - at) ** 2) / (2 * 0.45**2) - along**2 / (2 * 0.22**2))

    mean_free = lobe(1) + lobe(-1) - 2 * np.exp(-1 / (2 * 0.45**2)) * lobe(0)
    return mean_free.astype(np.float32)


def multilayer_threshold(response: np.ndarray, seen: np.ndarray, diameter: float) -> np.ndarray:
    """Grow a vessel mask through falling thresholds of an (h, w) response.

    At each layer a piece is kept if it touches a vessel already found, or if it is long; the
    fainter the layer, the longer it must be.
    """
    found = np.zeros(response.shape, bool)
    if not seen.any():
        return found
    strong = float(np.percentile(response[seen], 98))
    crest = seen & (response >= 0.5 * cv2.dilate(response, np.ones((5, 5), np.uint8)))
    for depth, share in enumerate(LAYERS, start=1):
        layer = crest & (response > max(share * strong, FAINTEST))
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(layer.astype(np.uint8))
        pieces = labels.view(np.int32)
        keep = np.hypot(boxes[:, 2], boxes[:, 3]) > 0.09 * depth * diameter
        keep[pieces[found]] = True
        found = keep[pieces] & layer
    return found
