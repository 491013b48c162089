"""Take the bulges out of vessels around the disc, where they would decide the AVR.

A vessel narrows as it leaves the disc. Where its outline widens instead, the network has merged it
with a neighbour or a lesion.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.photo.disc import Disc

INWARD, CHECKED, OUTWARD = (0.6, 1.05), (1.0, 1.5), (1.5, 2.1)
"""Stretches of a vessel, in disc diameters from the disc's centre."""
MOST_WIDENING = 1.1
FEWEST_PROFILES = 12
_LONGEST_CHAIN = 8


def without_bulges(graph: VesselGraph, disc: Disc | None) -> VesselGraph:
    """Narrow each directed segment that is wider in `CHECKED` than its vessel is on each side."""
    if disc is None:
        return graph

    def within(segment: Segment, span: tuple[float, float]) -> np.ndarray:
        radii = disc.radii(segment.points)
        return (radii > span[0]) & (radii < span[1])

    def usual(segment: Segment, links: Mapping[int, Segment], span: tuple[float, float]) -> float:
        """Return the width of a segment's vessel in a stretch; 0 if it is hardly seen there."""
        chain = [segment]
        while len(chain) < _LONGEST_CHAIN and chain[-1].id in links:
            chain.append(links[chain[-1].id])
        widths = np.concatenate([s.widths[s.clear & within(s, span)] for s in chain])
        return float(np.median(widths)) if len(widths) >= FEWEST_PROFILES else 0.0

    def tapered(segment: Segment) -> Segment:
        checked = within(segment, CHECKED)
        if not (checked.any() and (inward := usual(segment, graph.parent, INWARD))):
            return segment
        # It is no narrower than it is further out, should the inward stretch be the wrong one.
        most = max(MOST_WIDENING * inward, usual(segment, onward, OUTWARD))
        if np.median(segment.widths[checked]) <= most:
            return segment
        return replace(segment, widths=np.minimum(segment.widths, np.where(checked, most, np.inf)))

    onward = {id: children[0] for id, children in graph.children.items() if children}
    return graph.with_segments(map(tapered, graph.segments))
