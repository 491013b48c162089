"""Polylines, (n, 2) rows and columns.

An eye has hundreds of short ones, so each step here is a few NumPy calls on complex numbers.
"""

from functools import cache

import numpy as np


def as_complex(points: np.ndarray) -> np.ndarray:
    """Return (n, 2) points as row + column·i."""
    return np.ascontiguousarray(points, float).view(complex)[:, 0]


def _as_points(line: np.ndarray) -> np.ndarray:
    return line.view(float).reshape(-1, 2)


def steps(points: np.ndarray) -> np.ndarray:
    """Return the distance from each point to the next."""
    line = as_complex(points)
    return abs(line[1:] - line[:-1])


def resample(points: np.ndarray) -> np.ndarray:
    """Space a polyline's points evenly, about a pixel apart."""
    along = np.zeros(len(points))
    steps(points).cumsum(out=along[1:])
    gaps = max(1, round(along[-1]))
    return _as_points(np.interp(np.arange(gaps + 1) / gaps * along[-1], along, as_complex(points)))


@cache
def bell(sigma: float, radius: int) -> np.ndarray:
    """Return a Gaussian kernel that sums to 1."""
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return kernel / kernel.sum()


def smooth(points: np.ndarray, sigma: float) -> np.ndarray:
    """Smooth a polyline without moving its ends."""
    line, margin = as_complex(points), min(int(3 * sigma) + 1, len(points) - 1)
    before, after = 2 * line[0] - line[margin:0:-1], 2 * line[-1] - line[-2 : -margin - 2 : -1]
    padded = np.concatenate([before, line, after])
    return _as_points(np.correlate(padded, bell(min(sigma, margin / 2), margin)))


def normals(points: np.ndarray) -> np.ndarray:
    """Return the unit vector across a smooth polyline at each point."""
    line = as_complex(points)
    padded = np.concatenate([line[:1], line, line[-1:]])
    along = padded[2:] - padded[:-2]
    return _as_points(along * -1j / np.maximum(abs(along), 1e-9))
