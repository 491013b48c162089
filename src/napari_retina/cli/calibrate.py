"""`napari-retina calibrate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from napari_retina.cli import options
from napari_retina.cli.options import refusing, say


def calibrate(
    source: Annotated[
        Path,
        typer.Argument(
            help="The folder or table of `napari-retina analyze`, or photographs' folder."
        ),
    ],
    out: Annotated[
        Path | None,
        Option(metavar="TABLE", help="By default calibration.csv, beside the results or here."),
    ] = None,
    disc_um: Annotated[
        float, Option(min=500, max=4000, metavar="UM", help="The median disc's diameter.")
    ] = 1800,
    min_discs: Annotated[
        int, Option(min=1, metavar="N", help="The fewest eyes that calibrate a camera.")
    ] = 10,
) -> None:
    """Give each camera one pixel size, from the median of its unswollen discs."""
    from napari_retina.study import calibration
    from napari_retina.study.batch import BatchError, analyze_many
    from napari_retina.study.output import Output, read_results
    from napari_retina.study.tables import UnreadableTable, write_table

    with refusing(UnreadableTable, BatchError):
        if not source.is_dir():
            home, results = source.parent, read_results(source)
        elif Output(source).exists():
            home, results = source, Output(source).table()
        else:
            home, results = Path(), analyze_many(source)
        cameras = calibration.calibrate(results, disc_um, min_discs)
        for row in cameras.head(20).itertuples():
            camera = f"{row.camera} {row.photo_width_px} × {row.photo_height_px}".strip()
            if not row.pixel_size_um > 0:
                say(f"{camera}: too few unswollen discs ({row.discs}); it takes {min_discs}.")
                continue
            interval = f" (95%: {row.low_um:.2f} to {row.high_um:.2f})" if row.low_um > 0 else ""
            say(f"{camera}: {row.pixel_size_um:.4g} µm a pixel{interval}, from {row.discs} discs.")
        if len(cameras) > 20:
            say(f"There are {len(cameras) - 20} more cameras or picture sizes.")
        if cameras["pixel_size_um"].isna().all():
            say("No camera has enough unswollen discs, so nothing was written.", err=True)
            raise typer.Exit(options.SOME_FAILED)
        out = out or home / "calibration.csv"
        out.parent.mkdir(parents=True, exist_ok=True)
        write_table(cameras, out)
    say(f'To apply it, run `napari-retina analyze` again with --calibration "{out}".')
