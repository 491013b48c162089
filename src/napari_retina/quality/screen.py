"""Is this a picture that the networks were made for?"""

import numpy as np

from napari_retina.networks.landmarks import Landmarks
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import FRAME_SIZE, Frame, resize

SMALLEST = 64
"""A field narrower than this many pixels shows nothing that can be measured."""
WIDE_FIELD_DISC = 0.06
"""The disc is about 0.14 of a 45° field, 0.10 of a 60° one and under 0.05 of a 200° one."""
NOISE = 0.2
"""A picture that keeps less than this share of its contrast in a thumbnail is noise."""
ANGIOGRAM = (
    "This is not a colour fundus photograph: its vessels are bright, as in an angiogram or OCT."
)


def blank(rgb: np.ndarray, frame: Frame) -> str | None:
    """Return why a framed picture has nothing in it, or None."""
    if min(frame.shape) / frame.scale < SMALLEST or not frame.field.any():
        return f"This is not a fundus photograph: it is under {SMALLEST} pixels across."
    sample, seen = rgb[::8, ::8].astype(np.float32), frame.field[::8, ::8]
    low, high = np.percentile(sample[seen], [0.1, 99.9], axis=0)
    if high.max() < 8:
        return "This is not a fundus photograph: the picture is black."
    if (high - low).max() < 3:
        return "This is not a fundus photograph: the picture is blank."
    sample[~seen] = sample[seen].mean(axis=0)
    if resize(sample, (12, 12)).std(axis=(0, 1)).max() < NOISE * sample.std(axis=(0, 1)).max():
        return "This is not a fundus photograph: it is all grain, and does not look like a retina."
    return None


def foreign(landmarks: Landmarks) -> str | None:
    """Return why a picture is not an ordinary fundus photograph, or None."""
    if landmarks.retina < 0.5:
        return "This is not a fundus photograph: it does not look like a retina."
    return None


def too_wide(disc: Disc | None) -> str | None:
    if disc and disc.diameter < WIDE_FIELD_DISC * FRAME_SIZE:
        return "No disc of the usual size was found: the picture is poor, or ultra-wide-field."
    return None
