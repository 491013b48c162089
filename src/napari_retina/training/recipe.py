"""The stages that made the shipped networks."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from napari_retina.training.loop import Schedule
from napari_retina.training.run import IMAGENET, NOTHING, Run, train

THIN_LABELS = ("gave",)
"""This set's vessels are drawn about a third thinner than any other's, so they teach no widths."""


def rebuild(data: Path, out: Path, device: str | None, report: Callable[[str], None]) -> None:
    """Train into `out`. The early stages, whose held-out camera served for tuning, stay in it."""
    early = out / "early"
    stages = [
        (Run("disc", Schedule(1600), IMAGENET, validation=0.1), out),
        (Run("vessels", Schedule(6000), NOTHING, hold_out=THIN_LABELS), early),
        (Run("artery_vein", Schedule(1200), IMAGENET, hold_out=THIN_LABELS), early),
        (Run("artery_vein", Schedule(3800, 0.75, seed=1), early, validation=0, vessels=early), out),
        (Run("vessels", Schedule(5000, 0.5, seed=2), early, hold_out=THIN_LABELS), out),
    ]
    for number, (run, folder) in enumerate(stages, 1):
        report(f"Stage {number} of {len(stages)}: {run.network}")
        train(replace(run, device=device), [data], folder, report)
