"""Centre rough paths between their vessel's edges, and measure widths to a fraction of a pixel."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

REACH = 20
"""How far to each side an edge is looked for, in pixels."""
_OFFSETS = np.arange(-REACH, REACH + 1, dtype=np.float32)


def resample(points: np.ndarray) -> np.ndarray:
    """Space a polyline's points evenly, about a pixel apart."""
    along = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    even = np.linspace(0, along[-1], max(2, round(along[-1]) + 1))
    return np.column_stack(
        [np.interp(even, along, points[:, 0]), np.interp(even, along, points[:, 1])]
    )


def smooth(points: np.ndarray, sigma: float) -> np.ndarray:
    """Smooth a polyline without moving its ends."""
    margin = min(int(3 * sigma) + 1, len(points) - 1)
    before, after = (
        2 * points[0] - points[margin:0:-1],
        2 * points[-1] - points[-2 : -margin - 2 : -1],
    )
    padded = np.concatenate([before, points, after])
    return gaussian_filter1d(padded, min(sigma, margin / 2), axis=0, radius=margin)[margin:-margin]


def normals(points: np.ndarray) -> np.ndarray:
    """Return the unit vector across a smooth polyline at each point."""
    along = np.gradient(points, axis=0)
    return along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]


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


def measure(
    paths: Sequence[np.ndarray],
    likelihood: np.ndarray,
    artery_logit: np.ndarray,
    crowded: np.ndarray | None = None,
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Return each path's centred points, their widths, and which of them are clear.

    An edge is where the likelihood across the vessel falls to half its peak, or where the other
    kind of vessel begins. `crowded` masks the junctions, where neither edge can be trusted.
    """
    if not paths:
        return []
    paths = [resample(smooth(resample(path.astype(float)), 2.5)) for path in paths]
    across = [normals(path) for path in paths]
    points, normal = np.concatenate(paths), np.concatenate(across)
    rows, columns = (
        points[:, axis, None].astype(np.float32)
        + normal[:, axis, None].astype(np.float32) * _OFFSETS
        for axis in (0, 1)
    )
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


def _settle(
    path: np.ndarray, across: np.ndarray, left: np.ndarray, right: np.ndarray, clear: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Drop the profiles that ran into something else, and interpolate over them."""
    widths, steps = (left + right).astype(float), np.arange(len(path))
    if clear.sum() < 3:
        seen = np.sort(widths[np.isfinite(widths)])
        return path, np.full(len(path), seen[len(seen) // 4] if len(seen) else 1.0), clear & False
    usual = np.sort(widths[clear])[clear.sum() // 2]
    clear = clear & (widths < 1.5 * usual + 1.5)
    shift = np.interp(steps, steps[clear], ((right - left) / 2)[clear])
    shift *= np.minimum(1, np.minimum(steps, steps[::-1]) / 4)
    widths = gaussian_filter1d(np.interp(steps, steps[clear], widths[clear]), 1.5, mode="nearest")
    return smooth(path + shift[:, None] * across, 1.5), widths, clear
