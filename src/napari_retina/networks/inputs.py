"""What the networks are shown. Training and analysis both prepare it here."""

import cv2
import numpy as np

from napari_retina.photo.frame import FRAME_SIZE, resize
from napari_retina.photo.thinning import thin

DISC_VIEW = 256
"""The field's size, in pixels, when the disc network looks at all of it."""
DISC_CROP = 160
"""The size of the disc network's second, closer look."""
DISC_CROP_DIAMETERS = 2.2

_LOG = np.log(np.arange(256, dtype=np.float32) + 12)


def logarithm(rgb: np.ndarray) -> np.ndarray:
    return cv2.LUT(rgb, _LOG)


def local_contrast(rgb: np.ndarray, field: np.ndarray, sigma: float) -> np.ndarray:
    """Remove a camera's exposure, colour cast and uneven light; (h, w, 3) float32.

    Each channel's logarithm, less its Gaussian mean inside the field, is divided by the 80th
    percentile of its size and compressed by arcsinh.
    """
    inside = cv2.cvtColor(field.astype(np.float32), cv2.COLOR_GRAY2RGB)
    log = logarithm(rgb) * inside
    coarse = [max(1, round(side * 3 / sigma)) for side in field.shape]
    total, weight = (cv2.GaussianBlur(resize(x, tuple(coarse)), (0, 0), 3) for x in (log, inside))
    log -= resize(total / np.maximum(weight, 1e-6), field.shape, cv2.INTER_LINEAR) * inside
    step = max(1, max(field.shape) // 128)
    sample = np.abs(log[::step, ::step][field[::step, ::step]])
    spread = np.percentile(sample, 80, axis=0) if len(sample) else np.ones(3)
    scaled = cv2.transform(log, np.diag(1 / np.maximum(spread, 0.004)))
    # This is arcsinh, in operations that NumPy vectorises on every processor.
    scaled += np.sqrt(np.square(scaled) + 1)
    return np.log(scaled, out=scaled)


def vessel_input(rgb: np.ndarray, field: np.ndarray) -> np.ndarray:
    return local_contrast(rgb, field, FRAME_SIZE / 40)


def halve(image: np.ndarray) -> np.ndarray:
    """Shrink a frame to the artery/vein network's size."""
    return resize(image, ((image.shape[0] + 1) // 2, (image.shape[1] + 1) // 2))


def vessel_hints(likelihood: np.ndarray) -> np.ndarray:
    """Halve a uint8 likelihood and stack it with the mask of its centreline nodes."""
    nodes = thin(likelihood > 100).astype(np.uint8) * 255
    return np.dstack([halve(likelihood), cv2.multiply(halve(nodes), 2)])


def artery_vein_input(rgb: np.ndarray, field: np.ndarray, hints: np.ndarray) -> np.ndarray:
    """Stack a halved photograph with its `vessel_hints`; (h, w, 5) float32."""
    return np.dstack([local_contrast(rgb, field, FRAME_SIZE / 80), hints * np.float32(2 / 255)])


def disc_input(rgb: np.ndarray, field: np.ndarray) -> np.ndarray:
    return local_contrast(rgb, field, max(field.shape) / 4)
