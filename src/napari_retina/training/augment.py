"""Make one camera's photograph look like another's, and view it from any angle."""

import cv2
import numpy as np
from numpy.random import Generator

from napari_retina.photo.frame import resize

EXUDATE, HAEMORRHAGE = np.array([[0.3, 0.7, 0.3], [-0.25, -0.5, -0.4]], np.float32)
"""The share by which each changes red, green and blue."""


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
    image: np.ndarray = cv2.transform(rgb.astype(np.float32), mixing)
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


def out_of_focus(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """Blur a part of a frame as defocus or a shake does, and scatter some of its light."""
    rows, columns = np.mgrid[-6:7, -6:7]
    turned = (rows + 1j * columns) * np.exp(1j * rng.uniform(0, np.pi))
    radius = np.hypot(turned.real, turned.imag * np.exp(rng.normal(0, 0.15)))
    kernel = np.exp(-((radius / rng.uniform(0.3, 3.2)) ** rng.uniform(1.3, 4)))
    image: np.ndarray = cv2.filter2D(rgb, cv2.CV_32F, kernel / kernel.sum())
    reach = 2 * round(np.exp(rng.uniform(1, 3.5))) + 1
    image += rng.uniform(0, 0.7) ** 2 * (cv2.stackBlur(image, (reach, reach)) - image)
    image *= min(1, np.exp(rng.normal(-0.1, 0.4)))
    grain = rng.normal(0, rng.uniform(0, 3), (*rgb.shape[:2], 3)).astype(np.float32)
    image += cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.3, 0.9))
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)


