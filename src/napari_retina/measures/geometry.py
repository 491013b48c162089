"""The shape of the vessel tree: fractal dimension, forks and the temporal arcades."""

from typing import NamedTuple

import numpy as np

from napari_retina.graph.lines import as_complex
from napari_retina.graph.model import Segment, VesselGraph, turn
from napari_retina.measures.zones import Zones

BOXES = (8, 16, 32, 64)
"""Box sizes in the working frame: 1/128 to 1/16 of the field."""
BRANCH_LENGTH = 11
"""Shorter free branches are no fork: the paper's 10 nodes at 896 pixels, in our frame."""
ARCADE_RADII = (1.5, 1.75, 2.0)


def fractal_dimension(points: np.ndarray) -> float:
    """Return the box-counting dimension of centreline points."""
    rows, columns = (((axis - axis.min()) / BOXES[0]).astype(int) for axis in points.T)
    grid = np.zeros((rows.max() // 8 * 8 + 8, columns.max() // 8 * 8 + 8), bool)
    grid[rows, columns] = True
    counts = [np.count_nonzero(grid)]
    for _ in BOXES[1:]:
        grid = grid[::2] | grid[1::2]
        grid = grid[:, ::2] | grid[:, 1::2]
        counts.append(np.count_nonzero(grid))
    sizes = np.log(BOXES) - np.log(BOXES).mean()
    return float(-(sizes @ np.log(counts)) / (sizes @ sizes))


class Fork(NamedTuple):
    place: np.ndarray
    kind: str
    angle: float
    """Between its two widest branches, in degrees."""


def forks(graph: VesselGraph) -> list[Fork]:
    found = []
    for segment in graph.active:
        branches = [
            b
            for b in graph.children[segment.id]
            if b.length >= BRANCH_LENGTH or graph.children[b.id]
        ]
        if len(branches) >= 2:
            angle = turn(*(_heading(branch, segment.width) for branch in branches[:2]))
            found.append(Fork(segment.points[-1], segment.kind, angle))
    return found


def _heading(branch: Segment, trunk_width: float) -> complex:
    """Return a branch's direction once it is clear of the fork."""
    last = len(branch.points) - 1
    near = min(round(trunk_width) + 2, last // 2)
    return complex(*(branch.points[min(near + 20, last)] - branch.points[near]).tolist())


def arcade_angle(points: np.ndarray, widths: np.ndarray, zones: Zones) -> float | None:
    """Return the angle at the disc between the widest superior and inferior temporal vessels."""
    if zones.temporal is None:
        return None
    radii = zones.disc.radii(points)
    near = (radii > ARCADE_RADII[0] - 0.1) & (radii < ARCADE_RADII[-1] + 0.1)
    offsets, radii, widths = points[near] - zones.disc.centre, radii[near], widths[near]
    bearing = np.degrees(np.angle(as_complex(offsets) / complex(*zones.temporal)))
    angles = []
    for radius in ARCADE_RADII:
        on_circle = (abs(radii - radius) * zones.disc.diameter < 1) & (abs(bearing) < 100)
        sides = [np.flatnonzero(on_circle & (sign * bearing > 15)) for sign in (1, -1)]
        if all(map(len, sides)):
            angles.append(sum(abs(bearing[side[widths[side].argmax()]]) for side in sides))
    return float(np.median(angles)) if angles else None
