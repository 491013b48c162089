"""Measure the 26 features of a disc region. `catalogue.py` says what each one is."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from napari_retina.papilledema import boundary, gabor
from napari_retina.papilledema.region import DIAMETER, RADII, SIZE, Region

LEVELS = 32
"""Grey levels in the co-occurrence matrix."""
POINT_ANGLES = np.radians(np.arange(0, 360, 45))
SECTOR_ANGLES = np.radians([[210, 180, 150], [-30, 0, 30]])
"""The middle of each 30° sector: the picture's left and right, each from top to bottom."""
SECTOR_HALF_ANGLE = np.radians(15)
MARGIN_BAND = (0.85, 1.15)
"""The margin's extent, as multiples of the ellipse."""


@dataclass(frozen=True, eq=False)
class Marks:
    """What the features are read from, in the region's pixels."""

    region: Region
    response: np.ndarray
    """Of the fine and the coarse Gabor wavelets, (2, h, w)."""
    vessels: np.ndarray
    ellipse: np.ndarray
    profile: np.ndarray
    """Vessel-free grey values along the row through the ellipse's centre."""
    sectors: np.ndarray
    """Margin sharpness, (2, 3) like `SECTOR_ANGLES`."""

    @classmethod
    def of(cls, region: Region) -> "Marks":
        response = gabor.enhance(region.rgb, DIAMETER)
        vessels = gabor.multilayer_threshold(response.mean(axis=0), region.seen, DIAMETER)
        clean = boundary.remove_vessels(region.grey, vessels)
        ellipse = boundary.fit_ellipse(clean)
        band = np.stack(np.meshgrid(ellipse[0] + np.arange(-4, 5), np.arange(SIZE)), axis=-1)
        profile = boundary.sample(clean, band).mean(axis=1)
        return cls(region, response, vessels, ellipse, profile, _sectors(clean, ellipse))

    def features(self, temporal_side: str | None = None) -> np.ndarray:
        """Return F1 to F26. With no side ("left" or "right"), the sharper one is the temporal."""
        grey = self.region.grey
        return np.concatenate(
            [
                colour(grey, self.ellipse),
                texture(grey, self.region.seen),
                [profile_steepness(self.profile)],
                vascular(self.vessels, self.response.mean(axis=0), self.ellipse),
                margin(self.sectors, temporal_side),
            ]
        )


def colour(grey: np.ndarray, ellipse: np.ndarray) -> list[float]:
    """F1 to F3."""
    values = boundary.sample(grey, boundary.on_ellipse(ellipse, POINT_ANGLES))
    return [values.max(), values.min(), values.mean()]


def texture(grey: np.ndarray, seen: np.ndarray) -> list[float]:
    """F4 to F11, over the region's own grey range and the four directions together."""
    low, span = _grey_range(grey)
    levels = np.clip((grey - low) * (LEVELS / span), 0, LEVELS - 1).astype(int)
    counts = np.zeros(LEVELS**2)
    ahead, behind, whole = slice(1, None), slice(None, -1), slice(None)
    for here, there in (
        ((whole, ahead), (whole, behind)),
        ((ahead, whole), (behind, whole)),
        ((ahead, ahead), (behind, behind)),
        ((ahead, behind), (behind, ahead)),
    ):
        pairs = (LEVELS * levels[here] + levels[there])[seen[here] & seen[there]]
        counts += np.bincount(pairs, minlength=LEVELS**2)
    matrix = counts.reshape(LEVELS, LEVELS)
    share = (matrix + matrix.T) / max(2 * matrix.sum(), 1)
    first, second = np.mgrid[:LEVELS, :LEVELS] - (share.sum(axis=1) @ np.arange(LEVELS))
    gap, total = np.abs(first - second), first + second
    total /= np.sqrt((share * total**2).sum()) + 1e-9
    return [
        (share * gap**2).sum(),
        (share * first * second).sum() / ((share * first**2).sum() + 1e-9),
        (share**2).sum(),
        (share / (1 + gap)).sum(),
        -(share * np.log2(share + 1e-12)).sum(),
        (share * gap).sum(),
        (share * total**4).sum(),
        (share * total**3).sum(),
    ]


def profile_steepness(profile: np.ndarray) -> float:
    """F12: the mean of the steepest rise and fall, in profile heights for each disc diameter."""
    slope = ndimage.gaussian_filter1d(profile, 1, order=1, mode="nearest")
    return float(DIAMETER * np.ptp(slope) / 2 / max(np.ptp(profile), 1))


def vascular(vessels: np.ndarray, response: np.ndarray, ellipse: np.ndarray) -> list[float]:
    """F13 to F18, within one diameter of the middle."""
    near = RADII < 1
    _, _, boxes, _ = cv2.connectedComponentsWithStats((vessels & near).astype(np.uint8))
    areas = boxes[1:, cv2.CC_STAT_AREA] * 100 / (np.pi * DIAMETER**2 / 4)
    if not len(areas):
        return [0.0] * 6
    outline = boundary.on_ellipse(ellipse, np.linspace(0, 2 * np.pi, 48))
    disc = np.zeros(vessels.shape, np.uint8)
    cv2.fillConvexPoly(disc, np.rint(outline[:, ::-1]).astype(np.int32), (1,))
    on, around = (np.percentile(response[part], 95) for part in (disc > 0, near & (disc == 0)))
    strength = (on + gabor.FAINTEST) / (around + gabor.FAINTEST)
    cover = 100 * vessels[disc > 0].mean()
    return [areas.max(), cover, areas.mean(), areas.std(), strength, len(areas)]


def margin(sectors: np.ndarray, temporal_side: str | None) -> list[float]:
    """F19 to F26."""
    left, right = sectors
    on_left = temporal_side == "left" if temporal_side else left.mean() > right.mean()
    nasal, temporal = (right, left) if on_left else (left, right)
    floor = 0.05
    return [
        *(nasal.mean(), temporal.mean(), nasal.min(), temporal.min(), nasal.max(), temporal.max()),
        ((nasal + floor) / (temporal + floor)).max(),
        (nasal.mean() + floor) / (temporal.mean() + floor),
    ]


def _sectors(clean: np.ndarray, ellipse: np.ndarray) -> np.ndarray:
    gradient = np.hypot(*np.gradient(clean)) * DIAMETER / _grey_range(clean)[1]
    angles = SECTOR_ANGLES[..., None, None] + SECTOR_HALF_ANGLE * np.linspace(-1, 1, 15)
    points = boundary.on_ellipse(ellipse, angles, np.linspace(*MARGIN_BAND, 13)[:, None])
    return boundary.sample(gradient, points).mean(axis=(2, 3))


def _grey_range(grey: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(grey, [1, 99])
    return low, max(high - low, 1.0)
