"""The shapes that explain a finding, as (row, column) points in the region's pixels."""

import numpy as np

from napari_retina.papilledema.boundary import on_ellipse
from napari_retina.papilledema.features import (
    MARGIN_BAND,
    POINT_ANGLES,
    SECTOR_ANGLES,
    SECTOR_HALF_ANGLE,
)
from napari_retina.papilledema.region import SIZE

SHARPEST = 4.0
"""The margin gradient at the top of the colour scale, which is the same for every disc."""


def outline(ellipse: np.ndarray) -> np.ndarray:
    return on_ellipse(ellipse, np.linspace(0, 2 * np.pi, 49))


def boundary_points(ellipse: np.ndarray) -> np.ndarray:
    return on_ellipse(ellipse, POINT_ANGLES)


def sector_polygons(ellipse: np.ndarray) -> np.ndarray:
    """Return (6, n, 2), in the order of `Finding.sectors.ravel()`."""
    arcs = SECTOR_ANGLES.reshape(-1, 1) + SECTOR_HALF_ANGLE * np.linspace(-1, 1, 6)
    inner, outer = (on_ellipse(ellipse, arcs, scale) for scale in MARGIN_BAND)
    return np.concatenate([inner, outer[:, ::-1]], axis=1)


def profile_line(ellipse: np.ndarray) -> np.ndarray:
    return np.array([[ellipse[0], 0], [ellipse[0], SIZE - 1]])


def side_names(temporal_side: str | None) -> tuple[str, str]:
    """Name the picture's left and right."""
    if temporal_side is None:
        return "left", "right"
    return ("temporal", "nasal") if temporal_side == "left" else ("nasal", "temporal")


def sector_names(temporal_side: str | None) -> list[str]:
    heights = ("superior", "central", "inferior")
    return [f"{height} {side}" for side in side_names(temporal_side) for height in heights]
