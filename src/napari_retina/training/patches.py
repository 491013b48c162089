"""What the vessel and artery/vein networks learn from: patches around labelled vessels."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from napari_retina.graph.model import LABELS
from napari_retina.networks import inputs
from napari_retina.networks.run import Networks, as_batch
from napari_retina.networks.store import Network
from napari_retina.photo.frame import Frame, resize
from napari_retina.photo.labels import dice
from napari_retina.photo.thinning import thin
from napari_retina.training.augment import (
    add_reflex,
    another_camera,
    blots,
    cut,
    near_the_edge,
    out_of_focus,
    random_view,
)
from napari_retina.training.crowding import crowd
from napari_retina.training.data import Example

KINDS, CROSSING = (LABELS["artery"], LABELS["vein"]), LABELS["crossing"]


@dataclass
class Sheet:
    """A photograph with its maps, all uint8 and of one size."""

    source: str
    rgb: np.ndarray
    field: np.ndarray
    target: np.ndarray
    hints: np.ndarray | None = None
    harder: tuple["Sheet", ...] = ()
    """Versions with crowded vessels, which are trained on as often as this one."""

    def with_edge_near(self, disc: np.ndarray, rng: Generator) -> "Sheet":
        rgb, field = near_the_edge(self.rgb, self.field, disc, rng)
        hints = None if self.hints is None else self.hints * field[..., None]
        return Sheet(self.source, rgb, field, self.target * field[..., None], hints)


class PatchTask:
    """Cuts batches from a pool of recoloured photographs, renewing a part of it each step."""

    patch: int
    batch: int
    renewed: float
    zoom: tuple[float, float]
    """The least and most frame pixels in one pixel of a patch."""
    rate: float
    near_disc: float
    """The share of the patches that is cut around the disc, where the AVR is measured."""
    near_edge = 0.0
    """The share of those that has the field's edge moved near it."""

    def prepare(self, example: Example) -> Sheet | None:
        raise NotImplementedError

    def network_input(self, sheet: Sheet, rng: Generator | None) -> np.ndarray:
        raise NotImplementedError

    def views(self, patch: np.ndarray, target: np.ndarray, rng: Generator) -> list[np.ndarray]:
        """Return what the network is shown of one patch of its input."""
        return [patch]

    def batches(self, sheets: list[Sheet], rng: Generator) -> Iterator[tuple[Tensor, Tensor]]:
        counts = Counter(sheet.source for sheet in sheets)
        chance = np.array([counts[sheet.source] ** -0.75 for sheet in sheets])
        pool: deque[tuple[np.ndarray, np.ndarray, np.ndarray]] = deque(maxlen=3 * self.batch)
        while True:
            for index in rng.choice(
                len(sheets),
                int(self.renewed + rng.random()) if pool else self.batch,
                p=chance / chance.sum(),
            ):
                plain = sheets[index]
                sheet = (plain, *plain.harder)[rng.integers(1 + len(plain.harder))]
                if rng.random() < self.near_disc:
                    disc = where_vessels_gather(plain.target[..., 0])
                    spots: np.ndarray = rng.normal(disc, 0.08 * max(sheet.field.shape), (99, 2))
                    if rng.random() < self.near_edge:
                        sheet = sheet.with_edge_near(disc, rng)
                else:
                    lit = sheet.target[::4, ::4, 0] + sheet.field[::4, ::4] * 0.5
                    spots = 4 * np.argwhere(lit > rng.choice([0, 127]))
                pool.append((self.network_input(sheet, rng), sheet.target, spots))
            images, targets = [], []
            for index in rng.choice(len(pool), self.batch, replace=False):
                image, target, spots = pool[index]
                centre = rng.choice(spots) if len(spots) else np.array(target.shape[:2]) / 2
                centre = np.clip(
                    centre, self.patch / 3, np.array(target.shape[:2]) - self.patch / 3
                )
                view = random_view(centre, np.exp(rng.uniform(*np.log(self.zoom))), self.patch, rng)
                truth = cut(target, view, self.patch)
                for seen in self.views(cut(image, view, self.patch, cv2.INTER_CUBIC), truth, rng):
                    seen[..., :3] *= np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.06, 3))
                    images.append(seen)
                    targets.append(truth)
            yield as_batch(np.stack(images)), as_batch(np.stack(targets)) / 255


