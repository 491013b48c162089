"""`napari-retina agree`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from napari_retina.cli.options import refusing, say


def agree(
    results: Annotated[Path, Argument(help="The folder or table of `napari-retina analyze`.")],
    reference: Annotated[Path, Argument(help="CSV or XLSX: file names and graders' values.")],
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column of RESULTS. By default each that both tables have."),
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column of REFERENCE, if named otherwise. One a grader."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default agreement/, beside the results.")
    ] = None,
) -> None:
    """Compare results with graders' values: errors, Pearson, ICC and Bland-Altman plots."""
    from napari_retina.evaluation.agreement_report import describe, write_report
    from napari_retina.evaluation.agreement_tables import compare_tables
    from napari_retina.study.tables import UnreadableTable

    with refusing(UnreadableTable):
        comparisons, notes = compare_tables(results, reference, column or (), against or ())
        for note in notes:
            say(note, err=True)
        for comparison in comparisons:
            say(describe(comparison) + "\n")
        folder = out or (results if results.is_dir() else results.parent) / "agreement"
        for path in write_report(comparisons, folder):
            say(f"Wrote {path}")