def near_the_edge(
    rgb: np.ndarray, field: np.ndarray, disc: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a view and its field with the edge moved near the disc, where it is dim and soft."""
    radius, angle = max(field.shape) / 2, rng.uniform(0, 2 * np.pi)
    centre = disc + radius * rng.uniform(0.55, 0.88) * np.array([np.sin(angle), np.cos(angle)])
    rows, columns = np.ogrid[: field.shape[0], : field.shape[1]]
    depth = (1 - np.hypot(rows - centre[0], columns - centre[1]) / radius).astype(np.float32)
    rim = np.exp(-np.maximum(depth, 0) / rng.uniform(0.04, 0.3))[..., None]
    image: np.ndarray = rgb.astype(np.float32)
    image += rim * rng.random() * (cv2.GaussianBlur(image, (0, 0), radius / 256) - image)
    # A narrow pupil shades the rim, and a misplaced lamp floods it.
    veil = rng.uniform(150, 255, 3) if rng.random() < 0.25 else rng.uniform(0, 35, 3)
    image += rim * rng.uniform(0, 0.75) * (veil.astype(np.float32) - image)
    return image.astype(np.uint8), field & (depth > 0)


def _cluster(
    shape: tuple[int, ...], centre: np.ndarray, spread: float, radii: np.ndarray, rng: Generator
) -> np.ndarray:
    """Return a float32 mask of round spots, one for each radius, scattered about a centre."""
    spots: np.ndarray = np.zeros(shape, np.float32)
    for place, radius in zip(rng.normal(centre, spread, (len(radii), 2)), radii, strict=True):
        cv2.circle(spots, place[::-1].astype(int).tolist(), round(float(radius)), (1,), -1)
    return spots


def poor_sight(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    """Show a small view as through a cataract or a narrow pupil, with lesions and flares."""
    shape = rgb.shape[:2]
    image: np.ndarray = rgb.astype(np.float32)
    for _ in range(rng.integers(0, 4)):
        centre, spread = rng.uniform(0.15, 0.85, 2) * shape, rng.uniform(1, 16)
        spots = _cluster(shape, centre, spread, rng.integers(1, 5, rng.integers(1, 25)), rng)
        spots = cv2.GaussianBlur(spots, (0, 0), np.exp(rng.uniform(-0.5, 1.8)))
        tint = EXUDATE if rng.random() < 0.6 else HAEMORRHAGE
        image *= 1 + spots[..., None] * tint * rng.uniform(0.5, 1.3)
    if rng.random() < 0.6:
        veil = cv2.GaussianBlur(resize(image, (32, 32)), (0, 0), rng.uniform(2, 8))
        haze = np.clip(rng.normal(rng.uniform(0.3, 0.75), 0.15, (3, 3)), 0, 0.9).astype(np.float32)
        image += resize(haze, shape, cv2.INTER_LINEAR)[..., None] * (resize(veil, shape) - image)
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 2.0))
    if rng.random() < 0.6:
        shade = np.exp(rng.normal(-0.4, 0.45, (3, 3))).astype(np.float32)
        image *= resize(np.minimum(shade, 1.3), shape)[..., None]
    return np.clip(image, 0, 255).astype(np.uint8)


def hide_macula(rgb: np.ndarray, distance: np.ndarray, rng: Generator) -> np.ndarray:
    """Level the macula's dark spot in a small view, and mottle or scar what is around it.

    `distance` is each pixel's from the fovea, in disc diameters. The vessels still show the place.
    """
    shape = rgb.shape[:2]
    image: np.ndarray = rgb.astype(np.float32) + 4
    lit = (rgb.max(axis=2, keepdims=True) > 12).repeat(3, axis=2).astype(np.float32)
    fine, broad = (
        np.divide(*(cv2.blur(x, (side, side)) + 1e-3 for x in (image * lit, lit)))
        for side in (int(rng.choice([5, 9, 13])), 71)
    )
    near = np.exp(-((distance / rng.uniform(0.8, 1.5)) ** 4))[..., None]
    image *= (broad / fine) ** (near * rng.uniform(0.7, 1.2))
    cells = rng.integers(8, 24)
    mottle = rng.normal(0, rng.uniform(0, 0.1), (cells, cells)).astype(np.float32)
    image *= np.exp(resize(mottle, shape)[..., None] * [0.6, 1, 0.8])
    around = np.argwhere(distance < 1.5)
    for _ in range(rng.integers(0, 4)):
        if len(around):
            spread = rng.uniform(2, 12)
            radii = spread * rng.uniform(0.2, 0.9, rng.integers(1, 12))
            scar = _cluster(shape, rng.choice(around), spread, radii, rng)
            scar = cv2.GaussianBlur(scar, (0, 0), rng.uniform(0.7, 4))[..., None]
            image *= 1 + scar * (EXUDATE, HAEMORRHAGE)[rng.integers(2)] * rng.uniform(0.3, 1)
    return np.clip(image - 4, 0, 255).astype(np.uint8)


def add_reflex(contrast: np.ndarray, vessels: np.ndarray, rng: Generator) -> None:
    """Draw a central light reflex along some of a patch's wider vessels, in place.

    `contrast` is the network's input, in which the background is about 0.
    """
    depth = cv2.distanceTransform((vessels > 127).view(np.uint8), cv2.DIST_L2, 5)
    depth = cv2.GaussianBlur(depth, (0, 0), 0.8)
    radius = cv2.dilate(depth, np.ones((9, 9), np.uint8)) + 1e-3
    core = np.exp(-np.square((1 - depth / radius) / rng.uniform(0.12, 0.35)))
    patchy = resize(rng.normal(rng.uniform(0.4, 1.1), 0.3, (4, 4)).astype(np.float32), depth.shape)
    core *= np.clip(radius - 1.8, 0, 1) * np.clip(patchy, 0, 1.25)
    aside = np.column_stack([np.eye(2), rng.normal(0, 0.4, 2)])
    core = cv2.GaussianBlur(cut(core[..., None], aside, len(core)), (0, 0), rng.uniform(0.3, 0.9))
    contrast += core[..., None] * np.maximum(0.3 - contrast, 0)


def blots(size: int, rng: Generator) -> np.ndarray:
    """Return (size, size, 3) dark patches like haemorrhages, to add to the network's input."""
    dark: np.ndarray = np.zeros((size, size), np.float32)
    for centre in rng.uniform(0, size, (rng.integers(1, 4), 2)):
        radius = rng.uniform(4, 14)
        radii = radius * rng.uniform(0.6, 1, rng.integers(1, 7))
        dark = np.maximum(dark, _cluster(dark.shape, centre, radius / 2, radii, rng))
    dark = cv2.GaussianBlur(dark, (0, 0), rng.uniform(0.8, 3))
    dark *= resize(rng.uniform(0.6, 1.2, (14, 14)).astype(np.float32), dark.shape)
    return dark[..., None] * -(rng.uniform(0.8, 2.2) * rng.uniform(0.6, 1.1, 3)).astype(np.float32)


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
    # OpenCV copies the channels that it is given, so give it only the part that is in view.
    corners = view @ [[0, 0, size, size], [0, size, 0, size], [1, 1, 1, 1]]
    low = np.clip(corners.min(axis=1) - 3, 0, np.array(image.shape[1::-1]) - 1).astype(int)
    high = np.maximum(corners.max(axis=1) + 4, low + 1).astype(int)
    image = image[low[1] : high[1], low[0] : high[0]]
    view = np.column_stack([view[:, :2], view[:, 2] - low])
    return np.dstack(
        [
            cv2.warpAffine(image[..., first : first + 4], view, (size, size), flags=flags)
            for first in range(0, image.shape[2], 4)
        ]
    )
