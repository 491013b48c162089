"""Centre rough paths between their vessel's edges, and measure widths to a fraction of a pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import median_filter

from napari_retina.graph.lines import bell, normals, resample, smooth

REACH = 20
"""How far to each side an edge is looked for, in pixels."""
STRETCH = 81
"""How many cross-sections say what a vessel's usual width is at one place."""
_OFFSETS = np.arange(-REACH, REACH + 1, dtype=np.float32)


class Shape(NamedTuple):
    """A measured vessel, as `Segment` holds it."""

    points: np.ndarray
    widths: np.ndarray
    clear: np.ndarray


def sample(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Interpolate an image at (n, m) places."""
    block = 30_000  # OpenCV takes at most 32,767 rows.
    rows, columns = rows.astype(np.float32, copy=False), columns.astype(np.float32, copy=False)
    return np.concatenate(
        [
            cv2.remap(image, columns[i : i + block], rows[i : i + block], cv2.INTER_LINEAR)
            for i in range(0, len(rows), block)
        ]
    )


def sections(points: np.ndarray, across: np.ndarray) -> list[np.ndarray]:
    """Return the rows and the columns of a cross-section through each point, a pixel apart."""
    points, across = points.astype(np.float32), across.astype(np.float32)
    return [points[:, axis, None] + across[:, axis, None] * _OFFSETS for axis in (0, 1)]


def measure(
    paths: Sequence[np.ndarray],
    likelihood: np.ndarray,
    artery_logit: np.ndarray,
    crowded: np.ndarray | None = None,
) -> list[Shape]:
    """Return each path's centred points, their widths, and which of them are clear.

    An edge is where the likelihood across the vessel falls to half its peak, or where the other
    kind of vessel begins. `crowded` masks the junctions, where neither edge can be trusted.
    """
    if not paths:
        return []
    paths = [resample(smooth(resample(path), 2.5)) for path in paths]
    across = [normals(path) for path in paths]
    rows, columns = sections(np.concatenate(paths), np.concatenate(across))
    profile = sample(likelihood.astype(np.float32), rows, columns)
    logit = sample(artery_logit, rows, columns)
    profile[logit * np.clip(logit[:, REACH, None], -1, 1) < -0.7] = 0
    peak = profile[:, REACH - 1 : REACH + 2].max(axis=1)
    # A faint vessel's profile is doubt about where it lies, so its own half height overstates it.
    level = np.maximum(peak / 2, np.minimum(127.5, 0.75 * peak))
    right, left = _edge(profile[:, REACH:], level), _edge(profile[:, REACH::-1], level)
    found = np.isfinite(left + right) & (peak > 30)
    if crowded is not None:
        found &= (
            sample(crowded.view(np.uint8), rows[:, REACH, None], columns[:, REACH, None])[:, 0] == 0
        )
    cuts = np.cumsum([len(path) for path in paths])[:-1]
    parts = (np.split(values, cuts) for values in (left, right, found))
    return [_settle(*one) for one in zip(paths, across, *parts, strict=True)]


def _edge(profile: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Return how far out each profile first falls below its level; NaN if it never does."""
    below = profile < level[:, None]
    first, each = below.argmax(axis=1), np.arange(len(profile))
    inner, outer = profile[each, first - 1], profile[each, first]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(first > 0, first - (level - outer) / (inner - outer), np.nan)


def _running_median(widths: np.ndarray) -> np.ndarray:
    """Where a fork was missed, one segment holds both a trunk and a long thin branch."""
    if len(widths) <= STRETCH:
        return np.sort(widths)[len(widths) // 2]
    return median_filter(widths, STRETCH, mode="mirror")


def _settle(
    path: np.ndarray, across: np.ndarray, left: np.ndarray, right: np.ndarray, clear: np.ndarray
) -> Shape:
    """Drop the profiles that ran into something else, and interpolate over them."""
    widths, steps = (left + right).astype(float), np.arange(len(path))
    if clear.sum() < 3:
        seen = np.sort(widths[np.isfinite(widths)])
        width = seen[len(seen) // 4] if len(seen) else 1.0
        return Shape(path, np.full(len(path), width), clear & False)
    usual = np.zeros(len(path))
    usual[clear] = _running_median(widths[clear])
    clear = clear & (widths < 1.5 * usual + 1.5)
    # A free end is rounded, and so narrower than its vessel.
    if (inner := clear & (np.minimum(steps, steps[::-1]) > usual / 2 + 1)).sum() >= 3:
        clear = inner
    shift = np.interp(steps, steps[clear], ((right - left) / 2)[clear])
    shift *= np.minimum(1, np.minimum(steps, steps[::-1]) / 4)
    return Shape(smooth(path + shift[:, None] * across, 1.5), bridged(widths, clear), clear)


def bridged(widths: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """Interpolate a vessel's widths between its clear ones, and smooth them."""
    padded = np.interp(np.arange(-9, len(widths) + 9), np.flatnonzero(clear), widths[clear])
    return np.correlate(padded, bell(3, 9))
