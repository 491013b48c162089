"""Learned features of the disc region, from a frozen ImageNet ResNet-18."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from napari_retina.networks import inputs
from napari_retina.networks.device import choose_device
from napari_retina.networks.files import PACKAGED
from napari_retina.networks.run import as_batch, for_inference
from napari_retina.networks.unet import ResNetEncoder
from napari_retina.papilledema.region import cut
from napari_retina.photo.disc import Disc

WEIGHTS = PACKAGED / "swelling_encoder.safetensors"
VIEW = 128
VIEW_DIAMETERS = 2.4
ZOOMS = (0.88, 1.14)
"""The finding averages over these scales, as a swollen disc has no exact diameter."""
ZONES = (0.0, 0.5, 1.0)
"""Features are pooled around these distances from the centre, in diameters."""

type View = tuple[np.ndarray, np.ndarray]
"""The network's input, and which of its pixels lie in the field."""


def view(rgb: np.ndarray, field: np.ndarray, disc: Disc, zoom: float = 1.0) -> View:
    crop, seen = cut(rgb, field, disc.centre, zoom * VIEW_DIAMETERS * disc.diameter, VIEW)
    return inputs.local_contrast(crop, seen, VIEW / 20), seen


def standard_views(rgb: np.ndarray, field: np.ndarray, disc: Disc) -> list[View]:
    """Each of `ZOOMS` and its mirror image, so that left and right eyes are treated alike."""
    views = [view(rgb, field, disc, zoom) for zoom in ZOOMS]
    return views + [(image[:, ::-1], seen[:, ::-1]) for image, seen in views]


@cache
def _network(device: torch.device) -> nn.Module:
    network = ResNetEncoder()
    network.load_state_dict(load_file(WEIGHTS))
    return for_inference(network, device)


@torch.inference_mode()
def embed(views: Sequence[View], device: str | None = None) -> np.ndarray:
    """Return (views, 1152): the second and third stages, averaged over each of `ZONES`."""
    where = choose_device(device)
    images, seen = (np.stack(part) for part in zip(*views, strict=True))
    stages = _network(where)(as_batch(images).to(where))[2:]
    pooled = []
    for stage in (stage.cpu() for stage in stages):
        side = stage.shape[-1]
        at = ((torch.arange(side) + 0.5) / side - 0.5) * VIEW_DIAMETERS
        radii = torch.hypot(at[:, None], at) - torch.tensor(ZONES)[:, None, None]
        visible = functional.adaptive_avg_pool2d(as_batch(seen[..., None]), side)
        weights = torch.exp(-(radii**2) / (2 * 0.2**2)) * (visible + 1e-3)
        weights /= weights.sum((2, 3), keepdim=True)
        pooled.append(torch.einsum("nchw,nzhw->nzc", stage, weights).flatten(1))
    return torch.cat(pooled, dim=1).sqrt().numpy()
