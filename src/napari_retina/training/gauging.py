"""What the width network learns from: labelled vessels, each seen through two cameras."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from napari_retina.graph import widths
from napari_retina.graph.build import trace
from napari_retina.graph.gauged import read_widths
from napari_retina.graph.lines import normals
from napari_retina.graph.matching import runs
from napari_retina.graph.model import Segment
from napari_retina.networks.run import Networks, as_batch
from napari_retina.networks.sections import STEP, Track, cross_sections
from napari_retina.networks.store import Network
from napari_retina.photo.frame import resize
from napari_retina.training.augment import another_camera, out_of_focus
from napari_retina.training.crowding import crowd
from napari_retina.training.data import Example
from napari_retina.training.patches import kind_masks, where_vessels_gather

CROP = 320
PLACES = 1024
"""The length of the track that one view fills."""
ZOOM = (0.65, 1.45)
THIN = 1.5
"""Errors count as a share of the width plus this many pixels, so that threads do not rule."""


@dataclass
class Tracing:
    """A photograph in its frame, and its labelled vessels."""

    source: str
    rgb: np.ndarray
    field: np.ndarray
    segments: list[Segment]
    harder: tuple["Tracing", ...] = ()


class WidthTask:
    """Targets: the labelled width, its weight, and the view's zoom."""

    rate, pairs, renewed = 0.02, 6, 2

    def __init__(self, weights: Path | None, device: str | None = None) -> None:
        """The vessel network in `weights`, or else the shipped one, sets the widths' scale."""
        self.networks = Networks(device, weights)

    def prepare(self, example: Example) -> Tracing | None:
        if not (column := next((c for c in ("artery_vein", "vessels") if example[c]), None)):
            return None
        frame, rgb = example.framed()
        labels = example.labels(column, frame)
        if column == "vessels":
            views = [(rgb, frame.take_mask(labels > 0)[..., None])]
        else:
            views = [(rgb, masks := kind_masks(labels, frame))]
            disc, rng = where_vessels_gather(masks.max(axis=2)), np.random.default_rng(rgb.sum())
            views += [crowd(rgb, masks, disc, rng, alike=0) for _ in range(2)]
        traced = [_labelled_vessels(masks) for _, masks in views]
        if not all(traced):
            return None
        scale = _labeller_scale(traced[0], self.networks.vessels(rgb, frame.field))
        plain, *harder = (
            Tracing(
                example["set"],
                image,
                frame.field,
                [replace(s, widths=scale * s.widths) for s in segments],
            )
            for (image, _), segments in zip(views, traced, strict=True)
        )
        return replace(plain, harder=tuple(harder))

    def batches(self, tracings: list[Tracing], rng: Generator) -> Iterator[tuple[Tensor, Tensor]]:
        counts = Counter(tracing.source for tracing in tracings)
        chance = np.array([counts[tracing.source] ** -0.75 for tracing in tracings])
        pool: deque[tuple[list[Segment], list[_View]]] = deque(maxlen=8 * self.pairs)
        while True:
            for _ in range(max(self.renewed, self.pairs - len(pool))):
                plain = tracings[rng.choice(len(tracings), p=chance / chance.sum())]
                tracing = (plain, *plain.harder)[rng.integers(1 + len(plain.harder))]
                pool.append(_neighbourhood(tracing, rng))
            shown = [
                one
                for index in rng.choice(len(pool), self.pairs, replace=False)
                for one in _pair(*pool[index], rng)
            ]
            images, targets = zip(*shown, strict=True)
            yield as_batch(np.stack(images)), as_batch(np.stack(targets))

    def loss(self, found: Tensor, target: Tensor) -> Tensor:
        """The error from the label, and the disagreement of the two views."""
        labelled, weight, zoom = target[:, :, 0].unflatten(0, (-1, 2)).unbind(2)
        width = found[:, 0, 0].unflatten(0, (-1, 2))
        truth = (labelled + THIN).log()
        error = (width.exp() / zoom + THIN).log() - truth
        apart = error[:, :1] - error[:, 1:]

        def mean(values: Tensor, *over: int) -> Tensor:
            return (values * weight).sum(over, True) / (weight.sum(over, True) + 1e-6)

        # What the whole photograph is off by says more of its labeller than of its vessels.
        error = error - 0.6 * mean(error.clamp(-0.3, 0.3), 1, 2)
        miss = (error.square() + 0.03**2).sqrt() + 0.1 * apart.abs()
        total, count = (functional.avg_pool1d(v, 9, 1, 4) for v in (apart * weight, weight))
        miss = miss + 0.7 * (total / (count + 1e-3)).abs()
        # Doubt would otherwise draw every width toward the middle, and so the AVR toward 1.
        spreads = [mean((v - mean(v, 2)).abs(), 2) for v in (error + truth, truth)]
        squeeze = (spreads[0] - spreads[1]).mean(0).abs().mean()
        drift = mean(apart.clamp(-0.25, 0.25), 1, 2).abs().mean()
        return mean(miss, 0, 1, 2).sum() + drift + squeeze

    def score(self, network: Network, tracing: Tracing) -> float:
        """One less the mean error of the segments' widths, as a share."""
        lines = [segment.points for segment in tracing.segments]
        found = read_widths(tracing.rgb, tracing.field, lines, partial(Networks.apply, network))
        errors = [
            np.log((np.median(widths[s.clear]) + THIN) / (s.width + THIN))
            for s, widths in zip(tracing.segments, found, strict=True)
        ]
        return 1 - float(np.average(np.abs(errors), weights=[len(line) for line in lines]))


