"""Direct every segment away from the disc."""

from itertools import count

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from napari_retina.graph.model import VesselGraph
from napari_retina.photo.disc import Disc

ROOT_RADIUS = 0.7
"""Vessels that come within this many diameters of the disc's centre begin there."""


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
    active = graph.active
    names: dict[tuple[int, str], int] = {}
    nodes = np.array(
        [[names.setdefault((j, s.kind), len(names)) for j in (s.start, s.end)] for s in active]
    )
    if disc is None:
        far = 1 + 1 / np.maximum([(s.widths[0], s.widths[-1]) for s in active], 0.1).ravel()
    else:
        far = disc.radii(np.array([s.points[end] for s in active for end in (0, -1)]))
    source = len(names)
    costs = [(s.length + 1) / (max(s.width, 1) ** 2 * s.confidence) for s in active]
    costs += (1e-9 + far * np.where(far < ROOT_RADIUS, 1, 1e8)).tolist()
    links = np.vstack([nodes, np.column_stack([np.full(nodes.size, source), nodes.ravel()])])
    # A sparse array would add up parallel links, so keep the cheapest of each.
    order = np.argsort(costs, kind="stable")
    kept = order[np.unique(links[order] @ (source + 1, 1), return_index=True)[1]]
    paths = sparse.csr_array((np.take(costs, kept), tuple(links[kept].T)), (source + 1,) * 2)
    distance = csgraph.dijkstra(paths, directed=False, indices=source)
    # Ranking breaks ties, so that no ring of segments can feed itself.
    rank = distance.argsort(kind="stable").argsort()[nodes]
    backward = {s for s, turned in zip(active, rank[:, 0] > rank[:, 1], strict=True) if turned}
    return graph.with_segments(s.reversed() if s in backward else s for s in graph.segments)
