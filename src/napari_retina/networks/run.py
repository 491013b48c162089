"""Run the networks, by the same code on CUDA, MPS or the CPU."""

from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from napari_retina.networks import inputs, store
from napari_retina.networks.device import choose_device
from napari_retina.networks.files import weights_file
from napari_retina.networks.landmarks import Landmarks, find_landmarks
from napari_retina.photo.frame import resize


def as_batch(images: np.ndarray) -> Tensor:
    """View (n, h, w, channels) as the float tensor (n, channels, h, w)."""
    return torch.from_numpy(images).permute(0, 3, 1, 2).float()


def for_inference[M: nn.Module](network: M, device: torch.device) -> M:
    """Fold each batch norm into the convolution before it, in place, and move to `device`."""
    for parent in list(network.eval().modules()):
        children = list(parent.named_children())
        for (first, convolution), (second, norm) in zip(children, children[1:], strict=False):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(convolution, norm))
                setattr(parent, second, nn.Identity())
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


@lru_cache(maxsize=8)
def _loaded(name: str, file: Path, _modified: int, device: torch.device) -> store.Network:
    return for_inference(store.load(name, file.parent), device)


class Networks:
    """The networks on one device. Photographs and fields are in the working frame."""

    def __init__(self, device: str | None = None, weights: Path | None = None) -> None:
        """A network that the `weights` folder lacks is the shipped one."""
        self.device, self.weights = choose_device(device), weights

    @staticmethod
    @torch.inference_mode()
    def apply(network: store.Network, image: np.ndarray) -> np.ndarray:
        """Return the (h, w, outputs) logits of an (h, w, channels) input of any size."""
        height, width = image.shape[:2]
        batch = as_batch(image[None]).to(next(network.parameters()).device)
        batch = functional.pad(batch, (0, -width % network.stride, 0, -height % network.stride))
        return network(batch)[0, :, :height, :width].permute(1, 2, 0).cpu().numpy()

    def _logits(self, name: str, image: np.ndarray) -> np.ndarray:
        file = weights_file(name, self.weights)
        return self.apply(_loaded(name, file, file.stat().st_mtime_ns, self.device), image)

    def vessels(self, rgb: np.ndarray, field: np.ndarray) -> np.ndarray:
        """Return the vessel likelihood, uint8 from 0 to 255."""
        logits = self._logits("vessels", inputs.vessel_input(rgb, field))[..., 0]
        return np.rint(255 * expit(logits) * field).astype(np.uint8)

    def artery_vein(self, rgb: np.ndarray, field: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
        """Return the log-odds of artery against vein, float32."""
        small = inputs.halve(field.astype(np.uint8)) > 0
        image = inputs.artery_vein_input(inputs.halve(rgb), small, inputs.vessel_hints(likelihood))
        logits = self._logits("artery_vein", image)
        return resize(logits[..., 0] - logits[..., 1], field.shape, cv2.INTER_LINEAR)

    def widths(self, sections: np.ndarray) -> np.ndarray:
        """Return the log of the width at each step of some `cross_sections`."""
        return self._logits("widths", sections)

    def landmarks(self, rgb: np.ndarray, field: np.ndarray) -> Landmarks:
        return find_landmarks(rgb, field, partial(self._logits, "disc"))
