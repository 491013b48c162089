"""The columns of `results.csv`, in order, each with its line of the data dictionary."""

from collections.abc import Mapping, Sequence
from typing import Any

from napari_retina.measures.catalogue import CATALOGUE, PX, Measure

Row = Mapping[str, Any]

LEADING = (
    Measure("file", "", "The photograph's path below the folder named in run.json", type=str),
    Measure("status", "", '"ok", "ungradable", or "error" if it was not analysed', type=str),
    Measure("reason", "", "Why the main measurement is missing, if it is", type=str),
)
TRAILING = (
    Measure("photo_width_px", PX, "Width of the upright picture", type=int),
    Measure("photo_height_px", PX, "Height of the upright picture", type=int),
    Measure("sha256", "", "The file's hash; copies of a file share it", type=str),
    Measure("withheld", "", "Why each empty measurement is empty", type=str),
)
DICTIONARY = ("column", "type", "unit", "meaning", "source")
_TYPES = {float: "number", int: "whole number", bool: "True or False", str: "text"}


class Columns:
    """Ours, with those copied from the metadata and from DICOM headers after the first three."""

    def __init__(self, joined: Sequence[str] = (), dicom_tags: Sequence[str] = ()) -> None:
        self._joined, self._tags = joined, dicom_tags
        self._own = [*CATALOGUE.values(), *TRAILING]
        taken = {measure.name for measure in (*LEADING, *self._own)}
        copied = []
        for source, names in (("metadata", joined), ("DICOM header", dicom_tags)):
            for name in names:
                # A grader's "avr" must not pass for ours.
                taken.add(heading := f"{name} ({source})" if name in taken else name)
                copied.append(Measure(heading, "", f"Copied from the {source}", source, str))
        self._all = [*LEADING, *copied, *self._own]
        self.names = [measure.name for measure in self._all]
        self.copied = [measure.name for measure in copied]

    def cells(self, row: Row, metadata: Row, header: Row) -> list[Any]:
        return [
            *(row[measure.name] for measure in LEADING),
            *map(metadata.get, self._joined),
            *map(header.get, self._tags),
            *(row.get(measure.name) for measure in self._own),
        ]

    def dictionary(self) -> list[tuple[str, ...]]:
        """Return the rows under `DICTIONARY`."""
        return [(m.name, _TYPES[m.type], m.unit, m.meaning, m.source) for m in self._all]