def where_vessels_gather(vessels: np.ndarray) -> np.ndarray:
    """Return the place of the disc, which most sets do not mark."""
    step = max(1, max(vessels.shape) // 128)
    density = cv2.GaussianBlur(vessels[::step, ::step].astype(np.float32), (0, 0), 5)
    return step * np.array(np.unravel_index(density.argmax(), density.shape))


def kind_masks(labels: np.ndarray, frame: Frame) -> np.ndarray:
    """Return the (h, w, 2) uint8 shares of artery and of vein in a frame. A crossing is both."""
    return np.dstack([frame.take_mask((labels == k) | (labels == CROSSING)) for k in KINDS])


def _centrelines(coverage: np.ndarray) -> np.ndarray:
    return thin(coverage > 90).astype(np.uint8) * 255


class VesselTask(PatchTask):
    """Targets: the share of each pixel that is vessel, and how much more it counts.

    Each patch is shown twice, as two cameras would see it, and the answers must agree: or else
    widths follow the photograph's focus and exposure.
    """

    patch, batch, renewed, zoom, rate = 112, 8, 0.3, (0.74, 1.35), 0.02
    near_disc, near_edge = 0.4, 0.4

    def prepare(self, example: Example) -> Sheet | None:
        if not (column := next((c for c in ("vessels", "artery_vein") if example[c]), None)):
            return None
        frame, rgb = example.framed()
        mask = frame.take_mask(example.labels(column, frame) > 0)
        harder = []
        if example["artery_vein"]:
            masks = kind_masks(example.labels("artery_vein", frame), frame)
            crowded, kinds = crowd(
                rgb, masks, where_vessels_gather(mask), np.random.default_rng(rgb.sum())
            )
            added = cv2.subtract(kinds, masks).max(axis=2)
            harder.append(self._sheet(example["set"], crowded, frame.field, cv2.add(mask, added)))
        return replace(self._sheet(example["set"], rgb, frame.field, mask), harder=tuple(harder))

    @staticmethod
    def _sheet(source: str, rgb: np.ndarray, field: np.ndarray, mask: np.ndarray) -> Sheet:
        slits = cv2.morphologyEx(mask, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8))
        stress = np.maximum(_centrelines(mask) // 4, slits)
        return Sheet(source, rgb, field, np.dstack([mask, stress]))

    def network_input(self, sheet: Sheet, rng: Generator | None) -> np.ndarray:
        if rng is None:
            return inputs.vessel_input(sheet.rgb, sheet.field)
        first = sheet.rgb if rng.random() < 0.75 else another_camera(sheet.rgb, rng)
        second = sheet.rgb
        if rng.random() < 0.1:
            shrink = rng.uniform(0.45, 0.8)
            small = resize(second, (int(second.shape[0] * shrink), int(second.shape[1] * shrink)))
            second = resize(small, second.shape)
        elif rng.random() < 0.3:
            second = out_of_focus(second, rng)
        second = another_camera(second, rng, grey=0.15, blur=1.5)
        return np.dstack([inputs.vessel_input(rgb, sheet.field) for rgb in (first, second)])

    def views(self, patch: np.ndarray, target: np.ndarray, rng: Generator) -> list[np.ndarray]:
        pair = [patch[..., :3].copy(), patch[..., 3:].copy()]
        if rng.random() < 0.1:
            dark = blots(self.patch, rng)
            pair = [view * np.exp(dark / 3) + dark for view in pair]
        if rng.random() < 0.28:
            add_reflex(pair[rng.integers(2)], target[..., 0], rng)
        return pair

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        """Cross-entropy and Dice, stressing centrelines and the slits between close vessels."""
        mask, stress = target[:, :1], target[:, 1:]
        entropy = functional.binary_cross_entropy_with_logits(logits, mask, 1 + 4 * stress)
        found = logits.sigmoid()
        overlap = (2 * (found * mask).sum() + 1) / ((found + mask).sum() + 1)
        # Only around vessels that both views find, so that a faint one is not dropped from both.
        both = functional.max_pool2d((found[::2] * found[1::2]).detach(), 5, 1, 2)
        disagreement = (both * (found[::2] - found[1::2]).square()).mean()
        return entropy + 0.5 * (1 - overlap) + 10 * disagreement

    def score(self, network: Network, sheet: Sheet) -> float:
        """Dice."""
        found = Networks.apply(network, self.network_input(sheet, None))[..., 0] > 0
        return dice(sheet.target[..., 0] > 127, found)


class ArteryVeinTask(PatchTask):
    """Targets: all vessels, then each kind's weight, highest on its centrelines and its seams."""

    patch, batch, renewed, zoom, rate = 192, 5, 1.5, (0.7, 1.2), 0.012
    near_disc, near_edge = 0.5, 0.5

    def __init__(
        self, weights: Path | None, stochastic: bool = False, device: str | None = None
    ) -> None:
        """Likelihoods come from the vessel network in `weights`, or else the shipped one."""
        self.networks = Networks(device, weights)
        self.stochastic = stochastic

    def prepare(self, example: Example) -> Sheet | None:
        if not example["artery_vein"]:
            return None
        frame, rgb = example.framed()
        masks = kind_masks(example.labels("artery_vein", frame), frame)
        rng, harder = np.random.default_rng(rgb.sum()), []
        for blur in (0.5, 1.3):
            crowded, kinds = crowd(rgb, masks, where_vessels_gather(masks.max(axis=2)), rng)
            crowded = cv2.GaussianBlur(crowded, (0, 0), blur)
            harder.append(self._sheet(example["set"], crowded, frame.field, kinds))
        return replace(self._sheet(example["set"], rgb, frame.field, masks), harder=tuple(harder))

    def _sheet(self, source: str, rgb: np.ndarray, field: np.ndarray, masks: np.ndarray) -> Sheet:
        artery, vein = masks[..., 0].copy(), masks[..., 1].copy()
        alone = [np.minimum(artery, 255 - vein), np.minimum(vein, 255 - artery)]
        target = [inputs.halve(cv2.add(artery, vein))]
        for whole, area, other in zip((artery, vein), alone, alone[::-1], strict=True):
            beside = cv2.dilate(other, np.ones((11, 11), np.uint8)) / np.float32(255)
            line = cv2.blur(_centrelines(whole) * (area > 60), (2, 2))
            weight = (0.2 + 0.5 * beside) * area + 1.7 * line
            target.append(inputs.halve(np.minimum(weight, 255).astype(np.uint8)))
        hints = inputs.vessel_hints(self.networks.vessels(rgb, field))
        small = inputs.halve(field.astype(np.uint8)) > 0
        return Sheet(source, inputs.halve(rgb), small, np.dstack(target), hints)

    def network_input(self, sheet: Sheet, rng: Generator | None) -> np.ndarray:
        assert sheet.hints is not None
        rgb = sheet.rgb if rng is None else another_camera(sheet.rgb, rng, blur=0.8)
        return inputs.artery_vein_input(rgb, sheet.field, sheet.hints)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        weight = target[:, 1:]
        if self.stochastic:
            weight = weight * torch.randint(1, 101, (2, 1, 1), device=weight.device)
        return -(weight * logits.log_softmax(1)).sum() / (weight.sum() + 1)

    def score(self, network: Network, sheet: Sheet) -> float:
        """Balanced accuracy on centrelines."""
        found = Networks.apply(network, self.network_input(sheet, None)).argmax(-1)
        lines = [sheet.target[..., 1 + kind] > 100 for kind in (0, 1)]
        return float(
            np.mean([(found[line] == kind).mean() for kind, line in enumerate(lines) if line.any()])
        )
