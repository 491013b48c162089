"""Direct every segment away from the disc."""

from itertools import count

import networkx as nx
import numpy as np

from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.photo.disc import Disc

ROOT_RADIUS = 0.7
"""Vessels that come within this many diameters of the disc's centre begin there."""
_SOURCE = "disc"


def cut_at_disc(graph: VesselGraph, disc: Disc | None) -> VesselGraph:
    """Cut in two each segment that runs in to the disc and out again: it is two vessels."""
    if disc is None:
        return graph
    ids = count(max(graph.by_id, default=0) + 1)
    junctions = count(graph.last_junction + 1)
    segments = []
    for segment in graph.segments:
        radii = disc.radii(segment.points)
        turn = int(radii.argmin())
        if radii[turn] > 1 or min(radii[0], radii[-1]) < max(radii[turn] + 0.15, ROOT_RADIUS):
            segments.append(segment)
            continue
        root = next(junctions)
        segments.append(segment.part(0, turn + 1, id=segment.id, start=segment.start, end=root))
        segments.append(segment.part(turn, len(radii), id=next(ids), start=root, end=segment.end))
    return graph.with_segments(segments)


def orient(graph: VesselGraph, disc: Disc | None) -> VesselGraph:
    """Trace each kind's cheapest paths from the disc by Dijkstra, and point segments along them.

    Thin and doubtful segments cost more, so blood is never led into a trunk through a twig. A
    tree that does not reach the disc starts at its nearest point; with no disc, at its widest.
    """
    if not graph.active:
        return graph
    ends = np.array([(segment.points[0], segment.points[-1]) for segment in graph.active])
    radii = disc.radii(ends.reshape(-1, 2)).reshape(-1, 2) if disc else None
    paths = nx.MultiGraph()
    for index, segment in enumerate(graph.active):
        nodes = _nodes(segment)
        cost = (segment.length + 1) / (max(segment.width, 1) ** 2 * segment.confidence)
        paths.add_edge(*nodes, weight=cost)
        for side, node in enumerate(nodes):
            far = 1 + 1 / max(segment.widths[-side], 0.1) if radii is None else radii[index, side]
            paths.add_edge(_SOURCE, node, weight=far * (1 if far < ROOT_RADIUS else 1e8))
    distance = nx.single_source_dijkstra_path_length(paths, _SOURCE)

    def outward(segment: Segment) -> Segment:
        start, end = _nodes(segment)
        backward = not segment.ignored and (distance[start], start) > (distance[end], end)
        return segment.reversed() if backward else segment

    return graph.with_segments(map(outward, graph.segments))


def _nodes(segment: Segment) -> tuple[tuple[int, str], tuple[int, str]]:
    return (segment.start, segment.kind), (segment.end, segment.kind)
