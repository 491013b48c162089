"""The width network: it reads the photograph across each vessel, and gives the width there.

A likelihood's edges spread when a photograph is soft or dim. This network learns to discount that,
from the vessel itself and from the vessels around it.
"""

import torch
from torch import Tensor, nn

from napari_retina.networks.sections import OFFSETS

_FEATURES, _SHARED = 96, 32
_CELL = 128
"""About how far, in pixels, vessels tell each other of the focus and the light."""


def _layer(inputs: int, outputs: int, kernel: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = (0, dilation * (kernel // 2))
    convolution = nn.Conv2d(inputs, outputs, (1, kernel), 1, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class _Block(nn.Module):
    def __init__(self, kernel: int, dilation: int = 1) -> None:
        super().__init__()
        self.first = _layer(_FEATURES, _FEATURES, kernel, dilation)
        self.second = _layer(_FEATURES, _FEATURES)

    def forward(self, x: Tensor, vessel: Tensor) -> Tensor:
        return x + self.second(self.first(x * vessel).relu_())


class Gauge(nn.Module):
    """Takes (n, channels, 1, steps). Gives the log of each step's width."""

    stride = 1

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _layer(3 * len(OFFSETS) + 1, 2 * _FEATURES),
            nn.ReLU(inplace=True),
            _layer(2 * _FEATURES, _FEATURES),
            nn.ReLU(inplace=True),
        )
        self.alone = nn.ModuleList([_Block(3), _Block(3, 2)])
        self.tell = nn.Conv2d(_FEATURES, 2 * _SHARED, 1)
        self.hear = _layer(_SHARED, _FEATURES)
        self.informed = nn.ModuleList([_Block(1), _Block(3, 2), _Block(3, 2)])
        self.head = nn.Conv2d(_FEATURES, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        shape, depth, places, vessel = x.split([3 * len(OFFSETS), 1, 2, 1], 1)
        # Read from both sides, so that a mirrored vessel is as wide.
        mirrored = shape.unflatten(1, (-1, 3)).flip(1).flatten(1, 2)
        sides = torch.cat([torch.cat([side, depth], 1) for side in (shape, mirrored)])
        features = torch.add(*self.stem(sides).chunk(2))
        for block in self.alone:
            features = block(features, vessel)
        told, say = self.tell(features).chunk(2, 1)
        heard = _around(told[:, :, 0], (say.sigmoid() * vessel)[:, :, 0], places[:, :, 0].mT)
        features = features + self.hear(heard[:, :, None])
        for block in self.informed:
            features = block(features, vessel)
        return self.head(features).float() / 4 + 1.5


def _around(values: Tensor, weights: Tensor, places: Tensor) -> Tensor:
    """Average (n, channels, steps) values over the neighbourhood of each (n, steps, 2) place."""
    lines = torch.arange(9, device=places.device) * _CELL
    near = (-((places[..., None] - lines) / _CELL).square()).exp()
    cells = (near[:, :, 0, :, None] * near[:, :, 1, None, :]).flatten(2)
    total, weight = (torch.cat([values * weights, weights], 1) @ cells @ cells.mT).chunk(2, 1)
    return total / (weight + 0.1)
