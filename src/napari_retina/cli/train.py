"""`napari-retina train` and `napari-retina rebuild`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from napari_retina.cli import options
from napari_retina.cli.options import refusing, say

Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where the weights go.")]


def train(
    network: Annotated[Literal["vessels", "artery_vein", "disc", "widths"], typer.Argument()],
    data: Annotated[list[Path], typer.Argument(help="Folders with an index.csv of labels.")],
    out: Out,
    start: Annotated[
        str, Option(help='"shipped", "imagenet", "nothing", or a folder of weights.')
    ] = "shipped",
    steps: Annotated[int | None, Option(min=1, help="300 to fine-tune, else 5000.")] = None,
    validation: Annotated[float, Option(min=0, max=0.9, help="The share to validate on.")] = 0.2,
    hold_out: Annotated[
        list[str] | None, Option(metavar="SET", help="Validate on a whole set. Repeatable.")
    ] = None,
    folds: Annotated[int, Option(min=1, help="Cross-validate, then train on everything.")] = 1,
    patience: Annotated[
        int, Option(min=0, help="Stop after this many checks with no gain; 0 never does.")
    ] = 5,
    stochastic_weights: Annotated[
        bool,
        Option("--stochastic", help="Draw the artery and vein class weights anew for each batch."),
    ] = False,
    seed: int = 0,
    device: options.Device = None,
) -> None:
    """Fine-tune or train a network. The same command resumes a stopped run."""
    import numpy as np

    from napari_retina.training import run as training
    from napari_retina.training.loop import Schedule

    fresh = start in (training.IMAGENET, training.NOTHING)
    steps = steps or (5000 if fresh else 300)
    rate = 1.0 if fresh else training.FINE_TUNING_RATE
    run = training.Run(
        network,
        Schedule(steps, rate, min(200, max(1, steps // 10)), patience or None, seed),
        start if fresh or start == training.SHIPPED else Path(start),
        validation,
        hold_out or (),
        folds,
        stochastic_weights,
        device=device,
    )
    with refusing(ValueError):
        scores = training.train(run, data, out, say)
    if np.isfinite(scores).all():
        spread = f" ± {np.std(scores, ddof=1):.4f} over {folds} folds" if len(scores) > 1 else ""
        say(f"Validation: {np.mean(scores):.4f}{spread}")
    say(f"Use the weights with --weights {out}")


def rebuild(
    data: Annotated[Path, typer.Argument(help="The labelled photographs of the model card.")],
    out: Out,
    device: options.Device = None,
) -> None:
    """Train the shipped networks again, in the same stages."""
    from napari_retina.training.recipe import rebuild

    with refusing(ValueError):
        rebuild(data, out, device, say)
