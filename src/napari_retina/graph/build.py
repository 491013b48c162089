"""From likelihood maps to a labelled, directed graph."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from napari_retina.graph import labels, skeleton, widths
from napari_retina.graph.direction import cut_at_disc, orient
from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.graph.strands import Strands
from napari_retina.graph.topology import Mender, junction_reach
from napari_retina.photo.disc import Disc


def trace(
    likelihood: np.ndarray,
    artery_logit: np.ndarray,
    thresholds: Sequence[int] = skeleton.THRESHOLDS,
) -> VesselGraph:
    """Return the measured segments of a uint8 likelihood, with no kinds or direction yet."""
    likelihood = skeleton.part_valleys(likelihood)
    parted = skeleton.part_kinds(likelihood, artery_logit)
    strands = Strands(skeleton.union_skeleton(parted, thresholds))
    mender = Mender(strands, parted, artery_logit)
    crossings = mender.mend()

    crowded = np.zeros(likelihood.shape, np.uint8)
    for junction, around in strands.at.items():
        if len(around) > 2:
            arms = [mender.arm(strand, junction) for strand in around]
            centre = (int(arms[0].root.imag), int(arms[0].root.real))
            cv2.circle(
                crowded, centre, round(junction_reach([arm.width for arm in arms])), (1,), -1
            )
    for crossing in crossings:
        line = np.repeat(crossing.pixels[:, ::-1], 2, axis=0).astype(np.int32)
        cv2.polylines(crowded, [line], False, (1,), round(2 * crossing.reach))

    kept = strands.all()
    measured = widths.measure(
        [s.pixels for s in kept], likelihood, artery_logit, crowded.view(bool)
    )
    segments = tuple(
        Segment(index, strand.start, strand.end, *shape)
        for index, (strand, shape) in enumerate(zip(kept, measured, strict=True))
    )
    places = np.array([c.pixels[len(c.pixels) // 2] for c in crossings], float).reshape(-1, 2)
    return VesselGraph(_lend_widths(segments), places)


def _lend_widths(segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
    """Keep a segment that lies wholly in a junction's blob no wider than what it links."""
    widest: dict[int, float] = {}
    for segment in sorted(segments, key=lambda segment: segment.width):
        if segment.clear.any():
            widest[segment.start] = widest[segment.end] = segment.width

    def lent(segment: Segment) -> Segment:
        limits = [widest[end] for end in (segment.start, segment.end) if end in widest]
        if segment.clear.any() or not limits:
            return segment
        return replace(segment, widths=np.minimum(segment.widths, min(limits)))

    return tuple(map(lent, segments))


def build(
    likelihood: np.ndarray, artery_logit: np.ndarray, disc: Disc | None, doubt: bool = True
) -> VesselGraph:
    """With `doubt`, as for a network's maps, kinds are propagated."""
    graph = labels.weigh(cut_at_disc(trace(likelihood, artery_logit), disc), artery_logit)
    return orient(labels.label(graph, disc, propagate=doubt), disc)
