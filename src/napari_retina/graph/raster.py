"""Draw a graph back into label images."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from napari_retina.graph.model import ARTERY, LABELS, UNCERTAIN, VEIN, Segment, VesselGraph

MARGIN = 5
"""A vessel pixel this far outside every segment's stroke belongs to none."""
_SHIFT = 4


@dataclass(frozen=True, eq=False)
class Territory:
    """Which segment owns each pixel. It holds for any graph with the same segment geometry."""

    widest: np.ndarray
    """The id of the widest segment that covers the pixel, or else the nearest; -1 for none."""
    overlap: np.ndarray
    """Flat indices of the pixels that a second, narrower segment covers too."""
    narrowest: np.ndarray
    """That segment's id, for each of `overlap`."""
    lines: np.ndarray
    """The centrelines, uint8, so that a faint vessel that was traced is in the masks."""

    @classmethod
    def of(cls, graph: VesselGraph, shape: tuple[int, int]) -> "Territory":
        rising = sorted(graph.segments, key=lambda segment: segment.width)
        paths = [np.rint(s.points[:, ::-1] * 2**_SHIFT).astype(np.int32) for s in rising]
        paths = [np.vstack([path[:-1:3], path[-1:]]) for path in paths]
        widest, narrowest = (
            _strokes(rising, paths, shape),
            _strokes(rising[::-1], paths[::-1], shape),
        )
        overlap = np.flatnonzero(widest != narrowest)
        lines = np.zeros(shape, np.uint8)
        cv2.polylines(lines, paths, False, (255,), 1, cv2.LINE_AA, _SHIFT)
        if rising:
            distance, nearest = cv2.distanceTransformWithLabels(
                (widest < 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
            )
            owners = np.concatenate([[-1], widest[widest >= 0]]).astype(np.int32)
            widest = np.where(distance <= MARGIN, owners.take(nearest.view(np.int32)), np.int32(-1))
        return cls(widest, overlap, narrowest.ravel()[overlap], lines)

    def kinds(self, graph: VesselGraph) -> np.ndarray:
        """Return the label that each pixel has if it is vessel: uint8, 0 in ignored segments."""
        table = np.full(max(graph.by_id, default=0) + 2, LABELS[UNCERTAIN], np.uint8)
        for segment in graph.segments:
            table[segment.id] = 0 if segment.ignored else LABELS[segment.kind]
        kinds = table.take(self.widest)
        over, under = kinds.ravel()[self.overlap], table.take(self.narrowest)
        crossed = over * under == LABELS[ARTERY] * LABELS[VEIN]
        kinds.ravel()[self.overlap] = np.where(
            crossed, LABELS["crossing"], np.where(over, over, under)
        )
        return kinds


def _strokes(
    segments: Sequence[Segment], paths: list[np.ndarray], shape: tuple[int, int]
) -> np.ndarray:
    owner = np.full(shape, -1, np.int32)
    for segment, path in zip(segments, paths, strict=True):
        cv2.polylines(owner, [path], False, (segment.id,), max(1, int(segment.width)), shift=_SHIFT)
    return owner
