"""What the disc network learns from: whole fields and close views, each partly labelled."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from napari_retina.networks import inputs
from napari_retina.networks.landmarks import DiscChannel
from napari_retina.networks.run import Networks, as_batch
from napari_retina.networks.store import Network
from napari_retina.photo.frame import FRAME_SIZE, resize, square_crop
from napari_retina.photo.labels import dice
from napari_retina.training.augment import another_camera, cut, hide_macula, poor_sight, random_view
from napari_retina.training.data import Example

NOT_RETINAS = (
    "astronaut", "brick", "camera", "coffee", "coins", "colorwheel", "grass", "gravel", "moon",
    "hubble_deep_field", "immunohistochemistry", "page", "rocket", "shepp_logan_phantom", "cell",
)  # fmt: skip
"""Pictures that ship with scikit-image. Its cat is left out, to test on."""
FOVEA_SIGMA = 0.025 * FRAME_SIZE
CLOSE_UP = "close-up"


@dataclass
class Scene:
    """A photograph in the working frame. `maps` holds its field, disc and cup, 0 to 255."""

    source: str
    rgb: np.ndarray
    maps: np.ndarray
    outlined: bool = False
    has_cup: bool = False
    disc: np.ndarray | None = None
    diameter: float = 0.13 * FRAME_SIZE
    fovea: np.ndarray | None = None
    temporal: np.ndarray | None = None


class DiscTask:
    """Targets: disc, cup, fovea and retina; a weight for each; and the temporal direction."""

    rate = 0.012

    def prepare(self, example: Example) -> Scene | None:
        close_up = example["framing"] == "disc"
        if not (close_up or any(example[c] for c in ("disc", "disc_x", "eye", "gradable"))):
            return None
        frame, rgb = example.framed()
        disc, cup = (
            frame.take_mask(example.labels(c, frame) > 0)
            if example[c]
            else np.zeros(frame.shape, np.uint8)
            for c in ("disc", "cup")
        )
        maps = np.dstack([frame.field.astype(np.uint8) * 255, disc, cup])
        if close_up:
            shape = (frame.shape[0] // 4, frame.shape[1] // 4)
            return Scene(
                CLOSE_UP,
                resize(rgb, shape),
                resize(maps, shape),
                disc=np.array(shape) / 2,
                diameter=90,
            )
        scene = Scene(example["set"], rgb, maps, bool(example["disc"]), bool(example["cup"]))
        scene.disc, scene.fovea = example.point("disc", frame), example.point("fovea", frame)
        if disc.any():
            scene.disc = np.argwhere(disc > 127).mean(axis=0)
            scene.diameter = 2 * np.sqrt((disc > 127).sum() / np.pi)
        if scene.fovea is not None and scene.disc is not None:
            scene.temporal = scene.fovea - scene.disc
        elif example["eye"]:
            scene.temporal = np.array([0.12, 1.0 if example["eye"].lower() == "left" else -1.0])
        return scene

    def batches(self, scenes: list[Scene], rng: Generator) -> Iterator[tuple[Tensor, Tensor]]:
        """Give two batches of whole fields for each of close views."""
        counts = Counter(scene.source for scene in scenes)
        share = np.array([counts[scene.source] ** -0.8 for scene in scenes])
        has = {
            name: np.array([getattr(scene, name) is not None for scene in scenes])
            for name in ("disc", "fovea", "temporal")
        }
        outlined = np.array([scene.outlined for scene in scenes])
        close_up = np.array([scene.source == CLOSE_UP for scene in scenes])
        far = share * (0.4 + 0.4 * outlined + 2.5 * has["fovea"] + 0.7 * has["temporal"])
        near = share * has["disc"] * ~close_up * (0.3 + outlined)
        others = [getattr(skimage.data, name)() for name in NOT_RETINAS]
        while True:
            for chance, count, close in ((far, 5, False), (near, 8, True), (far, 5, False)):
                if not chance.any():
                    continue
                picked = [
                    scenes[i] for i in rng.choice(len(scenes), count, p=chance / chance.sum())
                ]
                if rng.random() < (0.15 if close else 0.5):
                    picked[0] = _not_a_retina(others[rng.integers(len(others))], rng)
                images, targets = zip(
                    *(_sample(scene, close, rng) for scene in picked), strict=True
                )
                yield as_batch(np.stack(images)), as_batch(np.stack(targets))

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        truth, weight, temporal = target[:, :4], target[:, 4:8], target[:, 8:, 0, 0]
        entropy = functional.binary_cross_entropy_with_logits(
            logits[:, :4], truth, weight, reduction="none"
        )
        loss = entropy.mean((0, 2, 3)) @ logits.new_tensor([4.0, 2.0, 20.0, 0.15])
        found, truth = logits[:, :2].sigmoid() * weight[:, :2], truth[:, :2] * weight[:, :2]
        overlap = (2 * (found * truth).sum((2, 3)) + 20) / ((found + truth).sum((2, 3)) + 20)
        loss += 0.5 * (1 - overlap).mean()
        # Where the fovea is in view it must be placed somewhere, however little of it shows.
        spot = target[:, DiscChannel.FOVEA].flatten(1)
        share = spot * (spot.amax(1, keepdim=True) > 0.9) / (spot.sum(1, keepdim=True) + 1e-6)
        guess = functional.logsigmoid(logits[:, DiscChannel.FOVEA].flatten(1)).log_softmax(1)
        loss += 0.3 * functional.kl_div(guess, share, reduction="batchmean")
        for place, least in ((DiscChannel.DISC, 30), (DiscChannel.FOVEA, 5)):
            on = logits[:, place, None].detach().sigmoid() ** 2
            mass = on.sum((2, 3))
            pointing = (logits[:, DiscChannel.TEMPORAL] * on).sum((2, 3)) / (mass + least / 6)
            known = temporal.any(1) & (mass[:, 0] > least)
            loss += 0.5 * ((pointing - temporal).square().sum(1) * known).mean()
        return loss

    def score(self, network: Network, scene: Scene) -> float:
        """Dice of the disc in a close view; NaN for a photograph without an outline."""
        if not scene.outlined or scene.disc is None:
            return np.nan
        side = inputs.DISC_CROP_DIAMETERS * scene.diameter
        rgb, maps = (
            square_crop(x, scene.disc, side, inputs.DISC_CROP) for x in (scene.rgb, scene.maps)
        )
        found = Networks.apply(network, inputs.disc_input(rgb, maps[..., 0] > 127))[..., 0] > 0
        return dice(maps[..., 1] > 127, found)


def _not_a_retina(picture: np.ndarray, rng: Generator) -> Scene:
    """Dress a part of an ordinary picture as a retina: often orange, often round."""
    picture = np.atleast_3d(picture / picture.max()) * np.ones(3)
    side = int(min(picture.shape[:2]) * rng.uniform(0.4, 1))
    top, left = (rng.integers(extent - side + 1) for extent in picture.shape[:2])
    tint = np.array([250, 140, 70] if rng.random() < 0.5 else [255, 255, 255])
    rgb = resize(
        (picture[top : top + side, left : left + side] * tint).astype(np.uint8), (256, 256)
    )
    maps = np.zeros((256, 256, 3), np.uint8)
    cv2.circle(maps, (128, 128), int(rng.choice([126, 256])), (255, 0, 0), -1)
    return Scene("", rgb, maps, outlined=True, diameter=90)


def _sample(scene: Scene, close: bool, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    size = inputs.DISC_CROP if close else inputs.DISC_VIEW
    extent, centre = float(max(scene.rgb.shape)), np.array(scene.rgb.shape[:2]) / 2
    side, narrowed = extent * rng.uniform(0.9, 1.15), False
    if scene.disc is not None and scene.source != CLOSE_UP:
        if close:
            side = scene.diameter * inputs.DISC_CROP_DIAMETERS * np.exp(rng.normal(0, 0.12))
            centre = scene.disc + rng.normal(0, 0.08 * scene.diameter, 2)
        elif (kind := rng.random()) < 0.2:
            side, narrowed = extent * rng.uniform(0.55, 0.8), True
            centre = scene.disc + rng.uniform(0, 0.6) * (centre - scene.disc)
        elif kind < 0.38:
            side, narrowed = extent * rng.uniform(0.55, 0.7), True
            centre = centre + 0.5 * (centre - scene.disc)
        elif kind < 0.48:
            side = scene.diameter * rng.uniform(1.8, 4.5)
            centre = scene.disc + rng.normal(0, 0.08 * side, 2)
    elif scene.temporal is not None and rng.random() < 0.35:
        side, narrowed = extent * rng.uniform(0.55, 0.75), True
        centre = centre + extent * rng.uniform(0.05, 0.2) * scene.temporal
    turn = np.pi if rng.random() < 0.3 else 0.0 if scene.source in ("", CLOSE_UP) else 0.25
    view = random_view(centre, side / size / 2, 2 * size, rng, turn)
    rgb, maps = (resize(cut(x, view, 2 * size), (size, size)) for x in (scene.rgb, scene.maps))
    grid = np.moveaxis(np.mgrid[:size, :size], 0, -1).astype(np.float32)
    field = maps[..., 0] > 250
    if narrowed:
        field &= np.linalg.norm(grid - size / 2, axis=-1) < size / 2
    at = (2 * grid[..., ::-1] + 0.5) @ view[:, :2].T.astype(np.float32)
    at = (at + view[:, 2].astype(np.float32))[..., ::-1]
    if scene.fovea is not None and not close and rng.random() < 0.55:
        rgb = hide_macula(rgb, np.linalg.norm(at - scene.fovea, axis=-1) / scene.diameter, rng)
    if scene.source and rng.random() < (0.2 if close else 0.4):
        rgb = poor_sight(rgb, rng)
    image = inputs.disc_input(another_camera(rgb, rng, grey=0.08, blur=1.1), field)
    target = _target(scene, maps, at, close) * np.where(field[..., None], 1, [0] * 4 + [1] * 4)
    temporal = np.zeros(2)
    if scene.temporal is not None:
        temporal = np.linalg.solve(view[:, :2], scene.temporal[::-1])[::-1]
        temporal /= np.linalg.norm(temporal)
    return image, np.dstack([target, np.broadcast_to(temporal, (size, size, 2))]).astype(np.float32)


def _target(scene: Scene, maps: np.ndarray, at: np.ndarray, close: bool) -> np.ndarray:
    """Return (h, w, 8): the four truths, then how much each counts. `at` locates each pixel."""
    target = np.zeros((*maps.shape[:2], 8), np.float32)
    truth, weight = target[..., :4], target[..., 4:]
    truth[..., :2] = maps[..., 1:] / 255
    truth[..., DiscChannel.RETINA] = bool(scene.source)
    weight[:] = scene.outlined, scene.has_cup and close, not scene.source, 1
    if scene.disc is not None:
        radius = np.linalg.norm(at - scene.disc, axis=-1) / scene.diameter
        weight[..., DiscChannel.FOVEA] = radius < 1.4
        if scene.source == CLOSE_UP:
            # A close-up is only roughly centred on its disc.
            truth[..., DiscChannel.DISC] = radius < 0.5
            weight[..., DiscChannel.DISC] = 0.5 * ((radius < 0.22) | (radius > 1.15))
        elif not scene.outlined:
            truth[..., DiscChannel.DISC] = radius < 0.5
            weight[..., DiscChannel.DISC] = (radius < 0.35) | (radius > 0.8)
        if scene.outlined and close and not scene.has_cup:
            weight[..., DiscChannel.CUP] = maps[..., 1] == 0
    if scene.fovea is not None:
        squared = np.square(at - scene.fovea).sum(axis=-1)
        truth[..., DiscChannel.FOVEA] = np.exp(-squared / (2 * FOVEA_SIGMA**2))
        weight[..., DiscChannel.FOVEA] = 1
    return target
