"""Widths that the width network reads from the photograph, along a graph's centrelines."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from napari_retina.graph.lines import normals
from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.graph.widths import bridged
from napari_retina.networks.sections import STEP, Track, cross_sections

SHARE = 0.5
"""The network's share in a width. The likelihood's edges, which err otherwise, give the rest."""
WIDEST = (16, 22)
"""Between these widths its share falls to nothing: it has learnt from no wider vessel."""
FLOOR = 2.1
"""What the network reads for a vessel of no width, as labels have a thinnest line. Taken out in
quadrature, it leaves its widths distributed as the edges' are on the training photographs."""

type Reader = Callable[[np.ndarray], np.ndarray]


def regauge(graph: VesselGraph, rgb: np.ndarray, field: np.ndarray, network: Reader) -> VesselGraph:
    """Return the graph with each width a weighted geometric mean of its own and the network's."""

    def blended(segment: Segment, read: np.ndarray) -> Segment:
        share = np.interp(segment.width, WIDEST, (SHARE, 0))
        read = np.sqrt(np.maximum(read**2 - FLOOR**2, 1))
        read = bridged(read, segment.clear | ~segment.clear.any())
        return replace(segment, widths=read**share * segment.widths ** (1 - share))

    lines = [segment.points for segment in graph.segments]
    return graph.with_segments(
        map(blended, graph.segments, read_widths(rgb, field, lines, network), strict=True)
    )


def read_widths(
    rgb: np.ndarray,
    field: np.ndarray,
    lines: Sequence[np.ndarray],
    network: Reader,
) -> list[np.ndarray]:
    """Return the width at each point of each of a photograph's centrelines."""
    if not lines:
        return []
    track = Track.of([len(line) for line in lines])
    across = np.concatenate([normals(line) for line in lines])
    image = cross_sections(rgb, field, np.concatenate(lines), across, track)
    widths = np.exp(network(image)[0, :, 0].astype(float)).repeat(STEP)
    return [
        widths[start : start + len(line)] for start, line in zip(track.starts, lines, strict=True)
    ]
