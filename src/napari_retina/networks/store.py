"""Weights on disk: one safetensors file a network, in half precision."""

from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from napari_retina.atomic import replacing
from napari_retina.networks.files import weights_file
from napari_retina.networks.gauge import Gauge
from napari_retina.networks.unet import LightEncoder, ResNetEncoder, UNet

NAMES = ("vessels", "artery_vein", "disc", "widths")
type Network = UNet | Gauge


def build(name: str) -> Network:
    """Return the untrained network of one of `NAMES`."""
    if name == "vessels":
        return UNet(LightEncoder(), (96, 64, 40, 24), 1)
    if name == "artery_vein":
        return UNet(ResNetEncoder(5), (128, 96, 48, 16), 2, dilations=(2,))
    if name == "disc":
        return UNet(ResNetEncoder(), (96, 64, 32), 6, dilations=(2, 4))
    if name == "widths":
        return Gauge()
    raise ValueError(f"There is no network named {name!r}.")


def load(name: str, folder: Path | None = None) -> Network:
    network, file = build(name), weights_file(name, folder)
    try:
        network.load_state_dict(load_file(file))
    except (SafetensorError, RuntimeError) as error:
        raise ValueError(f"{file} is damaged, or is not the {name} network.") from error
    return network.eval()


def save(network: nn.Module, path: Path) -> None:
    """Write by rename, so that a reader never sees half a file."""
    state = {
        # Variances can pass the largest half-precision number.
        key: (value.to(torch.float16) if value.ndim == 4 else value).cpu().contiguous()
        for key, value in network.state_dict().items()
    }
    write(state, path)


def write(tensors: dict[str, torch.Tensor], path: Path) -> None:
    with replacing(path) as file:
        file.write(safetensors.torch.save(tensors))
