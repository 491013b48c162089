"""Full-size masks, made on demand from the working frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from napari_retina.graph.model import LABELS, UNCERTAIN, VesselGraph
from napari_retina.graph.raster import Territory
from napari_retina.photo.frame import Frame


def mask_threshold(scale: float) -> float:
    """Return the likelihood above which a photograph's pixel is vessel.

    A mask takes in the pixels that a vessel only partly covers, and in a small photograph those
    reach further from the vessel's edge.
    """
    return float(np.interp(np.log2(scale), (-1.5, 0, 1), (135, 130, 82)))


@dataclass(frozen=True, eq=False)
class Canvas:
    """The costly part of the masks. Results that differ only in their labels share one."""

    frame: Frame
    likelihood: np.ndarray
    geometry: VesselGraph
    given: np.ndarray | None

    def fits(self, graph: VesselGraph, likelihood: np.ndarray) -> bool:
        def outline(graph: VesselGraph) -> list[tuple[int, int, float]]:
            return [(segment.id, len(segment.points), segment.width) for segment in graph.segments]

        return likelihood is self.likelihood and outline(graph) == outline(self.geometry)

    @cached_property
    def territory(self) -> Territory:
        return Territory.of(self.geometry, self.frame.shape)

    @cached_property
    def _lit(self) -> np.ndarray:
        if self.given is not None:
            # Only where a centreline crosses a gap, so that the user's mask is otherwise as given.
            gaps = ((self.territory.lines > 127) & (self.likelihood == 0)).view(np.uint8)
            added = self.territory.lines * cv2.dilate(gaps, np.ones((7, 7), np.uint8))
            return (self.given > 0) | (self.frame.put(added) > 50)
        traced = np.maximum(self.likelihood, cv2.convertScaleAbs(self.territory.lines, alpha=0.8))
        return self.frame.put(traced) > mask_threshold(self.frame.scale)

    def labels(self, graph: VesselGraph) -> np.ndarray:
        """Return a new full-size artery/vein label image for a graph that `fits`."""
        labels = self.frame.put(self.territory.kinds(graph), cv2.INTER_NEAREST_EXACT)
        labels *= self._lit
        return labels


def maps_of_labels(labels: np.ndarray, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Return the vessel likelihood and artery log-odds that say what a label image says."""
    artery, vein = (
        frame.take_mask(labels == LABELS[kind]).astype(np.float32) for kind in ("artery", "vein")
    )
    other = frame.take_mask((labels == LABELS["crossing"]) | (labels == LABELS[UNCERTAIN]))
    return frame.take_mask(labels > 0), 7.9 * (artery - vein) / np.maximum(artery + vein + other, 1)
