"""Name a vessel by where it lies in the photograph, so that any analysis of it can find it."""

from typing import Any

import numpy as np

from napari_retina.graph import matching
from napari_retina.graph.lines import resample
from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.photo.frame import Frame

SPACING = 3
"""Every so many points of a centreline are kept."""

type Anchor = dict[str, Any]


def to_xy(points: np.ndarray, frame: Frame) -> list[list[float]]:
    kept = np.vstack([points[:-1:SPACING], points[-1:]])
    return frame.to_photo(kept)[:, ::-1].round(2).tolist()


def from_xy(line: list[list[float]], frame: Frame) -> np.ndarray:
    return resample(frame.to_frame(np.array(line)[:, ::-1]))


def anchor(segment: Segment, frame: Frame) -> Anchor:
    return {
        "segment": segment.id,
        "line": to_xy(segment.points, frame),
        "width_px": round(segment.width / frame.scale, 2),
    }


def find(anchor: Anchor, graph: VesselGraph, frame: Frame) -> list[matching.Run]:
    """Return the stretches that are an anchor's vessel. The id counts only if the line agrees."""
    hinted = graph.by_id.get(anchor["segment"])
    if hinted and to_xy(hinted.points, frame) == anchor["line"]:
        return [(hinted.id, 0, len(hinted.points))]
    line = from_xy(anchor["line"], frame)
    return matching.same_vessel(graph, line, anchor["width_px"] * frame.scale)
