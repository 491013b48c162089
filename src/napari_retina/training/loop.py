"""The training loop, with checkpoints, resume and early stopping."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor

from napari_retina.networks import store
from napari_retina.networks.device import has_fast_bfloat16
from napari_retina.networks.unet import ResNetEncoder
from napari_retina.training.optimizer import Optimizer

WARM_UP = 40
IMAGENET = "timm/resnet18.a1_in1k"


class Task(Protocol):
    """What one network learns from, and how it is judged."""

    rate: float

    def prepare(self, example: Any) -> Any: ...
    def batches(self, items: list[Any], rng: Generator, /) -> Iterator[tuple[Tensor, Tensor]]: ...
    def loss(self, logits: Tensor, target: Tensor) -> Tensor: ...
    def score(self, network: store.Network, item: Any, /) -> float: ...


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 1.0
    """A multiple of the task's own learning rate."""
    check_every: int = 200
    patience: int | None = None
    """Stop after this many checks with no better validation score, and keep the best."""
    seed: int = 0


def load_imagenet(encoder: ResNetEncoder) -> None:
    """Give an encoder ImageNet's weights, fetched from huggingface.co. Extra inputs start small."""
    from huggingface_hub import hf_hub_download

    state = load_file(hf_hub_download(IMAGENET, "model.safetensors"))
    first = state["conv1.weight"]
    extra = 0.02 * torch.randn_like(encoder.state_dict()["conv1.weight"][:, 3:])
    state["conv1.weight"] = torch.cat([first, extra], dim=1)
    encoder.load_state_dict({key: state[key] for key in encoder.state_dict()})


def _score(task: Task, network: store.Network, validation: Sequence[Any]) -> float:
    scores = [s for item in validation if np.isfinite(s := task.score(network, item))]
    return float(np.mean(scores)) if scores else np.nan


def fit(
    network: store.Network,
    task: Task,
    train: list[Any],
    validation: Sequence[Any],
    schedule: Schedule,
    out: Path,
    report: Callable[[str], None] = print,
) -> float:
    """Train, writing the averaged weights to `out` at each check. Returns the validation score.

    A checkpoint beside `out` lets the same call go on from where it was stopped.
    """
    device = next(network.parameters()).device
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = copy.deepcopy(network).eval()
    both = torch.nn.ModuleDict({"network": network, "average": average})
    checkpoint = out.with_suffix(".checkpoint")
    done, before, best, stale = 0, np.nan, -np.inf, 0
    if checkpoint.exists():
        state = load_file(checkpoint)
        progress = state.pop("progress").tolist()
        done, best, stale = int(progress[0]), progress[1], int(progress[2])
        both.load_state_dict(state)
        report(f"Resuming at step {done}.")
    elif schedule.patience:
        # Training must beat the starting weights to replace them.
        before = best = _score(task, average, validation)
        store.save(average, out)
        report(f"Before training: validation {best:.4f}")
    optimizer = Optimizer(network)
    torch.manual_seed(schedule.seed + done)
    batches = task.batches(train, np.random.default_rng([schedule.seed, done]))
    network.train()
    losses = []
    for step in range(done + 1, schedule.steps + 1):
        if schedule.patience and stale >= schedule.patience:
            report(f"Stopped early: no gain in {stale} checks.")
            break
        images, targets = next(batches)
        with torch.autocast(device.type, torch.bfloat16, has_fast_bfloat16(device)):
            found = network(images.to(device))
        loss = task.loss(found.float(), targets.to(device))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        ramp = min((step - done) / WARM_UP, 1.0, 1.25 * (1 - (step - 1) / schedule.steps))
        optimizer.step(task.rate * schedule.rate * ramp)
        losses.append(loss.item())
        for mean, now in zip(
            average.state_dict().values(), network.state_dict().values(), strict=True
        ):
            if mean.is_floating_point():
                mean.lerp_(now, max(0.02, 1 / step))
        if step % schedule.check_every and step < schedule.steps:
            continue
        score = _score(task, average, validation)
        if schedule.patience and score <= best:
            stale += 1
        else:
            best, stale = score, 0
            store.save(average, out)
        state = {key: value.cpu().contiguous() for key, value in both.state_dict().items()}
        store.write(state | {"progress": torch.tensor([step, best, stale])}, checkpoint)
        judged = f", validation {score:.4f}" if np.isfinite(score) else ""
        report(f"Step {step} of {schedule.steps}: loss {np.mean(losses):.4f}{judged}")
        losses.clear()
    if schedule.patience and best == before:
        report("Training gained nothing on the validation photographs: the starting weights stay.")
    elif not validation:
        report("No photograph was left to validate on, so these weights are unchecked.")
    return best
