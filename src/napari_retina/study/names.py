"""Match file names, as people type them in a table, to a study's photographs."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from napari_retina.photo.read import SUFFIXES
from napari_retina.study.tables import UnreadableTable, column_key, some

FILE_HEADINGS = (
    r"((image|img|photo|photograph|picture|fundus)?file(name|path)?|(relative|image|photo)?path)s?",
    r"(fundus)?(image|img|photo|photograph|picture|fundus)(name|id)?s?",
)
"""Patterns for `column_key`, the surest first."""

type Closeness = tuple[bool, int]
"""Whether every typed folder agrees with the photograph's path, and how many parts do."""

_SAME_FORMAT = {".jpeg": ".jpg", ".jpe": ".jpg", ".tiff": ".tif", ".dicom": ".dcm"}


def is_file_heading(heading: str) -> bool:
    return any(re.fullmatch(pattern, column_key(heading)) for pattern in FILE_HEADINGS)


def find_column(columns: Iterable[str], patterns: Iterable[str]) -> str | None:
    """Return the first column that fits the earliest pattern that any fits."""
    keys = {column: column_key(column) for column in columns}
    fitting = (name for fit in patterns for name, key in keys.items() if re.fullmatch(fit, key))
    return next(fitting, None)


def file_column(columns: Iterable[str], table: Path) -> str:
    if (found := find_column(columns, FILE_HEADINGS)) is None:
        raise UnreadableTable(
            f'{table.name} has no column of file names: head it "file". '
            f"Its columns are {some(columns, 12)}."
        )
    return found


@dataclass
class Matches:
    """Rows go by their number in the table."""

    rows: dict[str, list[int]] = field(default_factory=dict)
    """For each photograph, the rows that name it most closely."""
    unmatched: list[int] = field(default_factory=list)
    ambiguous: list[int] = field(default_factory=list)
    """Rows that fit several photographs equally, and so are given to none."""

    def notes(self, typed: Mapping[int, str], table: Path) -> list[str]:
        problems = {
            "match no photograph": self.unmatched,
            "fit several photographs, and need the folder or suffix": self.ambiguous,
        }
        return [
            f"Rows of {table.name} that {problem} ({len(rows)}): "
            + some((f"row {row} ({typed[row] or 'no name'})" for row in rows), 10)
            + "."
            for problem, rows in problems.items()
            if rows
        ]


def match_names(typed: Mapping[int, str], names: Iterable[str], root: Path = Path()) -> Matches:
    """Match each typed name to at most one of `names`, which are paths below `root`.

    Letter case, slashes, leading folders, the suffix and a number's leading zeros are forgiven.
    A folder or suffix that contradicts the photograph's is not.
    """
    index, matches = _Index(names, root), Matches()
    closest: dict[str, Closeness] = {}
    for row, text in typed.items():
        found, closeness = index.look_up(text)
        if len(found) != 1:
            (matches.ambiguous if found else matches.unmatched).append(row)
            continue
        name = found[0]
        if name not in closest or closeness > closest[name]:
            matches.unmatched += matches.rows.pop(name, [])
            closest[name] = closeness
        if closeness == closest[name]:
            matches.rows.setdefault(name, []).append(row)
        else:
            matches.unmatched.append(row)
    matches.unmatched.sort()
    return matches


class _Index:
    """Photographs by each spelling of their whole name, and of its last parts."""

    def __init__(self, names: Iterable[str], root: Path) -> None:
        self.above = _parts(root.as_posix())
        self.whole: dict[str, list[str]] = defaultdict(list)
        self.tails: dict[str, list[str]] = defaultdict(list)
        for name in names:
            *folders, last = _parts(name)
            for spelling in _spellings(last):
                for start in range(len(folders) + 1):
                    ending = "/".join([*folders[start:], spelling])
                    (self.tails if start else self.whole)[ending].append(name)

    def look_up(self, text: str) -> tuple[list[str], Closeness]:
        text = text.strip("\"' ").replace("\\", "/")
        parts = _parts(text)
        if parts and parts[-1].isdecimal():
            parts[-1] = _number(parts[-1])
        # A full path may be another computer's, where the upper folders had other names.
        full = re.match(r"[/~]|\w:|\.\./|file:", text)
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            if found := self.whole.get(ending):
                upper = zip(reversed(parts[:start]), reversed(self.above), strict=False)
                differs = next((n for n, (a, b) in enumerate(upper) if a != b), None)
                if differs is None or full:
                    shared = len(parts) - start + (start if differs is None else differs)
                    return _as_typed(found, text), (differs is None, shared)
            elif not start and ending in self.tails:
                return self.tails[ending], (True, len(parts))
        return [], (False, 0)


def _as_typed(names: list[str], text: str) -> list[str]:
    """Where `Eye.png` and `eye.png` are two files, the exact spelling decides."""
    exact = [n for n in names if f"/{text}".endswith((f"/{n}", f"/{n.rpartition('.')[0] or n}"))]
    return exact or names


def _parts(text: str) -> list[str]:
    folded = unicodedata.normalize("NFC", text.casefold())
    parts = [" ".join(part.split()) for part in folded.split("/") if part not in ("", ".")]
    if parts and (suffix := PurePosixPath(parts[-1]).suffix) in _SAME_FORMAT:
        parts[-1] = parts[-1].removesuffix(suffix) + _SAME_FORMAT[suffix]
    return parts


def _spellings(last: str) -> set[str]:
    path = PurePosixPath(last)
    spellings = {last, path.stem if path.suffix in SUFFIXES else last}
    return {_number(text) if text.isdecimal() else text for text in spellings}


def _number(digits: str) -> str:
    """A spreadsheet turns 007 into 7."""
    return digits.lstrip("0") or "0"
