"""Can the vessels of a fundus photograph be graded?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from napari_retina.photo.frame import FRAME_SIZE
from napari_retina.photo.thinning import thin

CLEAR = 170
"""A vessel is clearly seen from this likelihood, of 255."""
LEAST_LENGTH = 6.0
"""The score is 0.5 at this many clear centreline pixels in 1,000 pixels of field."""
LEAST_ACROSS = 300
"""The field's size in the photograph's pixels. With fewer, vessels are read too wide."""
LEAST_RING = 0.57
"""The share of zone B that must be in view. With less, the field's edge cuts the disc itself."""
LARGEST_DISC = 0.35
"""As a share of the field. It is about 0.3 in a 20° photograph."""
MOST_VESSELS_ACROSS = 30
"""A disc is 10 to 20 times as wide as the widest veins."""


@dataclass(frozen=True)
class Grade:
    score: float
    reason: str | None
    """Why the photograph is ungradable; None if it is gradable."""


def clear_length(likelihood: np.ndarray, field: np.ndarray) -> float:
    """Return the clear centreline pixels in each 1,000 pixels of field."""
    return 1000 * float(thin(likelihood > CLEAR).sum() / max(1, field.sum()))


def grade(rgb: np.ndarray, field: np.ndarray, likelihood: np.ndarray, scale: float) -> Grade:
    """Judge by how much vessel is clearly seen, so that lesions alone never fail a photograph.

    `scale` is the frame's pixels in one of the photograph's.
    """
    score = float(expit(4 * np.log((clear_length(likelihood, field) + 1e-3) / LEAST_LENGTH)))
    if (across := round(FRAME_SIZE / scale)) < LEAST_ACROSS:
        return Grade(
            min(score, across / (2 * LEAST_ACROSS)),
            f"The photograph is too small for its vessels to be measured: its field is {across} "
            f"pixels across, and needs {LEAST_ACROSS}.",
        )
    if score >= 0.5:
        return Grade(score, None)
    green = np.median(rgb[::4, ::4, 1][field[::4, ::4]])
    cause = "underexposed" if green < 20 else "overexposed" if green > 225 else "blurred or hazy"
    return Grade(score, f"The photograph is too {cause} for its vessels to be measured.")


def disc_too_large(diameter: float, widths: Sequence[float]) -> str | None:
    """Check a found disc against the field, and against the widest vessels around it."""
    widest = np.mean(sorted(widths)[-2:]) if len(widths) else np.inf
    if diameter > min(LARGEST_DISC * FRAME_SIZE, MOST_VESSELS_ACROSS * widest):
        return "The disc that was found is too large for this eye: correct it to get numbers."
    return None


def ring_out_of_view(coverage: float) -> str | None:
    if coverage < LEAST_RING:
        return f"Too little of the ring around the disc is in view ({int(100 * coverage)}%)."
    return None
