"""Batch the networks on a GPU: workers prepare and trace, and one process holds the device."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from napari_retina.networks import store
from napari_retina.networks.device import choose_device
from napari_retina.networks.run import Networks, as_batch, for_inference
from napari_retina.study.relay import Address, ask

BATCH_PIXELS = 4 * 1024 * 1024
"""The most that goes through a network at once."""


@cache
def _stride(name: str) -> int:
    return store.build(name).stride


class RelayedNetworks(Networks):
    """A worker's networks, which run in the process at `address`."""

    def __init__(self, address: Address) -> None:
        super().__init__("cpu")
        self.address = address

    def _logits(self, name: str, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        stride = _stride(name)
        padded = np.pad(image, ((0, -height % stride), (0, -width % stride), (0, 0)))
        return ask(self.address, (name, padded))[:height, :width]


class Batcher:
    """Answers requests, each a network's name and its input, in batches of one shape."""

    def __init__(self, device: str | None, weights: Path | None) -> None:
        self._device, self._weights = choose_device(device), weights
        self._network = cache(self._load)

    def _load(self, name: str) -> nn.Module:
        return for_inference(store.load(name, self._weights), self._device)

    @torch.inference_mode()
    def __call__(self, requests: Sequence[tuple[str, np.ndarray]]) -> list[np.ndarray]:
        alike = defaultdict(list)
        for place, (name, image) in enumerate(requests):
            alike[name, image.shape].append(place)
        answers: dict[int, np.ndarray] = {}
        for (name, (height, width, _)), places in alike.items():
            most = max(1, BATCH_PIXELS // (height * width))
            for first in range(0, len(places), most):
                chosen = places[first : first + most]
                batch = as_batch(np.stack([requests[place][1] for place in chosen]))
                logits = self._network(name)(batch.to(self._device))
                answers.update(zip(chosen, logits.permute(0, 2, 3, 1).cpu().numpy(), strict=True))
        return [answers[place] for place in range(len(requests))]
