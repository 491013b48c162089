"""Train one network on labelled folders: the validation cut, the starting weights, the folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from napari_retina.networks import store, unet
from napari_retina.networks.device import choose_device
from napari_retina.training.data import Example, training_examples
from napari_retina.training.gauging import WidthTask
from napari_retina.training.landmarks import DiscTask
from napari_retina.training.loop import Schedule, Task, fit, load_imagenet
from napari_retina.training.patches import ArteryVeinTask, VesselTask

SHIPPED, IMAGENET, NOTHING = "shipped", "imagenet", "nothing"
FINE_TUNING_RATE = 0.25


@dataclass(frozen=True)
class Run:
    network: str
    schedule: Schedule
    start: str | Path = SHIPPED
    """`SHIPPED`, `IMAGENET`, `NOTHING`, or a folder of weights."""
    validation: float = 0.2
    """The share of the groups to validate on."""
    hold_out: Sequence[str] = ()
    """Sets to validate on instead, so that a whole camera is unseen."""
    folds: int = 1
    stochastic_weights: bool = False
    device: str | None = None


def train(
    run: Run, data: Sequence[Path], out: Path, report: Callable[[str], None] = print
) -> list[float]:
    """Write `out/NETWORK.safetensors`, and return the validation score of each fold.

    With several folds, each is trained in `out/fold-N`, and then every example trains the result.
    """
    task = _task(run, out)
    prepared = [
        (e, item) for root in data for e in training_examples(root) if (item := task.prepare(e))
    ]
    if not prepared:
        raise ValueError(
            f"No training row has the labels that the {run.network} network learns from."
        )
    examples, items = zip(*prepared, strict=True)

    def one(held: np.ndarray, folder: Path) -> float:
        learning, judging = (
            [item for item, h in zip(items, held, strict=True) if h == side]
            for side in (False, True)
        )
        if not learning:
            raise ValueError("Every photograph is held out, so none is left to train on.")
        report(f"Training on {len(learning)} photographs, validating on {len(judging)}.")
        folder.mkdir(parents=True, exist_ok=True)
        schedule = run.schedule if judging else replace(run.schedule, patience=None)
        file = folder / f"{run.network}.safetensors"
        return fit(_starting_network(run), task, learning, judging, schedule, file, report)

    cuts = validation_cuts(examples, run)
    if len(cuts) == 1:
        return [one(cuts[0], out)]
    scores = [one(held, out / f"fold-{fold}") for fold, held in enumerate(cuts, 1)]
    one(np.zeros(len(items), bool), out)
    return scores


def validation_cuts(examples: Sequence[Example], run: Run) -> list[np.ndarray]:
    """Return which examples each fold validates on. A group is never on both sides."""
    if run.hold_out:
        if unknown := set(run.hold_out) - {example["set"] for example in examples}:
            raise ValueError(
                f"No set named {', '.join(sorted(unknown))} has labels for this network."
            )
        return [np.array([example["set"] in run.hold_out for example in examples])]
    groups = sorted({example.group for example in examples})
    order = dict(zip(groups, np.random.default_rng(0).permutation(len(groups)), strict=True))
    rank = np.array([order[example.group] for example in examples])
    if run.folds > len(groups):
        raise ValueError(
            f"{run.folds} folds need as many groups of photographs, and there are {len(groups)}."
        )
    if run.folds > 1:
        return [rank % run.folds == fold for fold in range(run.folds)]
    return [rank < min(round(run.validation * len(groups)), len(groups) - 1)]


def _task(run: Run, out: Path) -> Task:
    if run.network == "artery_vein":
        return ArteryVeinTask(out, run.stochastic_weights, run.device)
    if run.network == "widths":
        return WidthTask(out, run.device)
    return VesselTask() if run.network == "vessels" else DiscTask()


def _starting_network(run: Run) -> store.Network:
    torch.manual_seed(run.schedule.seed)
    if isinstance(run.start, Path) and not (run.start / f"{run.network}.safetensors").exists():
        raise ValueError(f"{run.start} has no {run.network}.safetensors to start from.")
    if run.start in (IMAGENET, NOTHING):
        network = store.build(run.network)
        if run.start == IMAGENET and isinstance(
            encoder := getattr(network, "encoder", None), unet.ResNetEncoder
        ):
            load_imagenet(encoder)
    else:
        network = store.load(run.network, None if run.start == SHIPPED else Path(run.start))
    return network.to(choose_device(run.device))
