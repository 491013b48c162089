"""Find photographs that are one exposure: copies, also when recompressed or resized."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

SIDE = 32
"""A signature has a bit for each cell of a square grid this wide."""
ALIKE = 0.15
"""The share of bits in which copies may differ. Different photographs differ in a third or more."""
_FLAT = 0.02
_CROWD = 64
"""How many neighbours in a band's order each signature is compared with."""


def signature(rgb: np.ndarray) -> str:
    """Return which cells of a working frame's middle are brighter than their surroundings.

    The cells are about as fine as the large vessels, so the next exposure of the same eye, a
    little shifted, differs. A picture with nothing in it gives "".
    """
    height, width = rgb.shape[:2]
    middle = rgb[height // 6 : height - height // 6, width // 6 : width - width // 6, 1]
    small = cv2.resize(middle.astype(np.float32), (2 * SIDE,) * 2, interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(small, (0, 0), 1.2) - cv2.GaussianBlur(small, (0, 0), 3)
    detail = detail[::2, ::2]
    if np.median(abs(detail)) < _FLAT:
        return ""
    return np.packbits(detail > np.median(detail)).tobytes().hex()


def originals(hashes: Sequence[str], signatures: Sequence[str], sizes: Sequence[int]) -> np.ndarray:
    """Return, for each photograph, the index of its original: the first of its largest copies.

    An empty hash or signature matches nothing.
    """
    first: dict[str, int] = {}
    links = [
        (first.setdefault(key, index), index)
        for keys in (hashes, signatures)
        for index, key in enumerate(keys)
        if key
    ]
    distinct = np.array([i for i, key in enumerate(signatures) if key and first[key] == i], int)
    bits = np.frombuffer(bytes.fromhex("".join(signatures[i] for i in distinct)), np.uint64)
    close = [distinct[pairs] for pairs in _close(bits.reshape(-1, SIDE**2 // 64))]
    pairs = np.concatenate([np.array(links, int).reshape(-1, 2), *close])
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(hashes),) * 2)
    group = connected_components(graph, directed=False)[1]
    order = np.argsort(-np.array(sizes, int), kind="stable")
    return order[np.unique(group[order], return_index=True)[1]][group]


def _close(bits: np.ndarray) -> Iterator[np.ndarray]:
    """Yield (n, 2) rows that differ little. Only those that agree in some 16 bits are compared."""
    for band in bits.view(np.uint16).T:
        order = np.argsort(band, kind="stable")
        for step in range(1, _CROWD):
            same = np.flatnonzero(band[order[step:]] == band[order[:-step]])
            if not len(same):
                break
            pairs = np.column_stack([order[same], order[same + step]])
            differing = np.bitwise_count(bits[pairs[:, 0]] ^ bits[pairs[:, 1]]).sum(axis=1)
            yield pairs[differing <= ALIKE * SIDE**2]