def _labelled_vessels(masks: np.ndarray) -> list[Segment]:
    """Trace each of (h, w, kinds) masks alone, so that a width leaves out the neighbour's."""
    no_kinds = np.zeros(masks.shape[:2], np.float32)
    graphs = (trace(mask.copy(), no_kinds, (127,)) for mask in masks.transpose(2, 0, 1))
    return [s for graph in graphs for s in graph.segments if s.clear.sum() >= 2 * STEP]


def _labeller_scale(segments: Sequence[Segment], likelihood: np.ndarray) -> float:
    """Return how much wider the vessel network sees a photograph's wide vessels than its labels."""
    wide = sorted(segments, key=lambda s: -s.width)[: 1 + len(segments) // 3]
    no_kinds = np.zeros(likelihood.shape, np.float32)
    shapes = widths.measure([s.points for s in wide], likelihood, no_kinds)
    ratios = [shape.widths[shape.clear] / s.width for s, shape in zip(wide, shapes, strict=True)]
    return float(np.median(seen)) if len(seen := np.concatenate(ratios)) else 1.0


@dataclass
class _View:
    rgb: np.ndarray
    field: np.ndarray
    corner: np.ndarray
    zoom: float


def _neighbourhood(tracing: Tracing, rng: Generator) -> tuple[list[Segment], list[_View]]:
    """Return the vessels in a random square, and two cameras' views of it."""
    favour = np.array([s.width**2 * len(s.points) for s in tracing.segments])
    anchor = tracing.segments[rng.choice(len(favour), p=favour / favour.sum())]
    centre = rng.choice(anchor.points)
    corner = np.clip(centre - CROP / 2, 0, np.maximum(np.array(tracing.field.shape) - CROP, 0))
    top, left = corner = corner.astype(int)
    box = np.s_[top : top + CROP, left : left + CROP]
    inside = []
    for segment in tracing.segments:
        held = (abs(segment.points - corner - CROP / 2) < CROP / 2 - 4).all(axis=1)
        for first, stop in runs(held, 0) if held.any() else ():
            if stop - first >= 2 * STEP:
                inside.append(segment.part(first, stop, id=0, start=0, end=0))
    views = []
    for gentle in (rng.random() < 0.6, False):
        size = round(CROP * np.exp(rng.uniform(*np.log(ZOOM))))
        shape = tuple(round(side * size / CROP) for side in tracing.field[box].shape)
        rgb = resize(tracing.rgb[box], shape)
        field = resize(tracing.field[box].astype(np.uint8) * 255, shape) > 250
        if not gentle:
            rgb = out_of_focus(rgb, rng)
        if not gentle or rng.random() < 0.5:
            rgb = another_camera(rgb, rng, grey=0.05)
        views.append(_View(rgb, field, corner, size / CROP))
    return inside or [anchor], views


def _pair(
    segments: Sequence[Segment], views: Sequence[_View], rng: Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each view's input and target, for the same random stretches of vessel."""
    favour = np.array([min(s.width, 8) ** 1.5 * len(s.points) for s in segments])
    pieces, filled = [], 0
    for index in rng.choice(len(segments), PLACES // (4 * STEP), p=favour / favour.sum()):
        segment = segments[int(index)]
        size = min(len(segment.points), round(np.exp(rng.uniform(2.7, 5.3))))
        first = rng.integers(len(segment.points) - size + 1)
        pieces.append((segment, np.arange(first, first + size)[:: rng.choice([-1, 1])]))
        if (filled := filled + size + 2 * STEP) >= PLACES:
            break
    sizes = [len(along) for _, along in pieces]
    track = Track.of(sizes)
    track = track._replace(point=track.point[:PLACES])
    points = np.concatenate([s.points[along] for s, along in pieces])
    across = np.concatenate([normals(s.points[along]) for s, along in pieces])
    width = np.concatenate([s.widths[along] for s, along in pieces])
    weight = np.concatenate([0.2 + 0.8 * s.clear[along] for s, along in pieces])
    weight *= np.clip(width / 5, 0.3, 1)
    for view in views:
        # A traced centreline wanders, and between two merged vessels it lies at the edge of one.
        knots = rng.normal(0, 0.35, len(points) // 12 + 2)
        aside = np.interp(np.arange(len(points)) / 12, np.arange(len(knots)), knots)
        astray = rng.uniform(-0.4, 0.4, len(sizes)) * (rng.random(len(sizes)) < 0.1)
        aside += np.repeat(astray, sizes) * width
        seen = (points + aside[:, None] * across - view.corner + 0.5) * view.zoom - 0.5
        side = np.repeat(rng.choice([-1, 1], len(sizes)), sizes)[:, None]
        image = cross_sections(view.rgb, view.field, seen, across * side, track)
        target = np.column_stack([width, weight, np.full(len(width), view.zoom)])[track.point]
        target[:, 1] *= track.point >= 0
        yield image, target.reshape(1, -1, STEP, 3).mean(axis=2)
