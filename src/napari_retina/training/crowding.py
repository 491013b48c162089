"""Lay copies of a photograph's vessels alongside its others.

Two vessels that touch pass for one wide one, which spoils an AVR, and labelled sets hold few.
"""

import cv2
import numpy as np
from numpy.random import Generator

from napari_retina.graph.lines import as_complex
from napari_retina.photo.thinning import thin
from napari_retina.training.augment import cut

PIECES = 16
REACH = 80
"""How far a copy runs each way, in pixels of the frame."""
GAP = (-2.0, 2.5)
"""The least and most space between the two vessels' edges. Below 0 they overlap."""
THINNEST = 3.5


class _Tree:
    """One kind's centreline points, as x + iy, and their widths."""

    def __init__(self, mask: np.ndarray) -> None:
        solid = mask > 127
        line = thin(solid)
        self.points = as_complex(np.argwhere(line)[:, ::-1])
        self.widths = 2 * cv2.distanceTransform(solid.view(np.uint8), cv2.DIST_L2, 5)[line] - 0.5
        self.chance = np.minimum(self.widths, 9.0) ** 3 * (self.widths >= THINNEST)

    def distances(self, place: complex) -> np.ndarray:
        return abs(self.points - place)

    def pick(self, favour: np.ndarray, rng: Generator) -> tuple[complex, complex, float]:
        """Return a place, the vessel's direction there either way, and its width."""
        chance = self.chance * (favour + 1e-6)
        place = rng.choice(self.points, p=chance / chance.sum())
        near = self.distances(place) < 16
        offsets = self.points[near] - self.points[near].mean()
        heading = np.exp(0.5j * np.angle(offsets**2 @ self.widths[near] ** 2))
        return place, heading * rng.choice([-1, 1]), float(np.median(self.widths[near]))


def crowd(
    rgb: np.ndarray, masks: np.ndarray, disc: np.ndarray, rng: Generator, alike: float = 0.15
) -> tuple[np.ndarray, np.ndarray]:
    """Return a photograph and its (h, w, 2) uint8 artery and vein masks, with copies laid in.

    `alike` is the chance that a copy lies beside its own kind. None comes from the `disc` or lies
    on it, where vessels are tangled already.
    """
    trees = [_Tree(masks[..., kind]) for kind in range(2)]
    if not all(tree.chance.any() for tree in trees):
        return rgb, masks
    bare = (cv2.dilate(masks.max(axis=2), np.ones((5, 5), np.uint8)) == 0) & (rgb[..., 0] > 8)
    weight = np.dstack([bare] * 3).astype(np.float32)
    image = rgb + np.float32(1)
    shade = image * (cv2.blur(weight, (33, 33)) + 1e-3) / (cv2.blur(image * weight, (33, 33)) + 0.1)
    shade = np.log(np.clip(shade, 0.3, 1.15))

    size = 2 * REACH + 1
    fade = np.clip((REACH - np.hypot(*np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1])) / 8, 0, 1)
    border = ((REACH, REACH), (REACH, REACH), (0, 0))
    image, crowded = np.pad(image, border), np.pad(masks, border)
    taken = [complex(*disc[::-1])]
    for guest in rng.integers(2, size=PIECES):
        host = guest if rng.random() < alike else 1 - guest
        free = np.min([trees[host].distances(place) for place in taken], axis=0) > 1.4 * REACH
        there, along, wide = trees[host].pick(free, rng)
        taken.append(there)
        # A copy from nearby was taken in a similar light.
        nearby = np.exp(-trees[guest].distances(there) / 120)
        off_disc = trees[guest].distances(taken[0]) > 1.4 * REACH
        here, onward, own = trees[guest].pick(nearby * off_disc, rng)
        turn = onward / along * np.exp(1j * rng.normal(0, 0.06))
        aside = 1j * along * ((wide + own) / 2 + rng.uniform(*GAP))
        origin = here - turn * (REACH * (1 + 1j) + aside)
        view = np.array([[turn.real, -turn.imag, origin.real], [turn.imag, turn.real, origin.imag]])
        piece = cut(masks[..., guest, None], view, size, cv2.INTER_CUBIC)[..., 0]
        darkness = cut(shade, view, size, cv2.INTER_CUBIC)
        _, parts = cv2.connectedComponents((piece * fade > 60).view(np.uint8))
        if not (part := parts[REACH + round(aside.imag), REACH + round(aside.real)]):
            continue
        own_part = (parts == part).view(np.uint8)
        cover = cv2.blur(cv2.dilate(own_part, np.ones((5, 5), np.uint8)) * fade, (3, 3))
        left, top = int(there.real), int(there.imag)
        window = np.s_[top : top + size, left : left + size]
        # One vessel hides most of another, so an overlap is little darker than either.
        hidden = 0.7 * crowded[window].max(axis=2) / 255
        image[window] *= np.exp(darkness * (cover * (1 - hidden))[..., None])
        mask = crowded[window][..., guest]
        mask[:] = np.minimum(mask + piece * cover, 255)
    inner = np.s_[REACH:-REACH, REACH:-REACH]
    return np.clip(image[inner] - 1, 0, 255).astype(np.uint8), crowded[inner]
