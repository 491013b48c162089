"""The stages that made the shipped networks."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from napari_retina.networks.run import Networks
from napari_retina.training.data import training_examples
from napari_retina.training.loop import Schedule
from napari_retina.training.run import IMAGENET, NOTHING, Run, train
from napari_retina.training.teaching import Teacher, label_by_model, mark_foveas

THIN_LABELS = ("gave",)
"""This set's vessels are drawn about a third thinner than any other's, so they teach no widths."""
TAUGHT = {"chase": 1, "fives": 1, "orvs": 1, "drishti": 2, "idrid-centres": 3}
"""The sets that get model-labelled arteries and veins: every photograph, or every nth."""
FOVEAS = ("odir", "jsiec", "hrf", "drive", "gave", "fives", "drishti")
"""The sets that get model-labelled foveas."""


def rebuild(data: Path, out: Path, device: str | None, report: Callable[[str], None]) -> None:
    """Train into `out`. The earlier stages and the model-labelled masks stay in folders in it."""
    first, second, third = (out / name for name in ("first", "second", "third"))
    kinds, foveas = (out / "model-labelled" / name for name in ("artery_vein", "fovea"))

    def stage(folder: Path, run: Run, *more: Path) -> None:
        report(f"Training {run.network} into {folder}")
        train(replace(run, device=device), [data, *more], folder, report)

    stage(first, Run("disc", Schedule(1600), IMAGENET, validation=0.1))
    stage(first, Run("vessels", Schedule(6000), NOTHING, hold_out=THIN_LABELS))
    stage(first, Run("artery_vein", Schedule(1200), IMAGENET, hold_out=THIN_LABELS))

    stage(second, Run("disc", Schedule(2200, 0.7, seed=5), first, validation=0.1))
    stage(second, Run("vessels", Schedule(5000, 0.5, seed=2), first, hold_out=THIN_LABELS))
    stage(second, Run("artery_vein", Schedule(3800, 0.75, seed=1), first, validation=0))

    report(f"Labelling into {kinds}")
    examples = training_examples(data)
    sets = ([e for e in examples if e["set"] == name][::nth] for name, nth in TAUGHT.items())
    label_by_model([e for chosen in sets for e in chosen], Teacher(device, second), kinds)

    stage(third, Run("disc", Schedule(700, 0.35, seed=11), second, validation=0.1))
    stage(out, Run("vessels", Schedule(10_500, 0.5, seed=7), second, hold_out=THIN_LABELS))
    stage(out, Run("artery_vein", Schedule(10_000, 0.65, seed=9), second, validation=0), kinds)
    stage(out, Run("widths", Schedule(18_000), NOTHING, hold_out=(*THIN_LABELS, "orvs")), kinds)

    report(f"Labelling into {foveas}")
    mark_foveas([e for e in examples if e["set"] in FOVEAS], Networks(device, third), foveas)
    stage(out, Run("disc", Schedule(1500, 0.45, seed=21), third, validation=0.1), foveas)
