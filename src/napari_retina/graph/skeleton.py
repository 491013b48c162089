"""One centreline skeleton from the union of skeletons at rising thresholds."""

from collections.abc import Sequence

import cv2
import numpy as np

from napari_retina.photo.thinning import thin

THRESHOLDS = (40, 70, 100, 130, 160, 190, 220)
"""On a likelihood of 0 to 255."""
VALLEY_DEPTH = 50
REFLEX = 110
"""A dip that stays above this is one vessel's central light reflex, not a gap between two."""
SEAM_LENGTH = 22
PINHOLE_AREA = 14
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_BLOCK = np.ones((5, 5), np.uint8)


def part_valleys(likelihood: np.ndarray) -> np.ndarray:
    """Zero the dips between close vessels, which a low threshold would fill."""
    dip = cv2.morphologyEx(likelihood, cv2.MORPH_BLACKHAT, _BLOCK)
    return likelihood * ((dip < VALLEY_DEPTH) | (likelihood > REFLEX))


def part_kinds(likelihood: np.ndarray, artery_logit: np.ndarray) -> np.ndarray:
    """Zero the long seams where an artery and a vein run side by side, touching."""
    lit = likelihood > THRESHOLDS[2]

    def near(mask: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        return cv2.dilate((mask & lit).view(np.uint8), kernel).view(bool)

    seam = near(artery_logit > 0, _CROSS) & near(artery_logit < 0, _CROSS) & lit
    seam &= near(artery_logit > 1, _BLOCK) & near(artery_logit < -1, _BLOCK)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(seam.view(np.uint8))
    long = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) >= SEAM_LENGTH
    long[0] = False
    return likelihood * ~long.take(pieces.view(np.int32))


def union_skeleton(likelihood: np.ndarray, thresholds: Sequence[int] = THRESHOLDS) -> np.ndarray:
    """Unite the skeletons, then contract each bundle of near-parallel lines to one."""
    union = np.zeros(likelihood.shape, bool)
    for threshold in thresholds:
        union |= thin(likelihood > threshold)
    bundles = cv2.dilate(union.view(np.uint8), _CROSS).view(bool) & (likelihood > thresholds[0])
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~bundles).view(np.uint8), connectivity=4)
    pinhole = stats[:, cv2.CC_STAT_AREA] <= PINHOLE_AREA
    return thin(pinhole.take(holes.view(np.int32)) | bundles)
