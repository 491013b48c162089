"""Where to look: the disc by brightness and vessel density, beside the network's."""

import cv2
import numpy as np

from napari_retina.networks.landmarks import Landmarks
from napari_retina.papilledema import gabor
from napari_retina.papilledema.region import fill_unseen
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import resize

VIEW_DIAMETER = 30
"""A disc's diameter, in pixels, at the scale of the search."""
USUAL = {False: 0.16, True: 0.38}
"""A disc's diameter over the frame's side, in a whole field and in a close-up."""
SMALLEST = 0.58
"""Under this share of the usual diameter, the network has probably outlined something else."""
AGREEMENT = 0.75
"""Two centres within this many diameters are the same disc."""


def candidate_discs(
    rgb: np.ndarray, field: np.ndarray, landmarks: Landmarks, close_up: bool
) -> tuple[list[Disc], bool]:
    """Return the places to try, the likeliest first, and whether the two methods disagree."""
    usual = USUAL[close_up] * max(field.shape)
    spot = Disc(bright_vascular_spot(rgb, field, usual), usual)
    if (outlined := Disc.of(landmarks.disc)) is None:
        return [spot], True
    apart = np.linalg.norm(outlined.centre - spot.centre) / max(outlined.diameter, usual)
    order = [outlined, spot] if outlined.diameter >= SMALLEST * usual else [spot, outlined]
    return order, bool(apart > AGREEMENT)


def bright_vascular_spot(rgb: np.ndarray, field: np.ndarray, diameter: float) -> np.ndarray:
    """Return the (row, column) that is both bright and dense with vessels.

    `diameter` is the size of disc to look for. Some place is returned even if no disc is there.
    """
    shape = tuple(max(8, round(side * VIEW_DIAMETER / diameter)) for side in field.shape)
    inside = resize(field.astype(np.uint8) * 255, shape) > 250
    # The rim of a field is often bright with stray light.
    seen = cv2.erode(inside.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    if not seen.any():
        return np.array(field.shape) / 2
    small = fill_unseen(resize(rgb, shape), seen)

    def smooth(image: np.ndarray, diameters: float) -> np.ndarray:
        box = (int(2.45 * diameters * VIEW_DIAMETER) | 1,) * 2
        return cv2.blur(cv2.blur(image, box), box)

    grey = gabor.without_dark_lines(small.mean(axis=2, dtype=np.float32), VIEW_DIAMETER)
    brightness = np.maximum(smooth(grey, 0.2) - smooth(grey, 0.9), 0)
    response = gabor.enhance(small, VIEW_DIAMETER)[-1]
    vessels = gabor.multilayer_threshold(response, seen, VIEW_DIAMETER)
    density = smooth(vessels * np.minimum(response, np.percentile(response, 99)), 0.4)
    # A swollen disc can be hardly brighter than the retina, so vessels alone still count.
    score = (brightness + 0.15 * brightness.max()) * (density + 1e-6) * seen
    best = np.array(np.unravel_index(score.argmax(), score.shape))
    return (best + 0.5) * np.array(field.shape) / shape - 0.5
