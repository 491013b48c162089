"""Mend a skeleton's topology: drop spurs, bridge gaps, and tell crossings from forks."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import cv2
import numpy as np
from scipy.spatial import KDTree

from napari_retina.graph.lines import as_complex
from napari_retina.graph.model import turn
from napari_retina.graph.strands import Strand, Strands

SPUR = 6
"""A free end must reach this many pixels past the edge of the vessel that it leaves."""
SPECK = 18
FAINT = 100
"""A free end, or a lone piece, whose likelihood hardly passes this is noise."""
RIM = 5
GAP = 36
LONGEST_OVERLAP = 90
RUNG = 18
"""The longest false link between two vessels that run side by side."""
UNDER = 22
"""About how far a branch may run hidden under another vessel, from its trunk."""


@dataclass(frozen=True)
class Arm:
    """A strand seen from one of its ends. Places are complex: row + column·i."""

    strand: Strand
    junction: int
    root: complex
    tip: complex
    """Where it has left the junction's blob."""
    heading: complex
    width: float
    lean: float
    """From -1, surely a vein, to 1, surely an artery."""


@dataclass(frozen=True)
class Crossing:
    pixels: np.ndarray
    """Where the two vessels overlap."""
    reach: float
    """How far from those pixels widths are disturbed."""


