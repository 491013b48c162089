"""Find the photographs among files and folders, and give each a name of its own."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from napari_retina.photo.read import SUFFIXES, is_dicom

OUTPUT_MARK = ".napari-retina-output"
"""A folder that holds this file is ours, and is never searched."""

_JUNK = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", "dicomdir"})
_JUNK_FOLDERS = frozenset({"__macosx", "@eadir", "$recycle.bin", "system volume information"})
_OUR_SUFFIXES = frozenset({".csv", ".json", ".retina", ".partial"})

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Inputs:
    """The photographs of a study."""

    root: Path
    """The deepest folder that holds everything that was asked for."""
    names: list[str]
    """Each photograph's path below `root`, with forward slashes, sorted."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many other files the folders held, by suffix."""

    def path(self, name: str) -> Path:
        return self.root / name


def mark_as_output(folder: Path) -> None:
    """Make the folder if need be, and keep its pictures out of later searches."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (mark := folder / OUTPUT_MARK).exists():
        mark.touch()


def find_inputs(paths: Paths) -> Inputs:
    """Search folders at any depth. A file that is named outright is an input whatever it holds.

    So is a missing file, or a folder that cannot be listed: each needs a row that says so.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    given = [Path(os.path.abspath(os.path.expanduser(path))) for path in listed]
    given = [path for path in given if not _is_junk(path.name) and not _is_output(path)]
    homes = {path if os.path.isdir(path) else path.parent for path in given}
    try:
        root = Path(os.path.commonpath(homes))
    except ValueError:  # Nothing was given, or it lies on several drives.
        root = Path()
    passed_over: Counter[str] = Counter()
    seen: set[str] = set()
    names = {
        (found.relative_to(root) if root.parts else found).as_posix()
        for path in sorted(given)
        for found in (_search(path, seen, passed_over) if os.path.isdir(path) else [path])
    }
    return Inputs(root, sorted(names), passed_over)


def _is_junk(name: str) -> bool:
    return name.startswith("._") or name.lower() in _JUNK


def _is_output(folder: Path) -> bool:
    return os.path.exists(folder / OUTPUT_MARK)


def _search(top: Path, seen: set[str], passed_over: Counter[str]) -> Iterator[Path]:
    failures: list[OSError] = []
    links: list[Path] = []
    for parent, folders, files in os.walk(top, onerror=failures.append):
        if (real := os.path.realpath(parent)) in seen or OUTPUT_MARK in files:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name.lower() not in _JUNK_FOLDERS
        )
        links += [path for name in folders if (path := Path(parent, name)).is_symlink()]
        for name in files:
            if _is_junk(name):
                continue
            path = Path(parent, name)
            suffix = path.suffix.lower()
            if suffix in SUFFIXES or (path.is_file() and is_dicom(path)):
                yield path
            elif suffix not in _OUR_SUFFIXES:
                passed_over[suffix] += 1
    yield from (Path(failure.filename) for failure in failures)
    # Links come last, so that a folder reached both ways goes by its real name.
    for link in links:
        if not top.resolve().is_relative_to(link.resolve()):
            yield from _search(link, seen, passed_over)
