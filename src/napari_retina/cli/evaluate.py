"""`napari-retina evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from napari_retina.cli import options
from napari_retina.cli.options import refusing, say


def evaluate(
    data: Annotated[Path, typer.Argument(help="A folder of labelled photographs, with index.csv.")],
    split: Annotated[
        str | None,
        Option(metavar="NAME", help='Which rows, or "all". By default "test", if there are any.'),
    ] = None,
    sets: Annotated[
        list[str] | None, Option("--set", metavar="NAME", help="Only this set. Repeatable.")
    ] = None,
    weights: options.Weights = None,
    device: options.Device = None,
    workers: options.Workers = None,
    out: Annotated[
        Path | None, Option(metavar="TABLE", help="Write each photograph's scores, CSV or XLSX.")
    ] = None,
) -> None:
    """Score the masks against labelled photographs: Dice, and artery/vein on centrelines."""
    from napari_retina.evaluation.masks_folder import labelled_rows, score_folder, summarise
    from napari_retina.study.progress import progress_bar
    from napari_retina.study.settings import Settings
    from napari_retina.study.tables import write_table
    from napari_retina.study.workers import BatchError

    with refusing(ValueError, BatchError):
        rows, split = labelled_rows(data, split, sets or ())
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
        with progress_bar() as (report, _):
            settings = Settings(weights=weights, device=device)
            scores = score_folder(data, rows, settings, workers, report)
        failed = scores[scores["status"] == "error"]
        for row in failed.itertuples():
            say(f"{row.file}: {row.reason}", err=True)
        say(f'{len(scores) - len(failed)} of {len(scores)} photographs scored (split "{split}").')
        if len(summary := summarise(scores)):
            say(summary.to_string(index=False, float_format="%.3f"))
        if out:
            write_table(scores, out)
    if len(failed):
        raise typer.Exit(options.SOME_FAILED)
