"""From a photograph in the working frame to the finding: disc swelling, or none seen."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from napari_retina.networks.landmarks import Landmarks
from napari_retina.papilledema import encoder
from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.classifier import load
from napari_retina.papilledema.features import Marks
from napari_retina.papilledema.legibility import why_illegible
from napari_retina.papilledema.locate import candidate_discs
from napari_retina.papilledema.record import Finding
from napari_retina.papilledema.region import Region
from napari_retina.photo.disc import Disc

NO_DISC = "No optic disc is in view, or it is too blurred to find."
CLOSE_UP_DIAMETER = {True: 0.24, False: 0.45}
"""The share of the frame that a close-up's disc passes, if the field is cropped and if whole."""


def assess(
    rgb: np.ndarray,
    field: np.ndarray,
    landmarks: Landmarks,
    *,
    close_up: bool,
    disc: Disc | None = None,
    classifier: Path | None = None,
    device: str | None = None,
) -> Finding:
    """Judge the disc of a photograph in the working frame.

    A `disc` is used as given. `classifier` is a file from `napari-retina papilledema train`.
    """
    model, disagree = load(classifier), False
    if disc is None:
        places, disagree = candidate_discs(rgb, field, landmarks, close_up)
        if (found := first_disc(rgb, field, places, device)) is None:
            return Finding(reason=NO_DISC)
        disc, learned = found
        disagree |= disc is not places[0]
    else:
        learned = encoder.embed(encoder.standard_views(rgb, field, disc), device)

    marks = Marks.of(Region.around(rgb, field, disc))
    side = None if close_up else temporal_side(landmarks)
    finding = Finding(
        reason=why_illegible(marks),
        needs_review=disagree,
        features={f.key: float(v) for f, v in zip(FEATURES, marks.features(side), strict=True)},
        centre=disc.centre,
        diameter=disc.diameter,
        temporal_side=side,
        region=marks.region.rgb,
        vessels=marks.vessels,
        ellipse=marks.ellipse,
        profile=marks.profile,
        sectors=marks.sectors,
        spread=model.spread,
        rank_sums=model.rank_sums,
    )
    if finding.reason:
        return finding
    # The classifier is not told the eye, so that a close-up gives what its whole field does.
    views = descriptors(marks.features(), learned)
    swollen, pseudo = model.machines["swollen"].chance(views), model.machines.get("pseudo")
    return replace(
        finding,
        probability=swollen,
        pseudo_probability=None if pseudo is None else (1 - swollen) * pseudo.chance(views),
        swollen=swollen >= 0.5,
    )


def is_close_up(rgb: np.ndarray, field: np.ndarray, landmarks: Landmarks) -> bool:
    """Tell a crop around the disc from a camera's whole field."""
    if (disc := Disc.of(landmarks.disc)) is not None and _is_large(disc, field):
        return True
    if not _is_cropped(field):
        return False
    # The network can miss a swollen disc, or outline only a part of it.
    places, _ = candidate_discs(rgb, field, landmarks, close_up=True)
    scores = [_disc_likeness(encoder.embed(encoder.standard_views(rgb, field, p))) for p in places]
    return max(scores) >= 0 and _is_large(places[int(np.argmax(scores))], field)


def first_disc(
    rgb: np.ndarray, field: np.ndarray, places: list[Disc], device: str | None
) -> tuple[Disc, np.ndarray] | None:
    """Return the first place that looks like a disc, swollen or not, with its learned features."""
    for place in places:
        learned = encoder.embed(encoder.standard_views(rgb, field, place), device)
        if _disc_likeness(learned) >= 0:
            return place, learned
    return None


def temporal_side(landmarks: Landmarks) -> str | None:
    if landmarks.temporal is None or abs(landmarks.temporal[1]) < 0.25:
        return None
    return "left" if landmarks.temporal[1] < 0 else "right"


def descriptors(features: np.ndarray, learned: np.ndarray) -> np.ndarray:
    """Put the 26 features before each view's learned ones."""
    return np.hstack([np.broadcast_to(features, (len(learned), len(FEATURES))), learned])


def _disc_likeness(learned: np.ndarray) -> float:
    """Above 0 for a disc. It is always the shipped classifier that says so."""
    views = descriptors(np.zeros(len(FEATURES)), learned)
    return float(load().machines["disc"].decide(views).mean())


def _is_cropped(field: np.ndarray) -> bool:
    """A camera's round field leaves the frame's corners dark."""
    inset = min(field.shape) // 50
    return bool(field[np.ix_([inset, -1 - inset], [inset, -1 - inset])].any())


def _is_large(disc: Disc, field: np.ndarray) -> bool:
    return disc.diameter > CLOSE_UP_DIAMETER[_is_cropped(field)] * max(field.shape)
