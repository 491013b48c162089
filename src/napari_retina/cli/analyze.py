"""`napari-retina analyze`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from napari_retina.cli import options
from napari_retina.cli.options import refusing, say

if TYPE_CHECKING:
    from napari_retina.study.batch import Summary


def analyze(
    inputs: Annotated[
        list[Path],
        typer.Argument(readable=False, help="Photographs, and folders to search at any depth."),
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where the results go.")],
    pixel_size: Annotated[
        float | None,
        Option(metavar="UM", help="Micrometres a pixel."),
    ] = None,
    metadata: Annotated[
        Path | None,
        Option(
            metavar="TABLE", help="CSV or XLSX: file, pixel size, eye, participant, visit, camera."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Copy another column of the metadata. Repeatable."),
    ] = None,
    calibration: Annotated[
        Path | None, Option(metavar="TABLE", help="Pixel sizes from `napari-retina calibrate`.")
    ] = None,
    dicom_tag: Annotated[
        list[str] | None,
        Option(metavar="KEYWORD", help="Copy a DICOM field, such as PatientID. Repeatable."),
    ] = None,
    framing: Annotated[
        Literal["whole", "disc"] | None,
        Option(case_sensitive=False, help="Whole fields, or close-ups. By default recognised."),
    ] = None,
    weights: options.Weights = None,
    classifier: Annotated[
        Path | None, Option(metavar="FILE", help="Your own swelling classifier.")
    ] = None,
    device: options.Device = None,
    workers: options.Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use a dask.distributed scheduler's workers.")
    ] = None,
    no_overlays: Annotated[bool, Option("--no-overlays", help="Write no pictures.")] = False,
    no_analyses: Annotated[bool, Option("--no-analyses", help="Save no .retina files.")] = False,
) -> None:
    """Measure photographs into DIR/results.csv. The same command resumes a stopped run.

    Exits with 0 if every file was analysed, 1 if some failed, and 2 if the run could not finish.
    """
    from napari_retina.study.batch import BatchError, run_batch
    from napari_retina.study.progress import progress_bar
    from napari_retina.study.settings import Settings

    with refusing(ValueError):
        settings = Settings(
            pixel_size_um=pixel_size,
            framing=framing,
            weights=weights,
            classifier=classifier,
            device=device,
            metadata=metadata,
            keep=tuple(keep or ()),
            calibration=calibration,
            dicom_tags=tuple(dicom_tag or ()),
            overlays=not no_overlays,
            analyses=not no_analyses,
        )
    # A cluster's time limit sends SIGTERM, which should end the run as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with refusing(BatchError), progress_bar() as (report, tell):
            summary = run_batch(
                inputs,
                out,
                settings,
                workers=workers,
                scheduler=scheduler,
                progress=report,
                tell=tell,
            )
    except KeyboardInterrupt:
        say("Stopped. What was finished is kept, and the same command resumes.", err=True)
        raise typer.Exit(options.INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGTERM, before)
    _report(summary)


def _report(summary: "Summary") -> None:
    counts = summary.counts
    for name, reason in summary.errors:
        say(f"{name}: {reason}", err=True)
    if more := counts["error"] - len(summary.errors):
        say(f"The table gives the reasons for {more} more.", err=True)
    earlier = counts.total() - summary.analysed
    say(
        f"{counts['ok']} ok, {counts['ungradable']} ungradable, {counts['error']} failed"
        + (f" ({earlier} finished earlier)." if earlier else ".")
    )
    why = ", whose reason column says why a row is ungradable" if counts["ungradable"] else ""
    say(f"Results: {summary.table}{why}")
    if summary.table.name != "results.csv":
        raise typer.Exit(options.REFUSED)
    if counts["error"]:
        raise typer.Exit(options.SOME_FAILED)
