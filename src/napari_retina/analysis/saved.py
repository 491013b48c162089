"""The `.retina` file, as docs/format.md describes it."""

import io
import os
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from napari_retina.analysis import archive
from napari_retina.analysis.edit_log import Edit
from napari_retina.analysis.inputs import Maps, Overrides, Settings, Source
from napari_retina.analysis.painting import Paint
from napari_retina.analysis.recorded import Png, Recorded
from napari_retina.analysis.result import Analysis
from napari_retina.analysis.versions import release
from napari_retina.atomic import replacing
from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.networks.landmarks import Landmarks
from napari_retina.papilledema.record import Finding
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import Frame
from napari_retina.photo.layer import unwrap
from napari_retina.photo.read import Photo, file_sha256, read_photo
from napari_retina.quality.grading import Grade

SUFFIX = ".retina"
FORMAT, VERSION = "napari-retina analysis", 1
_CLASSES = (
    *(Disc, Edit, Finding, Frame, Grade, Landmarks, Maps, Overrides, Paint, Recorded, Segment),
    *(Settings, VesselGraph),
)
_STATE = ("settings", "vessels", "finding", "overrides", "placed_disc", "painted")
"""What an edit can change."""
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)


class UnreadableResult(ValueError):
    """A saved result cannot be opened. The message is a sentence that names the cause."""


def save(result: Analysis, path: str | Path) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() != SUFFIX:  # Which also keeps a photograph from being saved over.
        path = path.with_name(path.name + SUFFIX)
    content = to_bytes(result, path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
    return path


def to_bytes(result: Analysis, path: Path | None = None) -> bytes:
    """Return a file's content. `path` is where it will lie, to find the photograph from."""
    home = result.source.path or result.lost_photograph
    home = home and Path(os.path.abspath(home))
    document = {
        "format": FORMAT,
        "format_version": VERSION,
        "saved_by": release(),
        "versions": result.versions,
        "photograph": {
            "sha256": result.source.sha256,
            "colour": result.source.colour,
            "path": home and home.as_posix(),
            "relative_path": home and path and _relative(home, path),
            "rgb": None if home else result.rgb,
        },
        "frame": result.frame,
        "maps": result.maps,
        "edits": result.edits,
        "result": _state(result, masks=True),
        "automatic": result.original and _state(result.original, masks=False),
    }
    archive.write(content := io.BytesIO(), document)
    return content.getvalue()


def load(path: str | Path, photo: Any = None, *, check: bool = True) -> Analysis:
    """Open a saved result, with the numbers that it was saved with. No network runs.

    Parameters
    ----------
    photo : path or array, optional
        The photograph, if it is no longer where it was or beside the file. Without it the result
        still opens, and `notes` says that the photograph was not found.
    check : bool
        False opens the result without looking for its photograph, even if that has changed.

    Raises
    ------
    UnreadableResult
        If the file is missing, damaged or of a newer format, or the photograph has changed.
    """
    path = Path(path).expanduser()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UnreadableResult(f"{path} cannot be opened: {error.strerror}.") from None
    try:
        document = _document(content, path.name)
        about, frame = document["photograph"], document["frame"]
        places = _places(about, path)
        common = {
            "source": Source(None, about["sha256"], about["colour"]),
            "frame": frame,
            "rgb": np.zeros((*frame.shape, 3), np.uint8) if places else about["rgb"],
            "maps": document["maps"],
            "versions": document["versions"],
            "lost_photograph": places[0] if places else None,
        }
        result = Analysis(**common, **document["result"], edits=tuple(document["edits"]))
        automatic = document["automatic"] and Analysis(**common, **document["automatic"])
    except UnreadableResult:
        raise
    except _DAMAGE:
        raise UnreadableResult(
            f"{path.name} is damaged, or is not a result saved by napari-retina."
        ) from None
    found: dict[str, Any] = {}
    if check and (picture := _photograph(photo, places, about["sha256"], path.name)):
        source = replace(result.source, path=picture.path)
        found = {"source": source, "rgb": frame.take(picture.rgb), "lost_photograph": None}
    return replace(result, original=automatic and replace(automatic, **found), **found)


def _state(result: Analysis, masks: bool) -> dict[str, Any]:
    recorded = result.recorded
    if recorded is None:
        table = result.segments.astype(object).where(result.segments.notna(), None)
        recorded = Recorded(
            release(), result.status, result.measurements, result.reasons, table.to_dict("list")
        )
    if masks and not recorded.artery_vein:
        disc = Png.of(result.disc_mask.view(np.uint8))
        recorded = replace(recorded, artery_vein=Png.of(result.artery_vein), disc_mask=disc)
    # The device belongs to the machine, not to the result.
    state = {name: getattr(result, name) for name in _STATE}
    return state | {"settings": replace(result.settings, device=None), "recorded": recorded}


def _document(content: bytes, name: str) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        reader = archive.Reader(file, _CLASSES)
        if reader.index["format"] != FORMAT:
            raise ValueError(reader.index["format"])
        if reader.index["format_version"] > VERSION:
            raise UnreadableResult(
                f"{name} was saved by napari-retina {reader.index['saved_by']}, in a newer format "
                f"than this release ({release()}) reads. Upgrade napari-retina to open it."
            )
        return reader.document()


def _relative(photograph: Path, file: Path) -> str | None:
    try:
        return Path(os.path.relpath(photograph, os.path.abspath(file.parent))).as_posix()
    except ValueError:  # On another drive.
        return None


def _places(about: dict[str, Any], file: Path) -> list[Path]:
    """Return where the photograph may be: where it was from the file, or was, or beside it."""
    if not about["path"]:
        return []
    names = about["relative_path"], about["path"], Path(about["path"]).name
    return [Path(os.path.abspath(file.parent / name)) for name in names if name]


def _photograph(given: Any, places: list[Path], sha256: str, name: str) -> Photo | None:
    if given is not None:
        if (photo := read_photo(unwrap(given))).sha256 != sha256:
            raise UnreadableResult(f"That is not the photograph that {name} was made from.")
        return photo
    present = [place for place in places if os.path.isfile(place) and os.access(place, os.R_OK)]
    for place in present:
        if file_sha256(place) == sha256:
            return read_photo(place)
    if present:
        raise UnreadableResult(
            f"The photograph {present[0]} has changed since {name} was saved. Put the original "
            "back, or analyse the new one. In Python, load(..., check=False) opens the numbers."
        )
    return None
