"""Join a lab's table of pixel sizes, eyes, participants and visits to its photographs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from napari_retina.photo.scale import PIXEL_SIZES_UM
from napari_retina.study.inputs import Inputs
from napari_retina.study.names import file_column, find_column, is_file_heading, match_names
from napari_retina.study.tables import (
    MISSING,
    UnreadableTable,
    column_key,
    named_column,
    parse_number,
    read_table,
    some,
)

_UNIT = r"(um|mm|microns?|micromet(er|re)s?|millimet(er|re)s?)"
_PER_PIXEL = r"(per)?(px|pixel)"
_CODE = r"(id|no|nr|num|number|code)?"
HEADINGS = {
    "pixel_size_um": (
        rf"(pixel|px)(size|spacing|pitch|scale|width)(in)?({_UNIT}({_PER_PIXEL})?)?",
        rf"((image)?(scale|resolution|calibration))?{_UNIT}{_PER_PIXEL}",
        rf"(image)?(scale|resolution){_UNIT}",
    ),
    "eye": (r"(eye|(image|eye)?laterality|eyeside)(lr|rl|odos|osod|leftright|rightleft)?", "side"),
    "participant": (
        rf"participant{_CODE}",
        rf"(subject|person){_CODE}|pid",
        r"patient(id|no|nr|num|number|code)",
    ),
    "visit": (rf"visit{_CODE}", rf"(timepoint|session|wave){_CODE}"),
    "camera": (r"camera(model|name|id|type)?", r"device(model|name|id)?"),
}
"""The columns that are joined unasked, as patterns for `column_key`, the surest first."""

EYES = dict.fromkeys(("l", "left", "os", "le", "lefteye", "lt"), "left") | dict.fromkeys(
    ("r", "right", "od", "re", "righteye", "rt"), "right"
)


@dataclass
class Metadata:
    """What a table says of each photograph, by its name in the study."""

    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    """The keys of `rows` that are copied to the results as they are."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what was not joined."""


def join_metadata(path: Path, inputs: Inputs, keep: Sequence[str] = ()) -> Metadata:
    """Read the columns of `HEADINGS`, and those named in `keep`. Raises `UnreadableTable`.

    Other columns are left out, as a clinic's list may hold names and birth dates.
    """
    table = read_table(path, is_file_heading)
    files = file_column(table.columns, path)
    found = {key: find_column(table.columns, patterns) for key, patterns in HEADINGS.items()}
    columns = {key: column for key, column in found.items() if column}
    for name in keep:
        column = named_column(table, name, path)
        if column not in columns.values():
            columns[column if column not in HEADINGS else f"{column} (table)"] = column

    typed = table[files].to_dict()
    matches = match_names(typed, inputs.names, inputs.root)
    cells = {key: table[column].to_dict() for key, column in columns.items()}
    metadata = Metadata(columns=[key for key in columns if key not in ("pixel_size_um", "eye")])
    for name, numbers in matches.rows.items():
        row = metadata.rows[name] = {}
        for key, column in columns.items():
            read = (_value(key, column, cells[key][n], f"Row {n} of {path.name}") for n in numbers)
            values = set(read) - {None}
            if len(values) > 1:
                raise UnreadableTable(
                    f'Rows {some(numbers)} of {path.name} all name {name} but differ in "{column}".'
                )
            if values:
                row[key] = values.pop()

    metadata.notes = matches.notes(typed, path)
    if not matches.rows:
        examples = f"The photographs are named like {some(inputs.names, 2)}."
        raise UnreadableTable(
            " ".join([f"No row of {path.name} names a photograph.", *metadata.notes, examples])
        )
    if without := [name for name in inputs.names if name not in matches.rows]:
        metadata.notes.append(
            f"Photographs with no row in {path.name} ({len(without)}): {some(without)}."
        )
    if unused := [name for name in table.columns if name not in (files, *columns.values())]:
        metadata.notes.append(
            f"Columns of {path.name} left out (--keep copies one): {some(unused, 20)}."
        )
    return metadata


def _value(key: str, column: str, text: str, where: str) -> Any:
    if key not in ("pixel_size_um", "eye"):
        return text or None
    if text.lower() in MISSING or text.lower() in ("unknown", "?"):
        return None
    if key == "pixel_size_um":
        return read_pixel_size(text, column, where)
    if (eye := EYES.get(column_key(text))) is None:
        raise UnreadableTable(f'{where} has "{text}" for the eye: write left, right, OS or OD.')
    return eye


def read_pixel_size(text: str, heading: str, where: str) -> float:
    """Return micrometres, unless the cell or else the heading says millimetres."""
    number, unit = re.fullmatch(r"(.*?)((?<=[\d\s])[^\W\deE]\D*)?", text, re.DOTALL).groups("")  # type: ignore[union-attr]
    try:
        size = parse_number(number)
    except ValueError:
        size = None
    if size is not None and re.fullmatch(rf"({_UNIT}({_PER_PIXEL})?)?", column_key(unit)):
        size = round(size * 1000, 9) if re.search("mm|milli", column_key(unit or heading)) else size
        if PIXEL_SIZES_UM[0] <= size <= PIXEL_SIZES_UM[1]:
            return size
    raise UnreadableTable(
        f'{where} has "{text}" under "{heading}": a pixel size is a number of micrometres '
        f"from {PIXEL_SIZES_UM[0]:g} to {PIXEL_SIZES_UM[1]:g}."
    )
