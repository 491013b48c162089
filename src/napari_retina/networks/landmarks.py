"""Read the disc, cup, fovea and temporal direction from the disc network's outputs."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from napari_retina.networks import inputs
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import resize, square_crop

MIN_DISC_PEAK = 0.35
MIN_FOVEA_PEAK = 0.12


class DiscChannel:
    """What each output of the disc network means."""

    DISC, CUP, FOVEA, RETINA = range(4)
    TEMPORAL = slice(4, 6)
    """On the disc, a (row, column) vector toward the fovea."""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """In the working frame. Points and vectors are (row, column)."""

    retina: float
    """How much the picture looks like a fundus, 0 to 1."""
    disc: np.ndarray
    """uint8 likelihood, all 0 if no disc is in view."""
    cup: np.ndarray
    fovea: np.ndarray | None
    temporal: np.ndarray | None
    """From the disc toward the fovea; its length, up to about 1, is the network's certainty."""


def find_landmarks(
    rgb: np.ndarray, field: np.ndarray, logits_of: Callable[[np.ndarray], np.ndarray]
) -> Landmarks:
    """Look at the whole field, then closely at the disc."""
    shrink = inputs.DISC_VIEW / max(field.shape)
    shape = (max(1, round(field.shape[0] * shrink)), max(1, round(field.shape[1] * shrink)))
    inside = field.astype(np.uint8) * 255
    view = resize(inside, shape) > 250
    logits = _mirror_mean(logits_of, inputs.disc_input(resize(rgb, shape), view))
    chance = expit(logits[..., :4]) * view[..., None]
    retina = float(chance[..., DiscChannel.RETINA].sum() / max(1, view.sum()))
    empty = np.zeros(field.shape, np.uint8)
    stretch = np.array(field.shape) / shape

    fovea = _peak(chance[..., DiscChannel.FOVEA], MIN_FOVEA_PEAK)
    fovea = None if fovea is None else (fovea + 0.5) * stretch - 0.5
    rough = _main_blob(chance[..., DiscChannel.DISC], MIN_DISC_PEAK)
    if (first := Disc.of(rough)) is None:
        return Landmarks(retina, empty, empty, fovea, None)
    temporal = logits[rough > 127][:, DiscChannel.TEMPORAL].mean(axis=0)

    disc = Disc((first.centre + 0.5) * stretch - 0.5, first.diameter / shrink)
    for _ in range(2):
        centre, side = disc.centre, inputs.DISC_CROP_DIAMETERS * disc.diameter
        crop, seen = (square_crop(x, centre, side, inputs.DISC_CROP) for x in (rgb, inside))
        chance = expit(_mirror_mean(logits_of, inputs.disc_input(crop, seen > 250)))
        close = _main_blob(chance[..., DiscChannel.DISC] * (seen > 0), MIN_DISC_PEAK)
        outline = _paste(close, centre, side, field.shape)
        if (refined := Disc.of(outline)) is None:
            return Landmarks(retina, empty, empty, fovea, None)
        moved = max(float(disc.radii(refined.centre)), abs(refined.diameter / disc.diameter - 1))
        disc = refined
        if moved < 0.12:
            break
    cup = _main_blob(chance[..., DiscChannel.CUP] * (close > 127), 0.5)
    return Landmarks(retina, outline, _paste(cup, centre, side, field.shape), fovea, temporal)


def _mirror_mean(logits_of: Callable[[np.ndarray], np.ndarray], image: np.ndarray) -> np.ndarray:
    """Average with the mirror image, so that left and right eyes are treated alike."""
    mirrored = logits_of(image[:, ::-1].copy())[:, ::-1] * np.array([1, 1, 1, 1, 1, -1], np.float32)
    return (logits_of(image) + mirrored) / 2


def _main_blob(chance: np.ndarray, least: float) -> np.ndarray:
    """Keep the surest patch of a likelihood, as uint8 with its edge at half of its peak."""
    peak = float(cv2.blur(chance, (3, 3)).max())
    if peak < least:
        return np.zeros(chance.shape, np.uint8)
    chance = np.minimum(chance / peak, 1)
    count, blobs = cv2.connectedComponents((chance > 0.5).astype(np.uint8))
    mass = np.bincount(blobs.ravel(), chance.ravel() ** 6, count)
    blob = (blobs == 1 + mass[1:].argmax()).astype(np.uint8)
    contours, _ = cv2.findContours(blob, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(blob, contours, 0, (1,), -1)
    near = cv2.dilate(blob, np.ones((5, 5), np.uint8))
    return np.rint(255 * np.maximum(chance * near, 0.51 * blob)).astype(np.uint8)


def _peak(heat: np.ndarray, least: float) -> np.ndarray | None:
    if heat.max() < least:
        return None
    _, blobs = cv2.connectedComponents((heat > 0.5 * heat.max()).astype(np.uint8))
    top = blobs == blobs.flat[heat.argmax()]
    return np.average(np.argwhere(top), axis=0, weights=heat[top] - 0.49 * heat.max())


def _paste(crop: np.ndarray, centre: np.ndarray, side: float, shape: tuple[int, ...]) -> np.ndarray:
    """Undo `square_crop`."""
    step = side / len(crop)
    row, column = centre - step * (len(crop) - 1) / 2
    return cv2.warpAffine(crop, np.array([[step, 0, column], [0, step, row]]), shape[1::-1])
