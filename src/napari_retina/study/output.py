"""The output folder of a run: where each thing lies, and how it is written and read back."""

import contextlib
import hashlib
import json
import os
import shutil
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import filelock
import pandas as pd

from napari_retina.atomic import replacing
from napari_retina.photo.read import file_sha256
from napari_retina.study.inputs import mark_as_output
from napari_retina.study.tables import TRUTHS, parse_number, read_table, unguard, write_rows
from napari_retina.study.workers import BatchError

LONGEST_NAME = 220
"""Bytes in an output's name. File systems allow 255, and setting one aside lengthens it."""
TEXT_COLUMNS = ("file", "status", "reason", "participant", "visit", "camera", "sha256", "withheld")


@dataclass(frozen=True)
class Output:
    folder: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "folder", Path(self.folder).expanduser())

    @property
    def results(self) -> Path:
        return self.folder / "results.csv"

    @property
    def state(self) -> Path:
        """The journal, the lock and files still being written."""
        return self.folder / ".napari-retina"

    def overlay(self, name: str) -> Path:
        return self.folder / "overlays" / _below(name, ".jpg")

    def analysis(self, name: str) -> Path:
        return self.folder / "analyses" / _below(name, ".retina")

    def exists(self) -> bool:
        """Whether a run has written its table here."""
        try:
            return "first_photograph" in self.run()
        except OSError, TypeError, ValueError:
            return False

    def run(self) -> dict[str, Any]:
        """Return the settings, versions and counts of the last run."""
        return json.loads((self.folder / "run.json").read_bytes())

    def photographs(self) -> Path:
        """Return the folder that the `file` column starts from, even if the study has moved."""
        run = self.run()
        original = Path(run["photographs"])
        nearby = Path(os.path.normpath(self.folder.resolve() / run["photographs_from_here"]))
        moved = str(self.folder.resolve()) != run["output"]
        return nearby if moved and (nearby / run["first_photograph"]).exists() else original

    def table(self) -> pd.DataFrame:
        """Return the last run's table, with numbers as numbers and ids as text."""
        run = self.run()
        path = self.folder / run["table"]
        text = [*TEXT_COLUMNS, *run["text_columns"]]
        if not self._is_ours(path):  # A spreadsheet may have saved it in a dialect of its own.
            return read_results(path, text)
        table = pd.read_csv(
            path,
            converters=dict.fromkeys(text, unguard),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
        return table.assign(**{n: table[n].astype("str").fillna("") for n in text if n in table})

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for one run. The system lets go of it when the process ends."""
        self.state.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.state / "lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise BatchError(
                f"Another run is already writing to {self.folder}: "
                "wait for it, or choose another output folder."
            ) from None
        try:
            shutil.rmtree(self.state / "scratch", ignore_errors=True)
            (self.state / "scratch").mkdir(exist_ok=True)
            yield
        finally:
            lock.release()

    def put(self, path: Path, content: bytes | None) -> None:
        """Write an overlay or an analysis, or remove the stale one if there is no new one."""
        if content is None:
            path.unlink(missing_ok=True)
            return
        mark_as_output(self.folder / path.relative_to(self.folder).parts[0])
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, self.state / "scratch") as file:
            file.write(content)

    def spare_if_changed(self, path: Path, ours: Container[str]) -> str | None:
        """Rename a file whose hash is none of ours, as somebody's work, and return its new name."""
        if not path.exists() or file_sha256(path) in ours:
            return None
        return path.rename(_unused(path, time.strftime("edited-%Y%m%d-%H%M%S"))).name

    def put_table(
        self, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> tuple[Path, list[str]]:
        """Write a table without losing anybody's: return where it went, and what to tell the user.

        One that somebody changed is set aside first. One that a program holds open stays, and the
        new table goes beside it.
        """
        target, fresh = self.folder / name, self.state / "scratch" / name
        write_rows(columns, rows, fresh)
        digest, notes = file_sha256(fresh), []
        (self.state / "tables").mkdir(exist_ok=True)
        (self.state / "tables" / digest).touch()
        spare = target.with_stem(f"{target.stem}-new")
        try:
            if target.exists() and file_sha256(target) == digest:
                fresh.unlink()
            else:
                if kept := self.spare_if_changed(target, self._written()):
                    notes.append(f"{name} had been changed, and is kept as {kept}.")
                fresh.replace(target)
        except PermissionError:
            self._discard(spare)
            spare = fresh.replace(_unused(target, "new"))
            return spare, [
                f"{name} is open in another program, so the new table is {spare.name}. "
                "Close it and run the same command: nothing will be analysed again."
            ]
        self._discard(spare)
        return target, notes

    def put_run(self, run: dict[str, Any], root: Path) -> None:
        here = self.folder.resolve()
        try:
            nearby = Path(os.path.relpath(root.resolve(), here))
        except ValueError:  # On another drive.
            nearby = root
        places = {"photographs": root, "photographs_from_here": nearby.as_posix(), "output": here}
        if not self.exists():
            self.spare_if_changed(self.folder / "run.json", ())
        with replacing(self.folder / "run.json", self.state / "scratch") as file:
            file.write(json.dumps(run | places, indent=2, default=str).encode())

    def _written(self) -> set[str]:
        """The hash of each table that a run wrote here."""
        return {path.name for path in (self.state / "tables").glob("*")}

    def _is_ours(self, table: Path) -> bool:
        return table.exists() and file_sha256(table) in self._written()

    def _discard(self, table: Path) -> None:
        with contextlib.suppress(PermissionError):
            if self._is_ours(table):
                table.unlink()


def read_results(path: Path, text: Sequence[str] = TEXT_COLUMNS) -> pd.DataFrame:
    """Read a table of results as a spreadsheet may have saved it. Raises `UnreadableTable`."""
    table = read_table(path, lambda heading: heading.lower() == "file")

    def value(cell: str) -> Any:
        try:
            return parse_number(cell)
        except ValueError:
            return TRUTHS.get(cell.lower(), cell)

    columns = {name: cells if name in text else cells.map(value) for name, cells in table.items()}
    return pd.DataFrame(columns).reset_index(drop=True)


def _below(name: str, suffix: str) -> Path:
    """Keep the photograph's folders and suffix, so that no two share an output."""
    *folders, last = (part for part in PurePosixPath(name).parts if part != "/")
    if folders and os.name == "nt":
        folders[0] = folders[0].replace(":", "")
    if len(os.fsencode(last + suffix)) > LONGEST_NAME:
        last = f"{last[:40]}-{hashlib.sha256(os.fsencode(last)).hexdigest()[:16]}"
    return Path(*folders, last + suffix)


def _unused(path: Path, tag: str) -> Path:
    candidate, count = path.with_stem(f"{path.stem}-{tag}"), 1
    while candidate.exists():
        count += 1
        candidate = path.with_stem(f"{path.stem}-{tag}-{count}")
    return candidate
