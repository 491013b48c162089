"""Describe a labelled disc for the classifier: as it is, and as other cameras would show it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from napari_retina.papilledema import encoder
from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.features import Marks
from napari_retina.papilledema.finding import descriptors
from napari_retina.papilledema.legibility import why_illegible
from napari_retina.papilledema.locate import bright_vascular_spot
from napari_retina.papilledema.region import DIAMETER, Region, cut, fill_unseen
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import resize
from napari_retina.training import augment

PATCH = 208
"""The side of an altered view, which has room for the encoder's."""
_PATCH_DISC = Disc(np.full(2, (PATCH - 1) / 2), DIAMETER)
_OFFSETS = np.moveaxis(np.mgrid[:PATCH, :PATCH], 0, -1) - _PATCH_DISC.centre


@dataclass(frozen=True, eq=False)
class Sample:
    """One disc. Rows are descriptors: the 26 features, then the learned ones."""

    features: np.ndarray
    """The 26 as they are reported, with the eye's own nasal side where that is known."""
    plain: np.ndarray
    """The views that `assess` takes."""
    altered: np.ndarray
    elsewhere: np.ndarray
    """Views of the same retina away from its disc."""


def describe(
    rgb: np.ndarray,
    field: np.ndarray,
    disc: Disc,
    side: str | None,
    alterations: int,
    rng: Generator,
    device: str | None = None,
) -> Sample | str:
    """Return a disc's `Sample`, or the reason why it cannot be judged."""
    marks = Marks.of(Region.around(rgb, field, disc))
    if reason := why_illegible(marks):
        return reason
    views = encoder.standard_views(rgb, field, disc)
    features, plain = [marks.features()] * len(views), len(views)
    wide = _surroundings(rgb, field, disc)
    for _ in range(alterations):
        patch, seen = _alter(*wide, rng)
        altered = Marks.of(Region.around(patch, seen, _PATCH_DISC))
        if not why_illegible(altered):
            features.append(altered.features())
            views.append(encoder.view(patch, seen, _PATCH_DISC))
    kept = len(views)
    if alterations and (other := _away_from(disc, rgb, field, rng)):
        features.append(np.zeros(len(FEATURES)))
        views.append(encoder.view(*_alter(*_surroundings(rgb, field, other), rng), _PATCH_DISC))
    rows = descriptors(np.array(features), encoder.embed(views, device)).astype(np.float32)
    return Sample(marks.features(side), rows[:plain], rows[plain:kept], rows[kept:])


def _surroundings(rgb: np.ndarray, field: np.ndarray, disc: Disc) -> tuple[np.ndarray, np.ndarray]:
    crop, seen = cut(rgb, field, disc.centre, 4.5 * disc.diameter, int(4.5 * DIAMETER))
    return fill_unseen(crop, seen), seen


def _away_from(disc: Disc, rgb: np.ndarray, field: np.ndarray, rng: Generator) -> Disc | None:
    """Pick a random place, or the one that a search would settle for with the disc hidden."""
    rest = field & (Disc(disc.centre, 2.2 * disc.diameter).draw(field.shape) == 0)
    if rest.mean() < 0.2:
        return None
    if rng.random() < 0.5:
        centre = bright_vascular_spot(rgb, rest, round(disc.diameter))
    else:
        centre = 16.0 * rng.choice(np.argwhere(rest[::16, ::16]))
    return Disc(centre, disc.diameter * rng.uniform(0.5, 1.2))


def _alter(rgb: np.ndarray, seen: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Change everything that tells one hospital's close-ups from another's whole fields."""
    centre = (len(rgb) - 1) / 2 + rng.normal(0, 0.07 * DIAMETER, 2)
    step = np.exp(np.clip(rng.normal(0, 0.17), -0.4, 0.4))
    view = augment.random_view(centre, step, PATCH, rng, np.pi if rng.random() < 0.15 else 0.25)
    rgb = cv2.warpAffine(
        rgb, view, (PATCH, PATCH), None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REFLECT
    )
    seen = augment.cut(seen[..., None].astype(np.uint8) * 255, view, PATCH)[..., 0] > 250

    if rng.random() < 0.3:  # a tighter crop
        seen &= (
            np.abs(_OFFSETS - rng.normal(0, 8, 2)).max(axis=-1) < rng.uniform(0.85, 1.3) * DIAMETER
        )
    if rng.random() < 0.2:  # the rim of the field
        angle, radius = rng.uniform(0, 2 * np.pi), 3.3 * DIAMETER
        toward = (radius - rng.uniform(0.6, 1.3) * DIAMETER) * np.array(
            [np.sin(angle), np.cos(angle)]
        )
        seen &= np.linalg.norm(_OFFSETS - toward, axis=-1) < radius
    if (focus := rng.random()) < 0.2:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.8, 2.4))
    elif focus < 0.3:  # fewer pixels
        rgb = resize(resize(rgb, (int(PATCH * rng.uniform(0.35, 0.7)),) * 2), (PATCH, PATCH))
    elif focus < 0.5:
        amount = rng.uniform(0.5, 2.0)
        soft = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(1, 4))
        rgb = cv2.addWeighted(rgb, 1 + amount, soft, -amount, 0)
    rgb = augment.another_camera(rgb, rng, grey=0.04, blur=1.2)
    return (rgb[::-1].copy(), seen[::-1].copy()) if rng.random() < 0.5 else (rgb, seen)
