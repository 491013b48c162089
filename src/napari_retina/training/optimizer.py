"""Orthogonalised momentum (Muon, Jordan 2024) for convolutions, AdamW for the rest."""

import torch
from torch import Tensor, nn


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1 by Newton-Schulz iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Optimizer:
    """Turns each batch-normalised kernel by a set share of its own length a step.

    One rate then suits pretrained and fresh layers alike, whatever their scale.
    """

    def __init__(self, network: nn.Module) -> None:
        self.kernels = [
            module.weight
            for module in network.modules()
            if isinstance(module, nn.Conv2d) and module.bias is None
        ]
        self.momenta = [torch.zeros_like(kernel) for kernel in self.kernels]
        rest = [p for p in network.parameters() if all(p is not k for k in self.kernels)]
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.0)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for kernel, momentum in zip(self.kernels, self.momenta, strict=True):
            assert kernel.grad is not None
            momentum.lerp_(kernel.grad, 0.1)
            turn = _orthogonalise(kernel.grad.lerp_(momentum, 0.9).flatten(1)).reshape(kernel.shape)
            length = kernel.norm()
            kernel.sub_(turn * (rate * length / (turn.norm() + 1e-12)))
            kernel.mul_(length / kernel.norm())
            kernel.grad = None
        self.adam.param_groups[0]["lr"] = rate / 4
        self.adam.step()
        self.adam.zero_grad()
