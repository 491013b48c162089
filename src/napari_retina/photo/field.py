"""The field of view: the lit part of a photograph, inside the camera's border."""

from functools import reduce

import cv2
import numpy as np

THUMBNAIL = 512
"""Longest side, in pixels, at which the field is looked for."""
HALO = 35
"""The width, at that size, of the window in which a halo is compared with the field."""
OBLONG = 0.93
"""A round field, even one cut at top and bottom, fills less than this share of its box."""


def find_field(rgb: np.ndarray) -> np.ndarray:
    """Return the field's convex outline as (n, 2) rows and columns of the photograph.

    Burnt-in text is left out. A picture with no border is all field.
    """
    height, width = rgb.shape[:2]
    whole = picture_outline((height, width))
    if min(height, width) < 16:
        return whole
    step = max(1, min(max(height, width) // (2 * THUMBNAIL), min(height, width) // 16))
    small = np.ascontiguousarray(rgb[step // 2 :: step, step // 2 :: step])
    shrink = min(1.0, THUMBNAIL / max(small.shape[:2]))
    size = (max(8, round(small.shape[1] * shrink)), max(8, round(small.shape[0] * shrink)))
    small = cv2.resize(small, size, interpolation=cv2.INTER_AREA)

    if (hull := _hull(_unlike_border(small))) is None:
        return whole
    left, top, across, down = cv2.boundingRect(hull)
    if cv2.contourArea(hull) > OBLONG * across * down and min(across, down) > 32:
        # A scanned slide has a second, lighter border inside the scanner's black one.
        inner = _hull(_unlike_border(small[top + 4 : top + down - 4, left + 4 : left + across - 4]))
        if inner is not None and cv2.contourArea(inner) < OBLONG * cv2.contourArea(hull):
            hull = inner + np.array([left + 4, top + 4])
    if (tighter := _hull(_without_halo(small, hull))) is not None:
        hull = tighter
    return (hull[:, 0, ::-1] + 0.5) * (height / size[1], width / size[0]) - 0.5


def picture_outline(shape: tuple[int, ...]) -> np.ndarray:
    """Return the outline of a whole picture, as (4, 2) rows and columns."""
    bottom, right = shape[0] - 1.0, shape[1] - 1.0
    return np.array([[0.0, 0.0], [0.0, right], [bottom, right], [bottom, 0.0]])


def _hull(lit: np.ndarray) -> np.ndarray | None:
    """Return the largest lit region's OpenCV hull, or None if it is everything or nothing."""
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    lit = cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, kernel)
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours or lit.all():
        return None
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    return hull if cv2.contourArea(hull) >= 0.02 * lit.size else None


def _without_halo(rgb: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """Some cameras spill a dim halo past the field, whose own edge would be traced as a vessel."""
    within = cv2.fillConvexPoly(np.zeros(rgb.shape[:2], np.uint8), hull, (1,))
    brightness = cv2.medianBlur(_brightest(rgb), 3) * within
    # The erosion keeps a bright border's blurred edge from setting the standard.
    inner = cv2.erode(brightness, np.ones((5, 5), np.uint8))
    return brightness > cv2.dilate(inner, np.ones((HALO, HALO), np.uint8)) // 6


def _brightest(rgb: np.ndarray) -> np.ndarray:
    return reduce(np.maximum, np.unstack(rgb, axis=-1))


def _unlike_border(rgb: np.ndarray) -> np.ndarray:
    """Mark what differs from a black, grey or white border."""
    sides = rgb[:4], rgb[-4:], rgb[:, :4], rgb[:, -4:]
    rim = np.concatenate(sides, axis=None).reshape(-1, 3)
    if (rim.min(axis=1) > 235).mean() > 0.3:
        return rgb.min(axis=2) < 225
    brightness = cv2.medianBlur(_brightest(rgb), 3)
    split, _ = cv2.threshold(brightness, 0, 1, cv2.THRESH_OTSU)
    level = float(np.median(brightness[brightness >= split]))
    # Scanned film has a grey, noisy border, so the threshold follows the border's own level.
    border = float(np.percentile(rim.max(axis=1), 20))
    if border > min(50, 0.3 * level):
        return np.ones(brightness.shape, bool)
    return brightness > max(1.5 * border + 3, 0.08 * level)
