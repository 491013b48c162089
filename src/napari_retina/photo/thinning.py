"""Thin a mask of vessels, several times faster than scikit-image does."""

import cv2
import numpy as np

RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def _removable(side: int) -> np.ndarray:
    """Guo and Hall's (1989) test, for each of the 256 neighbourhoods."""
    x = [(np.arange(256) >> bit % 8 & 1).astype(bool) for bit in range(13)]
    runs = sum(~x[i] & (x[i + 1] | x[i + 2]) for i in (0, 2, 4, 6))
    pairs = np.min([sum(x[i] | x[i + 1] for i in range(first, 8, 2)) for first in (0, 1)], axis=0)
    facing = (x[side + 1] | x[side + 2] | ~x[side + 7]) & x[side]
    return (runs == 1) & (pairs >= 2) & (pairs <= 3) & ~facing


_REMOVABLE = (_removable(0), _removable(4))
_BITS = np.zeros((3, 3), np.float32)
_BITS[tuple(np.transpose(RING) + 1)] = 2 ** np.arange(8)


def thin(mask: np.ndarray) -> np.ndarray:
    """Thin a mask to lines one pixel wide.

    Each pixel's neighbourhood is a byte, which changes only when a neighbour goes.
    """
    padded = cv2.copyMakeBorder(mask.astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    flat, offsets = padded.ravel(), [row * padded.shape[1] + column for row, column in RING]
    codes: np.ndarray = cv2.filter2D(padded, -1, _BITS).ravel()
    lit = np.flatnonzero(flat.view(bool))
    while True:
        before = len(lit)
        for removable in _REMOVABLE:
            going = removable.take(codes.take(lit))
            gone, lit = lit.compress(going), lit.compress(~going)
            flat[gone] = 0
            for bit, offset in enumerate(offsets):
                codes[gone - offset] -= np.uint8(1 << bit)
        if len(lit) == before:
            return padded[1:-1, 1:-1].view(bool)
