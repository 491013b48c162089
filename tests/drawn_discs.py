"""Drawn optic discs, whose edges and vessels are known."""

import cv2
import numpy as np
from scipy.special import ndtr

from napari_retina.networks.landmarks import Landmarks
from napari_retina.papilledema.features import Marks
from napari_retina.papilledema.region import DIAMETER, SIZE, Region

RETINA, DISC = np.array([150.0, 80, 40]), np.array([240.0, 190, 120])
ANGLES = (62, 118, 242, 298)


def draw_disc(
    size=SIZE, centre=None, diameter=DIAMETER, blur=(1, 1), aspect=1.0, angles=ANGLES, hidden=None
):
    """`blur` is the edge's sigma on the left and right; vessels vanish between `hidden` radii."""
    centre = np.full(2, (size - 1) / 2) if centre is None else np.asarray(centre)
    down, right = np.mgrid[:size, :size] - centre[:, None, None]
    radius = np.hypot(down / aspect, right)
    share = ndtr((diameter / 2 - radius) / np.interp(right, [-5, 5], blur))
    rgb = RETINA + share[..., None] * (DISC - RETINA)
    for angle in np.radians(angles):
        along = down * np.sin(angle) + right * np.cos(angle)
        across = down * np.cos(angle) - right * np.sin(angle)
        vessel = ndtr((0.035 * diameter - np.abs(across)) / 0.7) * ndtr(along / 2 - 0.1 * diameter)
        if hidden:
            vessel *= (radius < hidden[0] * diameter) | (radius > hidden[1] * diameter)
        rgb *= 1 - vessel[..., None] * [0.15, 0.4, 0.3]
    return np.rint(rgb).astype(np.uint8)


def marks_of(rgb, seen=None):
    return Marks.of(Region(rgb, np.ones(rgb.shape[:2], bool) if seen is None else seen))


def grey_of(colour):
    return float(cv2.cvtColor(np.float32([[colour]]), cv2.COLOR_RGB2GRAY)[0, 0])


def landmarks_of(shape, disc=None, temporal=None):
    nothing = np.zeros(shape, np.uint8)
    return Landmarks(1.0, disc.draw(shape) if disc else nothing, nothing, None, temporal)
