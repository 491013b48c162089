"""Read tables as people save them, and write tables in which users' text stays text."""

import csv
import datetime
import io
import math
import os
import re
import statistics
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer
import numpy as np
import pandas as pd

from napari_retina.atomic import replacing

HEADER_WITHIN = 50
"""The header is looked for in this many rows."""
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "."})
"""What people and programs write for "no value", in lower case."""
TRUTHS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero"), True) | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), False
)
"""How spreadsheets save true and false, in lower case."""

_SEPARATORS = "\t;|,"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)

type IsHeading = Callable[[str], bool]


class UnreadableTable(ValueError):
    """A table that cannot be used. The message is a sentence that names the cause."""


def read_table(path: str | os.PathLike[str], heading: IsHeading | None = None) -> pd.DataFrame:
    """Read a CSV or XLSX file as trimmed text, with "" for an empty cell.

    Titles above the header, empty rows and empty columns are left out, and the index is the row's
    number in the file. `heading` recognises a column name that the caller expects, which settles
    the header row and the sheet. Raises `UnreadableTable`.
    """
    path = Path(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UnreadableTable(f"{path} cannot be opened: {error.strerror}.") from None
    sheets = _workbook(data, path) if data.startswith(b"PK\3\4") else [_delimited(data, path)]
    numbered = [{n: row for n, row in enumerate(rows, 1) if any(row)} for rows in sheets]
    if not (filled := [rows for rows in numbered if rows]):
        raise UnreadableTable(f"{path.name} is empty.")
    for rows in filled:
        if heading and (header := _named_header(rows, heading)):
            return _frame(rows, header, path)
    return _frame(filled[0], _first_full_row(filled[0]), path)


def _workbook(data: bytes, path: Path) -> list[list[list[str]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs record a wrong size.
        return [[[_cell_text(cell) for cell in row] for row in sheet.rows] for sheet in sheets]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise UnreadableTable(f"{path.name} is damaged or not an XLSX workbook.") from error


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # Participant 007, as the sheet shows it.
    return "" if value is None else str(value).strip()


def _delimited(data: bytes, path: Path) -> list[list[str]]:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableTable(
            f"{path.name} is an old or password-protected workbook: save it as XLSX or CSV."
        )
    decoded = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise UnreadableTable(f"{path.name} is not a table in UTF-8 text or XLSX.")

    def split(strict: bool = False) -> Any:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    # Earlier separators win a tie, since the commas beside them are decimal marks.
    top = re.sub(r'"[^"]*"', "", text[:65536]).splitlines()
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in top))
    if hint := re.match(r'"?sep=(.)"?[\r\n]', text):
        separator, text = hint[1], text[hint.end() - 1 :]
    try:
        for _ in split(strict=True):
            pass
    except csv.Error as error:
        # An unclosed quote swallows the rows after it; a space after a closed one does no harm.
        if "expected after" not in str(error):
            raise UnreadableTable(f"{path.name} has a quotation mark that never closes.") from None
    return [[unguard(cell.strip()) for cell in row] for row in split()]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _named_header(rows: dict[int, list[str]], heading: IsHeading) -> int | None:
    top = list(rows)[:HEADER_WITHIN]
    named = [number for number in top if any(cell and heading(cell) for cell in rows[number])]
    first = _first_full_row(rows)
    return next((number for number in named if number >= first), named[-1] if named else None)


def _first_full_row(rows: dict[int, list[str]]) -> int:
    top = list(rows)[:HEADER_WITHIN]
    typical = statistics.median_high([n for i in top if (n := _filled(rows[i])) > 1] or [1])
    # R and pandas leave the first heading empty, above their row numbers.
    full = [i for i in top if _filled(rows[i]) + (typical > 2 and not rows[i][0]) >= typical]
    return full[0]


def _frame(rows: dict[int, list[str]], header: int, path: Path) -> pd.DataFrame:
    names = rows[header]
    body = {number: row for number, row in rows.items() if number > header and row != names}
    for number, row in body.items():
        if any(row[len(names) :]):
            raise UnreadableTable(
                f"Row {number} of {path.name} has more cells than the header in row {header}: "
                "name every column, and quote values that hold the separator."
            )
    cells = [(row + [""] * len(names))[: len(names)] for row in body.values()]
    frame = pd.DataFrame(cells, index=list(body), columns=range(len(names)), dtype=str)
    kept: dict[int, str] = {}
    for column, name in enumerate(names):
        if name or (frame[column] != "").any():
            name = " ".join(name.split()) or f"column {column + 1}"
            kept[column] = name if name not in kept.values() else f"{name} ({column + 1})"
    return frame[list(kept)].rename(columns=kept)


def column_key(name: str) -> str:
    """Reduce a heading to what stays the same however it is typed: "Pixel size (µm)" is
    "pixelsizeum"."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("μ", "u")
    return "".join(filter(str.isalnum, plain))


def some(items: Iterable[object], most: int = 5) -> str:
    """List the first few items, and count the rest."""
    texts = list(map(str, items))
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def named_column(table: pd.DataFrame, name: str, path: Path) -> str:
    """Return the heading that a user means by `name`, however they typed it."""
    alike = [column for column in table.columns if column_key(column) == column_key(name)]
    if not alike:
        raise UnreadableTable(f'{path.name} has no column "{name}", only {some(table, 12)}.')
    return name if name in alike else alike[0]


def parse_number(text: str) -> float | None:
    """Read "6.2" or "6,2", or return None for a mark of no value. Raises ValueError otherwise."""
    text = unicodedata.normalize("NFKC", text).strip().lstrip("'").replace("−", "-")
    text = re.sub(r"(?<=\d)[ '](?=\d{3}(\D|$))", "", text)
    if text.lower() in MISSING:
        return None
    if grouped := re.fullmatch(r"[+-]?\d{1,3}([,.])\d{3}(\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")
    if not _NUMBER.fullmatch(text := text.replace(",", ".")) or math.isinf(float(text)):
        raise ValueError(text)
    return float(text)


def parse_numbers(cells: pd.Series, path: Path) -> dict[int, float | None]:
    """Read a column of `read_table`, by row. Raises `UnreadableTable` at what is not a number."""
    commas = cells[cells.str.fullmatch(r"[^.]*,[^.]*")]
    if len(commas) and commas.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all():
        raise UnreadableTable(
            f'Row {commas.index[0]} of {path.name} has "{commas.iloc[0]}" under "{cells.name}", '
            "where the comma may mark decimals or thousands: write a decimal point, or no comma."
        )
    numbers = {}
    for row, text in cells.items():
        try:
            numbers[row] = parse_number(text)
        except ValueError:
            raise UnreadableTable(
                f'Row {row} of {path.name} has "{text}" under "{cells.name}": '
                "write a number, or leave it empty."
            ) from None
    return numbers


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write XLSX if the suffix says so, else CSV, by rename and without the index."""
    write_rows(list(map(str, frame.columns)), frame.itertuples(index=False, name=None), Path(path))


def write_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], path: Path) -> None:
    """Like `write_table`, a row at a time."""
    write = _write_xlsx if path.suffix.lower() == ".xlsx" else _write_csv
    with replacing(path) as file:
        write(file, columns, ([_plain(value) for value in row] for row in rows))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, int) else str(value)


def _guard(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if formula else value


def unguard(text: str) -> str:
    """Take off the apostrophe that `write_table` puts before text such as "=1+1"."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _write_csv(file: BinaryIO, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    # Without the byte-order mark, Excel garbles every name that is not ASCII.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="backslashreplace", newline="")
    writer = csv.writer(text)
    writer.writerow(map(_guard, columns))
    writer.writerows(map(_guard, row) for row in rows)
    text.detach()


def _write_xlsx(file: BinaryIO, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        value = value.encode(errors="backslashreplace").decode()
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    sheet.append([cell(name) for name in columns])
    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(file)
