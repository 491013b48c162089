"""Where a study keeps its work, and where its photographs are, even after both have moved."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from napari_retina.atomic import replacing
from napari_retina.study.inputs import find_inputs, mark_as_output
from napari_retina.study.output import Output
from napari_retina.study.reviews import StudyError

VERSION = 1


class Unwritable(StudyError):
    """The study's work needs another folder."""


@dataclass(frozen=True)
class Home:
    folder: Path
    """The study's own, which `napari-retina analyze` may share."""
    photographs: Path
    listed: list[str] | None
    """Every photograph of the folder; None where a run's table says which belong."""

    @property
    def review(self) -> Path:
        return self.folder / "review"

    @classmethod
    def find(cls, path: Path, folder: Path | None = None) -> "Home":
        """`path` is a study, a run's output, or photographs whose study lies in `folder`."""
        if not path.is_dir():
            raise StudyError(f"{path} is not a folder.")
        if _card(path).exists():
            photographs = _photographs(path)
            return cls(path, photographs, find_inputs(photographs).names)._made()
        if Output(path).exists():
            return cls(path, Output(path).photographs(), None)._made()
        if not (names := find_inputs(path).names):
            raise StudyError(f"No photographs were found in {path}.")
        folder = folder or path.parent / f"{path.name}-study"
        if folder == path:
            raise StudyError("A study needs a folder other than that of its photographs.")
        if _card(folder).exists() or Output(folder).exists():
            other = _photographs(folder) if _card(folder).exists() else Output(folder).photographs()
            if other.is_dir() and other.resolve() != path.resolve():
                raise Unwritable(f"{folder} holds the study of other photographs, in {other}.")
        return cls(folder, path, names)._made()

    def _made(self) -> "Home":
        if not self.photographs.is_dir():
            raise StudyError(
                f"The study's photographs are no longer in {self.photographs}. Put them back, or "
                'put the study beside their folder, named like it with "-study", and open theirs.'
            )
        try:
            mark_as_output(self.review)
            known = _card(self.folder).exists() and _photographs(self.folder).is_dir()
            if self.listed is not None and not known:
                card = {"version": VERSION, "photographs": place(self.photographs, self.folder)}
                with replacing(_card(self.folder)) as file:
                    file.write(json.dumps(card, indent=2).encode())
        except OSError as error:
            raise Unwritable(f"Work cannot be saved in {self.folder}: {error.strerror}.") from None
        return self


def place(path: Path, folder: Path) -> list[str]:
    """Return where a path is from a folder, and where it is outright."""
    try:
        return [Path(os.path.relpath(path, folder)).as_posix(), path.as_posix()]
    except ValueError:  # On another drive.
        return [path.as_posix()]


def located(places: list[str], folder: Path) -> Path:
    paths = [Path(os.path.abspath(folder / place)) for place in places]
    return next((path for path in paths if path.exists()), paths[-1])


def _card(folder: Path) -> Path:
    return folder / "review" / "study.json"


def _photographs(folder: Path) -> Path:
    try:
        card = json.loads(_card(folder).read_bytes())
        newer, found = card["version"] > VERSION, located(card["photographs"], folder)
    except OSError, ValueError, LookupError, TypeError:
        raise StudyError(
            f"{_card(folder)} is damaged: delete it and open the photographs."
        ) from None
    if newer:
        raise StudyError(f"{folder} was made by a newer napari-retina. Upgrade to open it.")
    return found
