"""A study's table as arrays, so that a cell changes and 50,000 rows sort or filter at once."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from napari_retina.measures.catalogue import CATALOGUE, HEADLINES
from napari_retina.study.columns import TRAILING
from napari_retina.study.reviews import ACCEPTED, REJECTED

NOT_ANALYSED, WAITING, CONFLICT = "not analysed", "waiting", "conflict"
"""Two statuses (`WAITING`: for its edits to be replayed), and a verdict."""
COMPARED = (*HEADLINES, "crae_um", "crve_um")
"""The measurements whose automatic value has a column beside the corrected one."""
REVIEW = {
    **dict.fromkeys(
        ("verdict", "reject_reason", "reviewed_by", "reviewed_at", "note", "tags"), str
    ),
    **{"edits": int, "edits_not_applied": int, "edited_by": str, "edited_at": str},
    **{"attention": str, "duplicate_of": str},
}
NUMBERS = {
    column: measure.type
    for measure in (*CATALOGUE.values(), *TRAILING)
    for column in (measure.name, *[f"{measure.name}_automatic"] * (measure.name in COMPARED))
}
"""The columns that come from an analysis, with their types."""
WIDE_INTERVAL = 0.3
"""An AVR is doubtful if its interval is wider than this share of it."""
FAR_OUT = 3.5
"""An outlier lies this many robust standard deviations from the study's median."""


class Roster:
    """Numbers and truth values are floats, NaN where missing. Text is "" where missing."""

    def __init__(self, names: Sequence[str], copied: Sequence[str] = ()) -> None:
        self.names = list(names)
        self.index = {name: row for row, name in enumerate(names)}
        self.types: dict[str, type] = {}
        self.columns: dict[str, np.ndarray] = {}
        leading = dict.fromkeys(("file", "status", "reason", *copied), str)
        for column, kind in (leading | REVIEW | NUMBERS).items():
            self.add(column, kind)
        self["file"][:], self["status"][:] = self.names, NOT_ANALYSED
        self["edits"][:] = self["edits_not_applied"][:] = 0

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def add(self, column: str, kind: type = str) -> None:
        if column not in self.columns:
            size = len(self.names)
            self.columns[column] = (
                np.full(size, "", object) if kind is str else np.full(size, np.nan)
            )
            self.types = self.types | {column: kind}

    def put(self, name: str, cells: Mapping[str, Any]) -> None:
        row = self.index[name]
        for column, cell in cells.items():
            if column in self.columns:
                missing = "" if self.types[column] is str else np.nan
                self.columns[column][row] = missing if cell is None else cell

    def put_table(self, table: pd.DataFrame) -> None:
        """Take the cells of a table whose `file` column has some of the names."""
        table = table[table["file"].isin(self.index)]
        rows = table["file"].map(self.index).to_numpy(int)
        for column, kind in self.types.items():
            source = column.removesuffix("_automatic")
            if source in table and column not in REVIEW:
                cells = table[source]
                self[column][rows] = (
                    cells.astype(object).fillna("").to_numpy(object)
                    if kind is str
                    else pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
                )

    def get(self, name: str, column: str) -> Any:
        cell, kind = self[column][self.index[name]], self.types[column]
        return cell if kind is str else None if np.isnan(cell) else kind(cell)

    def frame(self) -> pd.DataFrame:
        """Return a copy, with the study's own fields ahead of the measurements."""
        types = {float: float, int: "Int64", bool: "boolean", str: object}
        columns = sorted(self.types, key=lambda column: column in NUMBERS)
        return pd.DataFrame({c: pd.Series(self[c]).astype(types[self.types[c]]) for c in columns})

    def numbers(self, column: str) -> np.ndarray:
        """Return a column as floats; text that is no number is NaN."""
        return np.asarray(pd.to_numeric(self[column], errors="coerce"), float)

    def rows(
        self, only: str = "all", search: str = "", by: str = "file", descending: bool = False
    ) -> np.ndarray:
        """Return the rows that pass one of `FILTERS` and a search, sorted with empty cells last."""
        rows = np.flatnonzero(FILTERS[only](self))
        if wanted := search.strip().casefold():
            searched = [c for c, kind in self.types.items() if kind is str and c not in NUMBERS]
            cells = zip(*(self[column][rows] for column in searched), strict=True)
            rows = rows[np.array([wanted in "\n".join(row).casefold() for row in cells], bool)]
        keys = rows.astype(float) if by == "file" else self[by][rows]
        if keys.dtype == object:
            rank = {text: place for place, text in enumerate(in_order(set(keys) - {""}))}
            keys = np.array([rank.get(text, np.nan) for text in keys], float)
        return rows[np.argsort(-keys if descending else keys, kind="stable")]


def in_order(names: Any) -> list[str]:
    """Sort as people do: eye2 before eye10, whatever the letter case."""
    digits = re.compile(r"\d+")
    return sorted(names, key=lambda n: (digits.sub(lambda m: m[0].zfill(12), n.casefold()), n))


def _doubtful(roster: Roster) -> np.ndarray:
    return (
        (roster["avr_high"] - roster["avr_low"] > WIDE_INTERVAL * roster["avr"])
        | ((roster["status"] == "ok") & (roster["reason"] != ""))
        | (abs(roster["gradable_score"] - 0.5) < 0.25)
        | (abs(roster["swelling_probability"] - 0.5) < 0.3)
        | (roster["disc_needs_review"] == 1)
    )


def _outliers(roster: Roster) -> np.ndarray:
    """Calibres count in disc diameters, so that another camera is no outlier."""
    far = np.zeros(len(roster.names), bool)
    calibres = (roster[column] / roster["zone_diameter_px"] for column in ("crae_px", "crve_px"))
    for values in (roster["avr"], roster["tortuosity"], roster["disc_fovea_diameters"], *calibres):
        logs = np.log(values + 1e-6)
        if np.isfinite(logs).sum() >= 8:
            away = abs(logs - np.nanmedian(logs))
            far |= away > FAR_OUT * max(1.4826 * np.nanmedian(away), 0.01)
    return far


def _duplicates(roster: Roster) -> np.ndarray:
    copies = roster["duplicate_of"] != ""
    copies[[roster.index[name] for name in set(roster["duplicate_of"][copies])]] = True
    return copies


FILTERS: dict[str, Callable[[Roster], np.ndarray]] = {
    "all": lambda roster: np.ones(len(roster.names), bool),
    "unreviewed": lambda roster: roster["verdict"] == "",
    ACCEPTED: lambda roster: roster["verdict"] == ACCEPTED,
    REJECTED: lambda roster: roster["verdict"] == REJECTED,
    "ungradable": lambda roster: (roster["status"] == "ungradable") | (roster["status"] == "error"),
    "swelling": lambda roster: roster["swelling"] == 1,
    "doubtful": _doubtful,
    "outliers": _outliers,
    "duplicates": _duplicates,
    "edited": lambda roster: roster["edits"] > 0,
    "needs attention": lambda roster: roster["attention"] != "",
}
