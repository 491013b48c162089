"""A labelled set of discs: a table, or a folder with a subfolder for each class."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from napari_retina.study.inputs import find_inputs
from napari_retina.study.tables import MISSING, column_key, read_table

NORMAL, PSEUDO, SWOLLEN = STATES = ("normal", "pseudo", "swollen")

_SPELLINGS = {
    NORMAL: "normal healthy control negative no false 0 noswelling noswellingseen notswollen",
    PSEUDO: "pseudo pseudopapilledema pseudopapilloedema drusen",
    SWOLLEN: "swollen swelling discswelling papilledema papilloedema positive yes true 1",
}
_STATE_OF = {word: state for state, words in _SPELLINGS.items() for word in words.split()}
_HEADINGS = {
    "file": ("file", "image", "filename", "path", "photo", "photograph"),
    "label": ("label", "discstate", "class", "swelling", "papilledema", "diagnosis"),
    "group": ("group", "participant", "patient", "patientid", "participantid", "subject"),
    "framing": ("framing",),
    "split": ("split",),
    "gradable": ("gradable",),
}


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    state: str
    group: str
    """Cases that share it are never on both sides of a fold."""
    close_up: bool | None = None
    """None leaves it to be recognised."""
    test: bool = False


def read_labels(source: Path, unlabelled_normal: bool = False) -> list[Case]:
    """Read the cases, or raise a ValueError that names the fault.

    A row without a label is left out. With `unlabelled_normal` it is a normal disc, and such
    rows are grouped by folder, so that a camera is held out whole.
    """
    cases = _from_folders(source) if source.is_dir() else _from_table(source, unlabelled_normal)
    if not cases:
        raise ValueError(f"{source.name} has no labelled photographs.")
    return cases


def _state(text: str, where: str) -> str:
    # Only joining marks are dropped: "swollen?" and "-1" are not labels.
    word = re.sub(r"(?<=[a-z])[\s_-]+|(?<=\d)[.,]0+$", "", text.casefold())
    if (state := _STATE_OF.get(word)) is None:
        raise ValueError(f"{where} is {text!r}, which is none of {', '.join(STATES)}.")
    return state


def _from_folders(root: Path) -> list[Case]:
    inputs, cases = find_inputs(root), []
    for name in inputs.names:
        label, *below = name.split("/")
        if not below:
            raise ValueError(f"{name} is in no class's folder ({', '.join(STATES)}).")
        state = _state(label, "A folder's name")
        cases.append(Case(name, inputs.path(name), state, below[0] if below[1:] else name))
    return cases


def _from_table(path: Path, unlabelled_normal: bool) -> list[Case]:
    table = read_table(path, lambda name: column_key(name) in _HEADINGS["file"])
    present = {column_key(name): name for name in table.columns}
    columns = {
        role: next((present[name] for name in names if name in present), None)
        for role, names in _HEADINGS.items()
    }
    for role in ("file", "label"):
        if columns[role] is None:
            raise ValueError(f"{path.name} has no {role!r} column; it has {', '.join(table)}.")
    cases: dict[Path, Case] = {}
    for number, cells in table.iterrows():
        row = {role: cells[name] if name else "" for role, name in columns.items()}
        row = {role: "" if text.lower() in MISSING else text for role, text in row.items()}
        where = f"row {number} of {path.name}"
        if row["gradable"].lower() in ("0", "no", "false") or not (
            row["label"] or unlabelled_normal
        ):
            continue
        name = PureWindowsPath(row["file"]).as_posix()
        # macOS and other systems spell accented file names differently.
        spellings = (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")))
        if not (file := next(filter(Path.is_file, (path.parent / s for s in spellings)), None)):
            raise ValueError(f"There is no file {row['file']!r}, as named in {where}.")
        if (framing := column_key(row["framing"])) not in ("", "whole", "disc", "closeup"):
            raise ValueError(f"The framing in {where} must be whole or disc.")
        case = Case(
            row["file"],
            file,
            _state(row["label"], f"The label in {where}") if row["label"] else NORMAL,
            (row["group"].casefold() or str(file)) if row["label"] else str(file.parent),
            framing != "whole" if framing else None,
            row["split"].lower() == "test",
        )
        # A photograph listed twice counts once.
        first = cases.setdefault(file.resolve(), case)
        if (first.state, first.group, first.test) != (case.state, case.group, case.test):
            raise ValueError(f"{case.name} is listed again in {where}, with other values.")
    return list(cases.values())
