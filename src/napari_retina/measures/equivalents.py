"""Central retinal artery and vein equivalents of a set of widths."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from napari_retina.graph.model import ARTERY, VEIN

BRANCHING = {ARTERY: 0.88, VEIN: 0.95}


def _fold(widths: ArrayLike, trunk: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Pair widest with narrowest along the last axis, carry an odd one, sort again and repeat."""
    left = np.asarray(widths, float)
    while (count := left.shape[-1]) > 1:
        left, half = np.sort(left), count // 2
        pairs = trunk(left[..., :half], left[..., ::-1][..., :half])
        left = np.concatenate([pairs, left[..., half : count - half]], axis=-1)
    return left[..., 0]


def knudtson(widths: ArrayLike, kind: str) -> np.ndarray:
    """Knudtson and others, 2003. In the widths' own unit."""
    return _fold(widths, lambda narrow, wide: BRANCHING[kind] * np.hypot(narrow, wide))


def parr_hubbard(widths_um: ArrayLike, kind: str) -> np.ndarray:
    """Hubbard and others, 1999. Its constant terms hold for micrometres only."""

    def trunk(narrow: np.ndarray, wide: np.ndarray) -> np.ndarray:
        if kind == VEIN:
            return np.sqrt(0.72 * narrow**2 + 0.91 * wide**2 + 450.05)
        return np.sqrt(
            np.maximum(0.87 * narrow**2 + 1.01 * wide**2 - 0.22 * narrow * wide - 10.76, 0)
        )

    return _fold(widths_um, trunk)