class Mender:
    def __init__(self, strands: Strands, likelihood: np.ndarray, artery_logit: np.ndarray) -> None:
        self.strands, self.likelihood, self.logit = strands, likelihood, artery_logit
        self.radius = cv2.distanceTransform((likelihood > FAINT).view(np.uint8), cv2.DIST_L2, 5)

    def mend(self) -> list[Crossing]:
        for _ in range(3):
            self._prune(specks=False)
        self._drop_rungs()
        crossings = self._uncross() + self._find_hidden_forks()
        self._bridge()
        self._prune(specks=True)
        return crossings

    def arm(self, strand: Strand, junction: int) -> Arm:
        pixels = strand.leaving(junction)
        last = len(pixels) - 1
        near = min(int(self.radius[pixels[0, 0], pixels[0, 1]]) + 2, last // 2)
        rows, columns = pixels[near : near + 30].T
        root, tip, far = (complex(*pixels[i].tolist()) for i in (0, near, min(near + 14, last)))
        radii = np.sort(self.radius[rows, columns])
        width = max(2.0, 2 * float(radii[len(radii) // 2]) - 1)
        lean = math.tanh(float(self.logit[rows, columns].sum()) / (2 * len(rows) + 8))
        return Arm(strand, junction, root, tip, far - tip, width, lean)

    def _prune(self, specks: bool) -> None:
        at, spurs = self.strands.at, []
        for strand in self.strands.all():
            free = [len(at[junction]) == 1 for junction in (strand.start, strand.end)]
            length = len(strand.pixels)
            twins = [s for s in at[strand.start] if s.other(strand.start) == strand.end]
            if strand.start == strand.end or (len(twins) > 1 and strand is not twins[0]):
                if length < 16:
                    self.strands.remove(strand)
            elif any(free):
                rows, columns = strand.leaving(strand.end if free[0] else strand.start).T
                blob = 0 if all(free) else int(self.radius[rows[0], columns[0]])
                least = SPECK if all(free) and specks else blob + SPUR
                if length < least:
                    spurs.append((length, strand))
                elif specks:
                    strength = np.sort(self.likelihood[rows[blob + 2 :], columns[blob + 2 :]])
                    if strength[len(strength) * 3 // 4] < FAINT or self._on_rim(strand):
                        spurs.append((length, strand))
        for _, strand in sorted(spurs, key=lambda spur: spur[0]):
            # The last of two spurs at a vessel's end is the vessel.
            if max(len(at[strand.start]), len(at[strand.end])) != 2:
                self.strands.remove(strand)
        self.strands.fuse()

    def _on_rim(self, strand: Strand) -> bool:
        """Whether it only runs along the frame's edge, where the field's dark rim can show."""
        to_edge = np.minimum(strand.pixels, np.array(self.likelihood.shape) - 1 - strand.pixels)
        return bool(to_edge.min(axis=1).max() < RIM)

    def _drop_rungs(self) -> None:
        """Remove the short links between an artery and a vein that run side by side."""
        at = self.strands.at
        for link in self.strands.all():
            ends = {link.start, link.end}
            if len(link.pixels) <= RUNG and [len(at[end]) for end in ends] == [3, 3]:
                one, other = ([self.arm(s, j).lean for s in at[j] if s is not link] for j in ends)
                if all(a * b < -0.02 for a in one for b in other):
                    self.strands.remove(link)
        self.strands.fuse()

    def _uncross(self) -> list[Crossing]:
        """Let two vessels pass through each other where four arms pair up across a junction."""
        at = self.strands.at
        arms = {j: [self.arm(strand, j) for strand in at[j]] for j in at if len(at[j]) in (3, 4)}
        options: list[tuple[float, tuple[tuple[Arm, Arm], ...], Strand | None]] = []
        link: Strand | None
        pairs: tuple[tuple[Arm, Arm], ...]
        for junction, around in arms.items():
            if len(around) == 4:
                a, b, c, d = around
                for pairs in (((a, b), (c, d)), ((a, c), (b, d)), ((a, d), (b, c))):
                    options.append((_crossing_merit(pairs, 0), pairs, None))
                continue
            for link in at[junction]:
                if link.start == junction != link.end and len(at[link.end]) == 3:
                    a, b, c, d = (x for x in around + arms[link.end] if x.strand is not link)
                    for pairs in (((a, c), (b, d)), ((a, d), (b, c))):
                        options.append((_crossing_merit(pairs, len(link.pixels)), pairs, link))
        crossings = []
        used: set[int] = set()
        for merit, pairs, link in sorted(options, key=lambda option: -option[0]):
            junctions = {arm.junction for pair in pairs for arm in pair}
            if merit <= 0 or junctions & used:
                continue
            used |= junctions
            a = pairs[0][0]
            overlap = a.strand.leaving(a.junction)[:1] if link is None else link.pixels
            if link is not None:
                self.strands.remove(link)
            for a, b in pairs:
                self._connect(a, b, overlap)
            widths = [min(a.width, b.width) for a, b in pairs]
            crossings.append(Crossing(overlap, junction_reach(widths)))
        self.strands.fuse()
        return crossings

    def _find_hidden_forks(self) -> list[Crossing]:
        """A branch that seems to leave the other kind passes under it, from a trunk just beyond."""
        at, crossings = self.strands.at, []
        for junction in list(at):
            if len(at[junction]) != 3 or (branch := self._stranger(junction)) is None:
                continue
            if (found := self._trunk_behind(branch)) is None:
                continue
            trunk, place = found
            line = _line(complex(*trunk.pixels[place].tolist()), branch.root)
            if (self.likelihood[tuple(line.T)] > FAINT).mean() > 0.7:
                loose = self.strands.new_junction()
                self.strands.move_end(branch.strand, junction, loose)
                self.strands.add(self.strands.split(trunk, place), loose, line)
                crossings.append(Crossing(line[-1:], junction_reach([branch.width])))
        self.strands.fuse()
        return crossings

    def _trunk_behind(self, branch: Arm) -> tuple[Strand, int] | None:
        """Return the strand of a branch's own kind that it points back at, and the pixel of it."""
        back, options = -branch.heading / abs(branch.heading), []
        for strand in self.strands.near(branch.root + back * UNDER / 2, UNDER):
            if branch.junction in (strand.start, strand.end) or len(strand.pixels) < 12:
                continue
            offsets = (as_complex(strand.pixels[4:-4]) - branch.root) / back
            costs = np.where(offsets.real < 0, np.inf, abs(offsets) + 2 * abs(offsets.imag))
            place = 4 + int(costs.argmin())
            rows, columns = strand.pixels[max(0, place - 20) : place + 20].T
            lean = math.tanh(float(self.logit[rows, columns].mean()) / 2)
            if costs.min() < 1.5 * UNDER and lean * branch.lean > 0.2:
                options.append((costs.min(), strand, place))
        return min(options, key=lambda option: option[0])[1:] if options else None

    def _stranger(self, junction: int) -> Arm | None:
        """Return the arm of a fork that is of one kind while the other two are of the other."""
        arms = []
        for strand in self.strands.at[junction]:
            arm, beyond = self.arm(strand, junction), strand.other(junction)
            onward = [self.arm(s, beyond) for s in self.strands.at[beyond] if s is not strand]
            # A stub lies wholly under the other vessel, so what follows it speaks for it.
            if len(strand.pixels) < 12 and onward:
                widest = max(onward, key=lambda arm: arm.width)
                arm = replace(arm, heading=widest.heading, width=widest.width, lean=widest.lean)
            arms.append(arm)
        for arm in arms:
            if arm.heading and sum(arm.lean * other.lean < -0.2 for other in arms) == 2:
                return arm
        return None

    def _connect(self, a: Arm, b: Arm, pixels: np.ndarray) -> None:
        ends = self.strands.new_junction(), self.strands.new_junction()
        for arm, end in zip((a, b), ends, strict=True):
            self.strands.move_end(arm.strand, arm.junction, end)
        self.strands.add(*ends, pixels)

    def _bridge(self) -> None:
        """Join free ends that face each other across a gap."""
        at = self.strands.at
        ends = [self.arm(at[j][0], j) for j in at if len(at[j]) == 1]
        if len(ends) < 2:
            return
        tree = KDTree([(end.root.real, end.root.imag) for end in ends])
        options = []
        for i, j in sorted(tree.query_pairs(GAP)):
            a, b = ends[i], ends[j]
            gap, bend = abs(a.root - b.root), _bend(a, b)
            length = min(len(a.strand.pixels), len(b.strand.pixels))
            reach = min(GAP, 12 + 4 * min(a.width, b.width), 1.5 * length)
            if a.strand is not b.strand and a.lean * b.lean > -0.15 and gap < reach:
                options.append((bend / 60 + 0.5 * gap / reach, i, j))
        used: set[int] = set()
        for cost, i, j in sorted(options):
            if cost < 1 and not used & {i, j}:
                used |= {i, j}
                a, b = ends[i], ends[j]
                self._connect(a, b, _line(a.root, b.root))
        self.strands.fuse()


def junction_reach(widths: list[float]) -> float:
    """Return how far from a junction of vessels this wide their widths are disturbed."""
    return max(min(widths), max(widths) / 2) + 2


def _line(start: complex, end: complex) -> np.ndarray:
    line = np.linspace(start, end, int(abs(start - end)) + 2)
    return np.rint(np.column_stack([line.real, line.imag])).astype(int)


def _bend(a: Arm, b: Arm) -> float:
    """Return how sharply, in degrees, a vessel must turn to come in by `a` and leave by `b`."""
    chord = b.tip - a.tip
    if abs(chord) < 3:
        return turn(-a.heading, b.heading)
    return max(turn(-a.heading, b.heading), turn(-a.heading, chord), turn(chord, b.heading))


def _crossing_merit(pairs: tuple[tuple[Arm, Arm], ...], overlap: int) -> float:
    """Above 0 where each pair runs smoothly through, ideally as an artery and a vein."""
    if any(a.strand is b.strand for a, b in combinations(pairs[0] + pairs[1], 2)):
        return 0.0
    opposed = -math.prod((a.lean + b.lean) / 2 for a, b in pairs)
    widths = sum(a.width + b.width for a, b in pairs) / 2
    if opposed < -0.4 or overlap > min(LONGEST_OVERLAP, 4 + widths * (1.3 + 8 * max(opposed, 0))):
        return 0.0
    bends = [_bend(a, b) for a, b in pairs]
    unlike = max(abs(math.log((a.width + 1) / (b.width + 1))) for a, b in pairs)
    split = max(-a.lean * b.lean for a, b in pairs)
    return (
        1.1
        + opposed
        - max(split, 0)
        - (max(bends) + sum(bends)) / 150
        - 0.4 * unlike
        - overlap / 200
    )
