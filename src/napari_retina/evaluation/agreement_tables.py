"""Pair a table of results with a table of graders' values, by file name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from napari_retina.evaluation.agreement import (
    FEWEST_PAIRS,
    Agreement,
    CategoryAgreement,
    agreement,
    category_agreement,
)
from napari_retina.study.metadata import EYES, HEADINGS
from napari_retina.study.names import file_column, find_column, is_file_heading, match_names
from napari_retina.study.output import Output
from napari_retina.study.tables import (
    MISSING,
    TRUTHS,
    UnreadableTable,
    column_key,
    named_column,
    parse_numbers,
    read_table,
    some,
)

_SUMMARY_ROW = re.compile(r"mean|average|median|sd|std|stdev|min|max|total|sum|count")
_NOT_MEASURED = {"status", "reason", "withheld", "sha256", *HEADINGS} - {"eye"}
_CATEGORIES = (
    {word: "yes" if truth else "no" for word, truth in TRUTHS.items()}
    | {"y": "yes", "1": "yes", "n": "no", "0": "no"}
    | EYES
)


@dataclass(frozen=True)
class Comparison:
    column: str
    against: str
    pairs: pd.DataFrame
    """`measured` and `reference`, by file, where both have a value."""
    withheld: int
    """Photographs that the graders measured and the results leave empty."""
    figures: Agreement | CategoryAgreement


def compare_tables(
    results: Path, reference: Path, columns: Sequence[str] = (), against: Sequence[str] = ()
) -> tuple[list[Comparison], list[str]]:
    """Return the comparisons, and sentences on what was left out. Raises `UnreadableTable`.

    Each of `columns` meets the reference's column of the same name, or each of `against`. With
    neither, every column that both tables have is compared.
    """
    output = Output(results if results.is_dir() else results.parent)
    results = output.results if results.is_dir() else results
    ours, our_files = _read(results)
    theirs, their_files = _read(reference)
    if len(twice := our_files[our_files.duplicated()]):
        raise UnreadableTable(f"{results.name} has several rows for {some(twice.unique())}.")
    our_rows = {name: number for number, name in our_files.items()}
    typed = their_files.to_dict()
    matches = match_names(typed, our_rows, output.photographs() if output.exists() else Path())
    notes = matches.notes(typed, reference)

    if columns or against:
        couples = [
            (named_column(ours, column, results), named_column(theirs, other, reference))
            for column in columns or ["avr"]
            for other in against or [column]
        ]
    else:
        couples = [
            (column, other)
            for other in theirs
            if (column := find_column(ours, [re.escape(column_key(other))]))
            and column not in _NOT_MEASURED
        ]
    if not couples:
        raise UnreadableTable(
            f"The tables share no column: choose with --column and --against. "
            f"{reference.name} has {some(theirs.columns, 12)}."
        )

    comparisons = []
    for column, other in couples:
        numeric = _holds_numbers(ours[column])
        measured = _values(ours[column], numeric, results)
        graded = _values(theirs[other], numeric, reference)
        pairs = {}
        for name, numbers in matches.rows.items():
            if len(values := {graded[number] for number in numbers} - {None}) > 1:
                raise UnreadableTable(
                    f"Rows {some(numbers)} of {reference.name} all name {name} but differ in "
                    f'"{other}": give each grader a column.'
                )
            if values:
                pairs[name] = measured[our_rows[name]], values.pop()
        both = pd.DataFrame(pairs.values(), list(pairs), ["measured", "reference"]).dropna()
        if len(both) < FEWEST_PAIRS:
            notes.append(
                f'"{column}" and "{other}" both have a value for {len(both)} photographs, '
                f"and a comparison needs {FEWEST_PAIRS}."
            )
            continue
        figures = (agreement if numeric else category_agreement)(*both.sort_index().to_numpy().T)
        comparisons.append(Comparison(column, other, both, len(pairs) - len(both), figures))
    if not comparisons:
        raise UnreadableTable(" ".join(notes))
    return comparisons, notes


def _read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Return the values and the file names, less a spreadsheet's closing rows of means."""
    table = read_table(path, is_file_heading)
    files = table.pop(file_column(table.columns, path))
    rows = [not _SUMMARY_ROW.fullmatch(column_key(name)) for name in files]
    return table.loc[rows], files.loc[rows]


def _holds_numbers(cells: pd.Series) -> bool:
    filled = cells[~cells.str.lower().isin(MISSING)]
    return not len(filled) or filled.str.match(r"['+\-−.,]*\d").mean() > 0.5


def _values(cells: pd.Series, numeric: bool, path: Path) -> dict[int, float | str | None]:
    if numeric:
        return dict(parse_numbers(cells, path))
    return {
        row: None if text.lower() in MISSING else _CATEGORIES.get(column_key(text), text.casefold())
        for row, text in cells.items()
    }
