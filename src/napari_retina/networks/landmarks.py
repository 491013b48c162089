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
FAINT_FOVEA, SURE_FOVEA = 0.1, 0.4
"""A fovea that is less than sure is believed only at `FOVEA_DISTANCE` from the disc."""
FOVEA_DISTANCE = (1.7, 3.6)
"""In disc diameters."""
type Network = Callable[[np.ndarray], np.ndarray]


class DiscChannel:
    """What each output of the disc network means."""

    DISC, CUP, FOVEA, RETINA = range(4)
    TEMPORAL = slice(4, 6)
    """On the disc and on the fovea, the (row, column) direction from the one to the other."""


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


def find_landmarks(rgb: np.ndarray, field: np.ndarray, logits_of: Network) -> Landmarks:
    """Look at the whole field, then closely at the disc."""
    shrink = inputs.DISC_VIEW / max(field.shape)
    shape = (max(1, round(field.shape[0] * shrink)), max(1, round(field.shape[1] * shrink)))
    inside = field.astype(np.uint8) * 255
    view = resize(inside, shape) > 250
    logits = _mirror_mean(logits_of, inputs.disc_input(resize(rgb, shape), view))
    chance = expit(logits[..., :4]) * view[..., None]
    retina = float(chance[..., DiscChannel.RETINA].sum() / max(1, view.sum()))
    stretch = np.array(field.shape) / shape

    outline = cup = np.zeros(field.shape, np.uint8)
    rough, heat = _main_blob(chance[..., DiscChannel.DISC]), chance[..., DiscChannel.FOVEA]
    if (first := Disc.of(rough)) is not None:
        guess = Disc((first.centre + 0.5) * stretch - 0.5, first.diameter / shrink)
        outline, cup = _look_closely(rgb, inside, guess, logits_of) or (outline, cup)

    fovea = None
    if heat.max() >= FAINT_FOVEA:
        fovea, disc = (_peak(heat) + 0.5) * stretch - 0.5, Disc.of(outline)
        in_place = disc and FOVEA_DISTANCE[0] < disc.radii(fovea) < FOVEA_DISTANCE[1]
        fovea = fovea if in_place or heat.max() >= SURE_FOVEA else None
    pointers = rough > 127 if first else (heat > heat.max() / 2) & (fovea is not None)
    temporal = logits[pointers][:, DiscChannel.TEMPORAL].mean(axis=0) if pointers.any() else None
    return Landmarks(retina, outline, cup, fovea, temporal)


def _look_closely(
    rgb: np.ndarray, inside: np.ndarray, disc: Disc, logits_of: Network
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the outlines of a roughly known disc and of its cup; None if it is not a disc."""
    for _ in range(2):
        centre, side = disc.centre, inputs.DISC_CROP_DIAMETERS * disc.diameter
        crop, seen = (square_crop(x, centre, side, inputs.DISC_CROP) for x in (rgb, inside))
        chance = expit(_mirror_mean(logits_of, inputs.disc_input(crop, seen > 250)))
        close = _main_blob(chance[..., DiscChannel.DISC] * (seen > 0))
        outline = _paste(close, centre, side, inside.shape)
        if (refined := Disc.of(outline)) is None:
            return None
        moved = max(float(disc.radii(refined.centre)), abs(refined.diameter / disc.diameter - 1))
        disc = refined
        if moved < 0.12:
            break
    cup = _main_blob(chance[..., DiscChannel.CUP] * (close > 127), 0.5)
    return outline, _paste(cup, centre, side, inside.shape)


def _mirror_mean(logits_of: Network, image: np.ndarray) -> np.ndarray:
    """Average with the mirror image, so that left and right eyes are treated alike."""
    mirrored = logits_of(image[:, ::-1].copy())[:, ::-1] * np.array([1, 1, 1, 1, 1, -1], np.float32)
    return (logits_of(image) + mirrored) / 2


def _main_blob(chance: np.ndarray, least: float = MIN_DISC_PEAK) -> np.ndarray:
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


def _peak(heat: np.ndarray) -> np.ndarray:
    _, blobs = cv2.connectedComponents((heat > 0.5 * heat.max()).astype(np.uint8))
    top = blobs == blobs.flat[heat.argmax()]
    return np.average(np.argwhere(top), axis=0, weights=heat[top] - 0.49 * heat.max())


def _paste(crop: np.ndarray, centre: np.ndarray, side: float, shape: tuple[int, ...]) -> np.ndarray:
    """Undo `square_crop`."""
    step = side / len(crop)
    row, column = centre - step * (len(crop) - 1) / 2
    return cv2.warpAffine(crop, np.array([[step, 0, column], [0, step, row]]), shape[1::-1])
