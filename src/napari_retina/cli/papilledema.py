"""`napari-retina papilledema`: evaluate, train and stress the disc swelling classifier."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(help="Evaluate or train the disc swelling classifier.", no_args_is_help=True)

Labels = Annotated[
    Path,
    typer.Argument(
        help="A table (file, label, group), or a folder that holds normal/, swollen/ and pseudo/."
    ),
]
Unlabelled = Annotated[
    bool, typer.Option("--unlabelled-normal", help="Take rows without a label as normal discs.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or mps. By default, the fastest.")]


@app.command()
def evaluate(
    labels: Labels,
    out: Annotated[Path, typer.Option(help="Folder for tables and plots.")] = Path("papilledema"),
    paper: Annotated[
        bool, typer.Option("--paper", help="Leave the default method out of the comparison.")
    ] = False,
    unlabelled_normal: Unlabelled = False,
    device: Device = None,
) -> None:
    """Repeat the paper's experiments on a labelled set, by 10-fold cross-validation."""
    from napari_retina.evaluation.papilledema import run_experiments
    from napari_retina.evaluation.papilledema_report import describe, write_report

    with _sentences():
        discs, left_out = _discs(labels, unlabelled_normal, not paper, device, out)
        experiments = run_experiments(discs, not paper, _progress("Folds"))
        write_report(experiments, left_out, out)
    typer.echo(f"{describe(experiments)}\nTables and plots are in {out}.")


@app.command()
def train(
    labels: Labels,
    out: Annotated[Path, typer.Option(help="File to write.")] = Path("swelling.safetensors"),
    paper: Annotated[bool, typer.Option("--paper", help="Use the 26 features alone.")] = False,
    unlabelled_normal: Unlabelled = False,
    device: Device = None,
) -> None:
    """Fit a classifier to your own labelled discs."""
    from napari_retina.training import swelling

    with _sentences():
        if out.exists():
            raise ValueError(f"{out} is already there: remove it, or give another --out.")
        discs, _ = _discs(labels, unlabelled_normal, not paper, device, out.parent)
        swelling.train(discs, paper).save(out)
    typer.echo(f"Wrote {out}. Use it with `napari-retina analyze --classifier {out}`.")


@app.command()
def stress(
    labels: Labels,
    out: Annotated[Path, typer.Option(help="Folder for stress.csv.")] = Path("papilledema"),
    classifier: Annotated[Path | None, typer.Option(help="By default, the shipped one.")] = None,
    each: Annotated[int, typer.Option(min=1, help="Most photographs of each class.")] = 50,
    device: Device = None,
) -> None:
    """Blur, sharpen, recolour and re-crop labelled photographs, and count the findings."""
    from napari_retina.evaluation import papilledema_stress
    from napari_retina.study.tables import write_table
    from napari_retina.training.swelling_labels import read_labels

    with _sentences():
        cases = papilledema_stress.choose(read_labels(labels), each)
        out.mkdir(parents=True, exist_ok=True)
        table = papilledema_stress.stress(cases, classifier, device, _progress("Photographs"))
        write_table(table, out / "stress.csv")
    typer.echo(papilledema_stress.summarise(table).to_string(index=False))


def _discs(
    labels: Path, unlabelled_normal: bool, alter: bool, device: str | None, folder: Path
) -> tuple[Any, dict[str, str]]:
    """Describe the discs. `folder` is made first, so that a bad one wastes no time."""
    from napari_retina.training.swelling_labels import STATES, read_labels
    from napari_retina.training.swelling_set import describe_all

    cases = read_labels(labels, unlabelled_normal)
    folder.mkdir(parents=True, exist_ok=True)
    discs, left_out = describe_all(cases, alter, device, _progress("Photographs"))
    for name, reason in left_out.items():
        typer.echo(f"Left out {name}: {reason}", err=True)
    counts = ", ".join(f"{(discs.states == state).sum()} {state}" for state in STATES)
    typer.echo(f"{counts}, in {len(set(discs.groups))} groups; {len(left_out)} left out.")
    return discs, left_out


def _progress(description: str) -> Any:
    from rich.console import Console
    from rich.progress import track

    return partial(track, description=description, console=Console(stderr=True), transient=True)


@contextmanager
def _sentences() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
