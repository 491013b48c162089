"""A skeleton contracted to strands between junctions, while its topology is being mended."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from napari_retina.graph.lines import as_complex
from napari_retina.photo.thinning import RING


@dataclass(eq=False)
class Strand:
    start: int
    end: int
    pixels: np.ndarray
    """(n, 2) integer rows and columns, from `start` to `end`."""

    def leaving(self, junction: int) -> np.ndarray:
        return self.pixels if junction == self.start else self.pixels[::-1]

    def other(self, junction: int) -> int:
        return self.end if junction == self.start else self.start


class Strands:
    """A mutable multigraph, in a repeatable order. A bare ring is no vessel, and is left out."""

    def __init__(self, skeleton: np.ndarray) -> None:
        self.at: dict[int, list[Strand]] = defaultdict(list)
        self._all: dict[Strand, None] = {}
        pixels = np.argwhere(skeleton)
        self._junctions = count(len(pixels))
        if not len(pixels):
            return
        links = _pixel_links(pixels, skeleton.shape)
        degree = np.diff(links.indptr)
        forks = sparse.diags_array((degree > 2).astype(float))
        knots = forks @ links @ forks
        knots.eliminate_zeros()
        junction = csgraph.connected_components(knots, directed=False)[1].tolist()
        first, neighbours, plain = (
            links.indptr.tolist(),
            links.indices.tolist(),
            (degree == 2).tolist(),
        )
        walked = set()
        for origin in np.flatnonzero(degree != 2).tolist():
            for step in neighbours[first[origin] : first[origin + 1]]:
                if (origin, step) in walked or junction[origin] == junction[step]:
                    continue
                path = [origin, step]
                while plain[step]:
                    step = neighbours[first[step]] + neighbours[first[step] + 1] - path[-2]
                    path.append(step)
                walked.add((step, path[-2]))
                self.add(junction[origin], junction[step], pixels[path])

    def __contains__(self, strand: Strand) -> bool:
        return strand in self._all

    def all(self) -> list[Strand]:
        return list(self._all)

    def new_junction(self) -> int:
        return next(self._junctions)

    def add(self, start: int, end: int, pixels: np.ndarray) -> Strand:
        strand = Strand(start, end, pixels)
        self._all[strand] = None
        self.at[start].append(strand)
        self.at[end].append(strand)
        return strand

    def remove(self, strand: Strand) -> None:
        del self._all[strand]
        self.at[strand.start].remove(strand)
        self.at[strand.end].remove(strand)

    def split(self, strand: Strand, place: int) -> int:
        """Cut a strand at one of its pixels, and return the junction made there."""
        junction = self.new_junction()
        self.remove(strand)
        self.add(strand.start, junction, strand.pixels[: place + 1])
        self.add(junction, strand.end, strand.pixels[place:])
        return junction

    def near(self, place: complex, reach: float) -> list[Strand]:
        """Return the strands that pass within about `reach` of a row + column·i."""
        return [
            s
            for s in self._all
            if abs(complex(*s.pixels[0].tolist()) - place) < len(s.pixels) * 1.42 + reach
            and abs(as_complex(s.pixels[::4]) - place).min() < reach
        ]

    def move_end(self, strand: Strand, junction: int, to: int) -> None:
        self.at[junction].remove(strand)
        self.at[to].append(strand)
        if strand.start == junction:
            strand.start = to
        else:
            strand.end = to

    def fuse(self) -> None:
        """Make one strand of every two that meet alone."""
        for junction in list(self.at):
            if len(pair := self.at[junction]) == 2 and pair[0] is not pair[1]:
                first, second = pair
                self.remove(first)
                self.remove(second)
                pixels = np.vstack([first.leaving(junction)[::-1], second.leaving(junction)])
                self.add(first.other(junction), second.other(junction), pixels)


def _pixel_links(pixels: np.ndarray, shape: tuple[int, ...]) -> sparse.csr_array:
    """Link 8-neighbours, but not diagonally where a corner pixel links them already."""
    index = np.full((shape[0] + 2, shape[1] + 2), -1, np.int32)
    rows, columns = pixels.T + 1
    index[rows, columns] = np.arange(len(pixels))
    around = np.stack([index[rows + row, columns + column] for row, column in RING], axis=1)
    linked = around >= 0
    linked[:, 1::2] &= ~(linked[:, 0::2] | np.roll(linked[:, 0::2], -1, axis=1))
    starts = np.concatenate([[0], linked.sum(axis=1).cumsum()])
    return sparse.csr_array((np.ones(starts[-1]), around[linked], starts), (len(pixels),) * 2)
