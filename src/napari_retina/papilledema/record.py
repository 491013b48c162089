"""The finding as plain numbers and arrays. Reading one loads no network."""

from dataclasses import dataclass, field, replace

import numpy as np

from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.features import margin


@dataclass(frozen=True, eq=False)
class Finding:
    """What the disc shows. Everything but `reason` is empty where no disc was found."""

    probability: float | None = None
    pseudo_probability: float | None = None
    """Also None from a classifier that was shown no pseudopapilledema."""
    swollen: bool | None = None
    reason: str | None = None
    """Why there is no finding."""
    needs_review: bool = False
    """The disc network and the search by brightness and vessel density disagree."""
    features: dict[str, float] = field(default_factory=dict)
    """F1 to F26."""
    centre: np.ndarray | None = None
    """The judged disc's (row, column) in the working frame."""
    diameter: float | None = None
    temporal_side: str | None = None
    """The picture's "left" or "right", if the eye is known."""
    region: np.ndarray | None = None
    """Two diameters around the disc. It and the next four are described in `Marks`."""
    vessels: np.ndarray | None = None
    ellipse: np.ndarray | None = None
    profile: np.ndarray | None = None
    sectors: np.ndarray | None = None
    spread: np.ndarray | None = None
    """It and `rank_sums` come from the `Classifier` that judged."""
    rank_sums: np.ndarray | None = None

    def for_eye(self, eye: str | None) -> "Finding":
        """Put the nasal and temporal margins on the sides of a "left" or "right" eye."""
        if eye is None or self.sectors is None:
            return self
        side = "left" if eye == "right" else "right"
        keys = [feature.key for feature in FEATURES if feature.group == "margin"]
        margins = dict(zip(keys, map(float, margin(self.sectors, side)), strict=True))
        return replace(self, temporal_side=side, features=self.features | margins)
