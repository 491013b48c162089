"""What an analysis rests on: the photograph, the networks' view of it, and a person's word."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from napari_retina.networks.landmarks import Landmarks
from napari_retina.quality.grading import Grade

LOGIT_STEP = 1 / 16


@dataclass(frozen=True)
class Settings:
    """What `analyze` was asked."""

    pixel_size_um: float | None = None
    scale_source: str | None = None
    framing: str | None = None
    eye: str | None = None
    device: str | None = None
    weights: Path | None = None
    classifier: Path | None = None


@dataclass(frozen=True)
class Source:
    """The photograph that was analysed."""

    path: Path | None
    sha256: str
    colour: bool


@dataclass(frozen=True, eq=False)
class Maps:
    """What the networks saw, or the user's masks in their place. In the working frame."""

    likelihood: np.ndarray
    """Of vessel, uint8."""
    artery: np.ndarray
    """Log-odds of artery against vein, int8 in steps of `LOGIT_STEP`."""
    landmarks: Landmarks
    close_up: bool
    refusal: str | None
    """Why this is not a photograph to measure, if it is not."""
    grade: Grade | None
    """None where vessels were not graded: a refusal, a close-up or the user's own masks."""
    given_labels: np.ndarray | None = None
    """The user's artery/vein labels, of the photograph's size."""

    @property
    def artery_logit(self) -> np.ndarray:
        return self.artery * np.float32(LOGIT_STEP)


@dataclass(frozen=True, eq=False)
class Overrides:
    """What a person has said, in place of what was found. None leaves it as found."""

    disc: np.ndarray | None = None
    """A uint8 map in the working frame, 0 to 255."""
    fovea: np.ndarray | None = None
    """(row, column) in the working frame."""
    eye: str | None = None
    gradable: bool | None = None
    swelling: bool | None = None
