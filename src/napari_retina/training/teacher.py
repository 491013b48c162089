"""A network too slow to ship, which labels photographs for the shipped ones to learn from.

It finds vessels and their kinds together, in the whole working frame. Labellers draw vessels wider
or thinner, so it has an output for each set's style, and need not guess the style from the camera.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from napari_retina.graph.model import LABELS
from napari_retina.networks import inputs
from napari_retina.networks.device import choose_device
from napari_retina.networks.run import Networks, as_batch, for_inference
from napari_retina.networks.store import Network
from napari_retina.networks.unet import ResNetEncoder, UNet
from napari_retina.photo.labels import dice
from napari_retina.quality.grading import grade
from napari_retina.training.augment import another_camera
from napari_retina.training.crowding import crowd
from napari_retina.training.data import Example
from napari_retina.training.patches import (
    PatchTask,
    Sheet,
    kind_loss,
    kind_masks,
    kind_score,
    kind_weights,
    poorer_view,
    vessel_loss,
    vessel_target,
    where_vessels_gather,
    with_marks,
)

TEACHER = "teacher"
STYLES = ("drive", "hrf", "chase", "fives", "orvs", "gave")
"""The outputs are a vessel logit for each of these sets, then artery and vein."""
TAUGHT_STYLES = 4
"""Its labels are the mean of the first few. The others' widths are less true to the vessels."""
SCALES = (1.0, 0.8)
SURE = 1.5
"""A kind with lower log-odds than this teaches nothing."""


def build_teacher() -> UNet:
    return UNet(ResNetEncoder(depth=34), (192, 128, 96, 48), len(STYLES) + 2, dilations=(2, 4, 8))


class TeacherTask(PatchTask):
    """Targets: a `vessel_target`, the `kind_weights`, and the style's number."""

    patch, batch, renewed, zoom, rate = 448, 12, 3, (0.75, 1.4), 0.005
    near_disc, near_edge = 0.3, 0.4

    def prepare(self, example: Example) -> Sheet | None:
        if not (column := next((c for c in ("vessels", "artery_vein") if example[c]), None)):
            return None
        frame, rgb = example.framed()
        mask = frame.take_mask(example.labels(column, frame) > 0)
        style = np.full_like(mask, STYLES.index(example["set"]))

        def sheet(image: np.ndarray, vessels: np.ndarray, kinds: np.ndarray) -> Sheet:
            target = np.dstack([vessel_target(vessels), kind_weights(kinds), style])
            return Sheet(example["set"], image, frame.field, target)

        if not example["artery_vein"]:
            return sheet(rgb, mask, np.zeros((*mask.shape, 2), np.uint8))
        masks = kind_masks(example.labels("artery_vein", frame), frame)
        plain, rng = sheet(rgb, mask, masks), np.random.default_rng(rgb.sum())
        harder = [plain, plain]
        for _ in range(3):
            crowded, kinds = crowd(rgb, masks, where_vessels_gather(mask), rng)
            added = cv2.subtract(kinds, masks).max(axis=2)
            harder.append(sheet(crowded, cv2.add(mask, added), kinds))
        return replace(plain, harder=tuple(harder))

    def network_input(self, sheet: Sheet, rng: Generator | None) -> np.ndarray:
        rgb = sheet.rgb
        if rng is not None and (luck := rng.random()) < 0.85:
            rgb = poorer_view(rgb, rng) if luck < 0.45 else another_camera(rgb, rng)
        return inputs.vessel_input(rgb, sheet.field)

    def views(self, patch: np.ndarray, target: np.ndarray, rng: Generator) -> list[np.ndarray]:
        return with_marks([patch], target, rng, reflex=0.1)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        style = (255 * target[:, 4:].amax((2, 3), keepdim=True)).round().long()
        vessels = logits.take_along_dim(style, 1)
        return vessel_loss(vessels, target) + kind_loss(logits[:, -2:], target[:, 2:4])

    def score(self, network: Network, sheet: Sheet) -> float:
        """The mean of Dice and, where kinds are labelled, balanced accuracy on centrelines."""
        logits = Networks.apply(network, self.network_input(sheet, None))
        scores = [dice(sheet.target[..., 0] > 127, logits[..., STYLES.index(sheet.source)] > 0)]
        if (weights := sheet.target[..., 2:4]).any():
            scores.append(kind_score(logits[..., -2:], weights))
        return float(np.mean(scores))


@torch.inference_mode()
def consider(teacher: UNet, rgb: np.ndarray, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log-odds of vessel and of artery: means over four mirrorings and two sizes."""
    image = as_batch(inputs.vessel_input(rgb, field)[None]).to(next(teacher.parameters()).device)
    looks = []
    for scale, axes in product(SCALES, ((), (2,), (3,), (2, 3))):
        seen = functional.interpolate(image, scale_factor=scale, mode="bicubic").flip(axes)
        height, width = seen.shape[2:]
        seen = functional.pad(seen, (0, -width % teacher.stride, 0, -height % teacher.stride))
        logits = teacher(seen)[..., :height, :width].flip(axes)
        pair = logits[:, :TAUGHT_STYLES].mean(1), logits[:, -2] - logits[:, -1]
        looks.append(functional.interpolate(torch.stack(pair, 1), field.shape, mode="bicubic"))
    vessel, artery = torch.cat(looks).mean(0).cpu().numpy()
    return vessel, artery


def teach(example: Example, folder: Path, device: str | None) -> np.ndarray | None:
    """Return a photograph's labels from the teacher in `folder`; None if it is ungradable."""
    frame, rgb = example.framed()
    vessel, artery = consider(_loaded(folder, choose_device(device)), rgb, frame.field)
    likelihood = np.rint(255 * expit(vessel) * frame.field).astype(np.uint8)
    if grade(rgb, frame.field, likelihood, frame.scale).reason:
        return None
    odds = frame.put(np.clip(128 + 16 * artery, 0, 255).astype(np.uint8)) / 16 - 8
    kinds = np.select(
        [odds > SURE, odds < -SURE], [LABELS["artery"], LABELS["vein"]], LABELS["uncertain"]
    )
    return (kinds * (frame.put(likelihood) > 127)).astype(np.uint8)


@lru_cache(maxsize=1)
def _loaded(folder: Path, device: torch.device) -> UNet:
    teacher = build_teacher()
    teacher.load_state_dict(load_file(folder / f"{TEACHER}.safetensors"))
    return for_inference(teacher, device)
