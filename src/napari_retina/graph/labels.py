"""Decide each segment's kind from the network's evidence and from its neighbours."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from napari_retina.graph.model import ARTERY, UNCERTAIN, VEIN, Segment, VesselGraph, turn
from napari_retina.photo.disc import Disc

SURE = 0.7
"""Below this confidence a segment is "uncertain"."""
CHANGE = 45.0
"""The summed log-odds that both sides need for a segment to be cut where its kind changes."""
THROUGH, BRANCH, ACROSS = 3.0, 2.0, -1.5
"""Log-odds that two segments share a kind: end to end, at a side branch, at a crossing."""
EVIDENCE_LENGTH = 50.0
"""The network errs alike along about this many pixels."""


def logits_along(segment: Segment, artery_logit: np.ndarray) -> np.ndarray:
    """Return the log-odds at each point, damped where another vessel may be lending its own."""
    rows, columns = (
        np.clip(np.rint(segment.points), 0, np.array(artery_logit.shape) - 1).astype(int).T
    )
    return np.clip(artery_logit[rows, columns], -6, 6) * np.where(segment.clear, 1.0, 0.25)


def evidence(logits: np.ndarray) -> float:
    return float(logits.sum() / math.sqrt(EVIDENCE_LENGTH * (len(logits) + 8)))


def weigh(graph: VesselGraph, artery_logit: np.ndarray) -> VesselGraph:
    """Give each segment its evidence, cutting those that join an artery to a vein."""
    junction = graph.last_junction + 1
    pending = list(graph.segments[::-1])
    done: list[Segment] = []
    while pending:
        segment = pending.pop()
        logits = logits_along(segment, artery_logit)
        before = logits.cumsum()
        after = before[-1] - before
        contrast = np.minimum(abs(before), abs(after)) * (before * after < 0)
        if contrast[cut := int(contrast.argmax())] < CHANGE:
            done.append(replace(segment, id=len(done), evidence=evidence(logits)))
            continue
        pending.append(segment.part(cut, len(logits), id=0, start=junction, end=segment.end))
        pending.append(segment.part(0, cut + 1, id=0, start=segment.start, end=junction))
        junction += 1
    return graph.with_segments(done)


def label(graph: VesselGraph, disc: Disc | None, propagate: bool = True) -> VesselGraph:
    """Set every kind, by belief propagation along trees and across crossings."""
    belief = own = np.array([segment.evidence for segment in graph.segments])
    if propagate and (ties := [*_fork_ties(graph, disc), *_crossing_ties(graph)]):
        position = {segment.id: index for index, segment in enumerate(graph.segments)}
        pairs = np.array([(position[a.id], position[b.id]) for a, b, _ in ties]).T
        strength = np.tanh(np.array([tie for *_, tie in ties]) / 2)
        messages = np.zeros(pairs.shape)
        for _ in range(25):
            said = np.tanh((belief[pairs] - messages) / 2)[::-1]
            messages = 0.3 * messages + 1.4 * np.arctanh(strength * said)
            belief = own + np.bincount(pairs.ravel(), messages.ravel(), len(own))
    chances = np.clip(expit(belief), 1e-4, 1 - 1e-4).tolist()
    return graph.with_segments(
        replace(segment, artery_chance=chance, kind=_kind(chance))
        for segment, chance in zip(graph.segments, chances, strict=True)
    )


def _kind(artery_chance: float) -> str:
    return ARTERY if artery_chance >= SURE else VEIN if artery_chance <= 1 - SURE else UNCERTAIN


def _fork_ties(graph: VesselGraph, disc: Disc | None) -> Iterator[tuple[Segment, Segment, float]]:
    """Tie the two arms that best continue each other, then the others to the wider of them."""
    arms = defaultdict(list)
    for segment in graph.segments:
        if segment.start != segment.end:
            arms[segment.start].append((segment, segment.headings[0], segment.points[0]))
            arms[segment.end].append((segment, segment.headings[1], segment.points[-1]))

    def mismatch(pair: tuple[tuple[Segment, complex, np.ndarray], ...]) -> float:
        (a, into, _), (b, onward, _) = pair
        return turn(-into, onward) / 60 + abs(math.log((a.width + 1) / (b.width + 1)))

    for around in arms.values():
        if len(around) < 2:
            continue
        # On the disc, arteries and veins touch everywhere.
        trust = 0.3 if disc and disc.radii(around[0][2]) < 0.6 else 1.0 if len(around) < 4 else 0.6
        best = min(combinations(around, 2), key=mismatch)
        narrow, wide = sorted((best[0][0], best[1][0]), key=lambda segment: segment.width)
        yield narrow, wide, trust * THROUGH * math.exp(-0.5 * mismatch(best))
        for segment, *_ in around:
            if segment is not narrow and segment is not wide:
                yield segment, wide, trust * BRANCH


def crossing_pairs(graph: VesselGraph) -> list[tuple[np.ndarray, Segment, Segment]]:
    """Return each crossing with the two segments that pass through it."""
    if not len(graph.crossings) or not graph.active:
        return []
    owner = np.repeat(np.arange(len(graph.active)), [len(s.points) for s in graph.active])
    points = np.concatenate([segment.points for segment in graph.active])
    tree, found = KDTree(points, balanced_tree=False, compact_nodes=False), []
    for place, near in zip(graph.crossings, tree.query_ball_point(graph.crossings, 6), strict=True):
        order = np.argsort(np.hypot(*(points[near] - place).T))
        through = list(dict.fromkeys(owner[near][order].tolist()))
        if len(through) >= 2:
            found.append((place, graph.active[through[0]], graph.active[through[1]]))
    return found


def _crossing_ties(graph: VesselGraph) -> Iterator[tuple[Segment, Segment, float]]:
    """Arteries do not cross arteries, nor veins veins."""
    for a, b in dict.fromkeys(
        (a, b) if a.id < b.id else (b, a) for _, a, b in crossing_pairs(graph)
    ):
        yield a, b, ACROSS
