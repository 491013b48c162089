"""The three U-Nets. Each takes (n, channels, h, w), h and w multiples of 16, and gives logits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDE = 16


def _unit(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    padding = dilation * (kernel - 1) // 2
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    """ResNet's basic block, with the parameter names that its published weights use."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = _unit(inputs, outputs, 3, stride, dilation)
        self.conv2, self.bn2, _ = _unit(outputs, outputs, 3, 1, dilation)
        self.downsample = _unit(inputs, outputs, 1, stride)[:2] if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return y.add_(self.downsample(x)).relu_()


class ResNetEncoder(nn.Module):
    """ResNet-18 to its third stage. Gives features at strides 2, 4, 8 and 16."""

    widths = (64, 64, 128, 256)

    def __init__(self, inputs: int = 3) -> None:
        super().__init__()
        self.conv1, self.bn1, _ = _unit(inputs, 64, 7, 2)
        self.layer1 = nn.Sequential(Residual(64, 64), Residual(64, 64))
        self.layer2 = nn.Sequential(Residual(64, 128, 2), Residual(128, 128))
        self.layer3 = nn.Sequential(Residual(128, 256, 2), Residual(256, 256))

    def forward(self, x: Tensor) -> list[Tensor]:
        half = self.bn1(self.conv1(x)).relu_()
        quarter = self.layer1(functional.max_pool2d(half, 3, 2, 1))
        eighth = self.layer2(quarter)
        return [half, quarter, eighth, self.layer3(eighth)]


class LightEncoder(nn.Module):
    """A narrow encoder, cheap enough for the whole working frame. Strides 2, 4, 8 and 16."""

    widths = (24, 40, 64, 96)

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [nn.Sequential(_unit(3, 24, 6, 2), _unit(24, 24))]
            + [
                nn.Sequential(_unit(inputs, outputs, 2, 2), Residual(outputs, outputs))
                for inputs, outputs in zip(self.widths, self.widths[1:], strict=False)
            ]
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for stage in self.stages:
            features.append(x := stage(x))
        return features


class UNet(nn.Module):
    """An encoder, a decoder with added skips, and a head that restores the input's size."""

    stride = STRIDE

    def __init__(
        self,
        encoder: ResNetEncoder | LightEncoder,
        widths: Sequence[int],
        outputs: int,
        dilations: Sequence[int] = (),
    ) -> None:
        """`widths` are the decoder's, from stride 16 up; `dilations` widen its view there."""
        super().__init__()
        self.encoder = encoder
        skips = encoder.widths[::-1]
        self.bottom = nn.Sequential(
            _unit(skips[0], widths[0], 1),
            *(Residual(widths[0], widths[0], dilation=dilation) for dilation in dilations),
        )
        steps = list(zip(widths, widths[1:], skips[1:], strict=False))
        self.narrow = nn.ModuleList(_unit(below, width, 1)[:2] for below, width, _ in steps)
        self.skip = nn.ModuleList(_unit(skip, width, 1)[:2] for _, width, skip in steps)
        self.merge = nn.ModuleList(_unit(width, width) for _, width, _ in steps)
        stride = STRIDE >> len(steps)
        self.head = nn.Sequential(
            nn.Conv2d(widths[-1], outputs * 4, 3, padding=1),
            nn.PixelShuffle(2),
            nn.Upsample(scale_factor=stride // 2, mode="bilinear") if stride > 2 else nn.Identity(),
        )

    def forward(self, x: Tensor) -> Tensor:
        features = self.encoder(x.contiguous(memory_format=torch.channels_last))
        x = self.bottom(features.pop())
        for narrow, skip, merge in zip(self.narrow, self.skip, self.merge, strict=True):
            x = functional.interpolate(narrow(x), scale_factor=2, mode="bilinear")
            x = merge(x.add_(skip(features.pop())).relu_())
        return self.head(x)
