"""Bring a task's batches to the device, from this process or from several."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

type Batches = Iterator[tuple[Tensor, Tensor]]


@dataclass
class _Stream(IterableDataset):
    batches: Callable[[Generator], Batches]
    seed: Sequence[int]

    def __iter__(self) -> Batches:
        if not (worker := get_worker_info()):
            return self.batches(np.random.default_rng(self.seed))
        cv2.setNumThreads(0)
        batches = self.batches(np.random.default_rng([*self.seed, worker.id]))
        # Half precision halves what goes between the processes.
        return ((images.half(), targets) for images, targets in batches)


def feed(
    batches: Callable[[Generator], Batches], seed: Sequence[int], workers: int, device: torch.device
) -> Batches:
    """Yield float tensors on `device`. A uint8 target is a share of 255."""
    loader = DataLoader(
        _Stream(batches, seed),
        batch_size=None,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        # Forked workers share the photographs, where others would each get a copy.
        multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
    )
    for batch in loader:
        images, targets = (part.to(device, non_blocking=True) for part in batch)
        yield images.float(), targets / 255 if targets.dtype == torch.uint8 else targets
