"""The vessel graph. Everything is in the working frame, and points are (row, column)."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from napari_retina.graph.lines import steps

ARTERY, VEIN, UNCERTAIN = "artery", "vein", "uncertain"
KINDS = (ARTERY, VEIN, UNCERTAIN)
LABELS = {ARTERY: 1, VEIN: 2, "crossing": 3, UNCERTAIN: 4}
"""The values of an artery/vein label image; 0 is no vessel."""
SHARPEST_FORK = 75
"""A branch that turns by more degrees than this starts a vessel of its own."""


def turn(before: complex, after: complex) -> float:
    """Return the angle between two directions, in degrees."""
    return abs(math.degrees(cmath.phase(after * before.conjugate())))


@dataclass(frozen=True, eq=False)
class Segment:
    """A vessel between two forks or ends. It runs on through crossings."""

    id: int
    start: int
    end: int
    """Junction numbers: segments that share one meet there. `start` is toward the disc."""
    points: np.ndarray
    """(n, 2) centreline points, about a pixel apart, from `start` to `end`; n is at least 2."""
    widths: np.ndarray
    clear: np.ndarray
    """Which points have their own width. Near forks and crossings it is interpolated."""
    evidence: float = 0.0
    """The network's log-odds of artery, from this segment alone."""
    kind: str = UNCERTAIN
    artery_chance: float = 0.5
    """After propagation; exactly 0 or 1 when a person has said."""
    ignored: bool = False
    """Left out of every measurement and mask."""
    width_set: bool = False
    """A person gave the width, so it is not averaged with its neighbours'."""

    @cached_property
    def length(self) -> float:
        return float(steps(self.points).sum())

    @cached_property
    def width(self) -> float:
        """The median of its clear widths, by a sort: np.median takes five times as long."""
        widths = np.sort(self.widths[self.clear] if self.clear.any() else self.widths)
        return float(widths[len(widths) // 2] + widths[(len(widths) - 1) // 2]) / 2

    @cached_property
    def headings(self) -> tuple[complex, complex]:
        """Its direction away from its start, and away from its end, as row + column·i."""
        step = min(16, len(self.points) - 1)
        first, last = self.points[step] - self.points[0], self.points[-1 - step] - self.points[-1]
        return complex(*first), complex(*last)

    @property
    def confidence(self) -> float:
        """The chance that the likelier kind is right, 0.5 to 1."""
        return max(self.artery_chance, 1 - self.artery_chance)

    def reversed(self) -> "Segment":
        return replace(
            self,
            start=self.end,
            end=self.start,
            points=self.points[::-1],
            widths=self.widths[::-1],
            clear=self.clear[::-1],
        )

    def part(self, first: int, stop: int, *, id: int, start: int, end: int) -> "Segment":
        """Return points `first` to `stop` (exclusive) as a segment of their own."""
        span = slice(first, stop)
        return replace(
            self,
            id=id,
            start=start,
            end=end,
            points=self.points[span],
            widths=self.widths[span],
            clear=self.clear[span],
        )


@dataclass(frozen=True, eq=False)
class VesselGraph:
    """Immutable: a change makes a new graph that shares the untouched segments."""

    segments: tuple[Segment, ...] = ()
    crossings: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    """(k, 2) places where one vessel passes over another."""

    @cached_property
    def by_id(self) -> dict[int, Segment]:
        return {segment.id: segment for segment in self.segments}

    @property
    def last_junction(self) -> int:
        return max((max(s.start, s.end) for s in self.segments), default=0)

    @cached_property
    def active(self) -> tuple[Segment, ...]:
        return tuple(segment for segment in self.segments if not segment.ignored)

    @cached_property
    def parent(self) -> dict[int, Segment]:
        """The segment that feeds each segment: the widest of its kind that ends where it starts."""
        feeders: dict[tuple[int, str], Segment] = {}
        for segment in sorted(self.active, key=lambda s: s.width):
            if segment.start != segment.end:
                feeders[segment.end, segment.kind] = segment
        return {s.id: feeders[s.start, s.kind] for s in self.active if (s.start, s.kind) in feeders}

    @cached_property
    def children(self) -> dict[int, list[Segment]]:
        """What each segment feeds, the widest first."""
        children = defaultdict(list)
        for segment in sorted(self.active, key=lambda s: -s.width):
            if segment.id in self.parent:
                children[self.parent[segment.id].id].append(segment)
        return {segment.id: children[segment.id] for segment in self.segments}

    @cached_property
    def vessels(self) -> list[tuple[Segment, ...]]:
        """Whole vessels: runs of segments that follow the widest branch that goes onward."""
        onward = {}
        for id, children in self.children.items():
            for child in children:
                if turn(-self.by_id[id].headings[1], child.headings[0]) < SHARPEST_FORK:
                    onward[id] = child
                    break
        followers = set(onward.values())
        vessels = []
        for segment in self.active:
            if segment not in followers:
                run = [segment]
                while run[-1].id in onward:
                    run.append(onward[run[-1].id])
                vessels.append(tuple(run))
        return vessels

    def beyond(self, segment: int) -> list[Segment]:
        """Return a segment and the tree that it feeds."""
        tree = [self.by_id[segment]]
        for member in tree:
            tree += [child for child in self.children[member.id] if child.id != segment]
        return tree

    def with_segments(self, segments: Iterable[Segment]) -> "VesselGraph":
        return replace(self, segments=tuple(segments))
