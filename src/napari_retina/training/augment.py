"""Make one camera's photograph look like another's, and view it from any angle."""

import cv2
import numpy as np
from numpy.random import Generator

from napari_retina.photo.frame import resize


def another_camera(
    rgb: np.ndarray, rng: Generator, grey: float = 0.0, blur: float = 1.0
) -> np.ndarray:
    """Vary colour, exposure, light, haze, focus, noise and compression.

    `grey` is the chance of a red-free result, and `blur` the widest blur's sigma in pixels.
    """
    shape = rgb.shape[:2]
    mixing = np.eye(3) + rng.normal(0, 0.06, (3, 3))
    saturation = rng.uniform(0.6, 1.3)
    mixing = saturation * mixing + (1 - saturation) / 3
    mixing *= np.exp(rng.normal(-0.05, 0.2) + rng.normal(0, 0.12, (3, 1)))
    image = cv2.transform(rgb.astype(np.float32), mixing)
    light = np.exp(rng.normal(0, rng.uniform(0, 0.25), (4, 4, 1)) + rng.normal(0, 0.03, (4, 4, 3)))
    image *= resize(light.astype(np.float32), shape)
    if rng.random() < 0.25:
        haze = resize(rng.uniform(0, 0.55, (3, 3)).astype(np.float32), shape)[..., None]
        image += haze * (np.float32(1.4) * np.array(cv2.mean(image)[:3], np.float32) - image)
    if (focus := rng.random()) < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.0) * blur)
    elif focus < 0.45:
        image += rng.uniform(0.3, 1.2) * (image - cv2.GaussianBlur(image, (0, 0), blur))
    if rng.random() < 0.35:
        grain = rng.uniform(0.5, 1.0)
        noise = rng.standard_normal(
            (int(shape[0] * grain) + 1, int(shape[1] * grain) + 1, 3), np.float32
        )
        image += resize(noise * rng.uniform(0.3, 2.0) * blur, shape)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.18))
    rgb = cv2.LUT(np.clip(image, 0, 255).astype(np.uint8), np.rint(curve).astype(np.uint8))
    if rng.random() < 0.25:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))]
        decoded = cv2.imdecode(
            cv2.imencode(".jpg", rgb[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB
        )
        rgb = np.asarray(decoded)
    return np.repeat(rgb[..., 1:2], 3, axis=2) if rng.random() < grey else rgb


def random_view(
    centre: np.ndarray, step: float, size: int, rng: Generator, turn: float = np.pi
) -> np.ndarray:
    """Return the 2 x 3 map from a patch's (x, y) to a frame's, turned and perhaps mirrored.

    `centre` is a (row, column) of the frame, and `step` the frame pixels in one patch pixel.
    """
    angle = rng.uniform(-turn, turn)
    linear = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear[:, 0] *= rng.choice([-1, 1])
    return np.column_stack([linear, centre[::-1] - linear @ np.full(2, (size - 1) / 2)])


def cut(
    image: np.ndarray, view: np.ndarray, size: int, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Cut a `random_view` from an (h, w, channels) image."""
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return np.dstack(
        [
            cv2.warpAffine(image[..., first : first + 4], view, (size, size), flags=flags)
            for first in range(0, image.shape[2], 4)
        ]
    )
