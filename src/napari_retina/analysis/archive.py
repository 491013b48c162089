"""Plain values, arrays and named dataclasses in a ZIP file, with nothing that could run."""

import json
import math
import zipfile
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np

from napari_retina.analysis.recorded import Png

INDEX, ARRAYS, TAG = "analysis.json", "arrays.bin", "@"
LARGEST = 1 << 30
"""Bytes, unpacked. A real file has a few million."""
_PICTURE = 4096
"""A uint8 image of this many values or more is stored as PNG."""


def write(file: BinaryIO, document: dict[str, Any]) -> None:
    writer = _Writer()
    index = json.dumps(writer.encode(document, ""), separators=(",", ":"), allow_nan=False)
    members = {INDEX: index.encode(), ARRAYS: bytes(writer.arrays)}
    with zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has a fixed date, so that the same result gives the same bytes.
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        for content, name in writer.pictures.items():
            archive.writestr(zipfile.ZipInfo(name), content)


class _Writer:
    """Stores each distinct array once, as an edited graph shares most with the automatic one."""

    def __init__(self) -> None:
        self.arrays = bytearray()
        self.offsets: dict[bytes, int] = {}
        self.pictures: dict[bytes, str] = {}

    def encode(self, value: Any, place: str) -> Any:
        if isinstance(value, Png):
            return {TAG: "png", "file": self._picture(value, place)}
        if isinstance(value, np.ndarray):
            return self._array(value, place)
        if is_dataclass(value):
            own = {field.name: getattr(value, field.name) for field in fields(value)}
            return {TAG: type(value).__name__, **self.encode(own, place)}
        if isinstance(value, dict):
            return {key: self.encode(item, f"{place}/{key}") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.encode(item, place) for item in value]
        if isinstance(value, PurePath):
            return {TAG: "path", "path": value.as_posix()}
        if isinstance(value, float | np.floating) and not math.isfinite(value):
            return {TAG: "float", "value": str(value)}
        return value.item() if isinstance(value, np.generic) else value

    def _picture(self, picture: Png, place: str) -> str:
        return self.pictures.setdefault(picture.content, f"{place[1:]}.png")

    def _array(self, array: np.ndarray, place: str) -> dict[str, Any]:
        picture = array.itemsize == 1 and (array.ndim == 2 or array.shape[2:] == (3,))
        if picture and array.size >= _PICTURE:
            file = self._picture(Png.of(array.view(np.uint8)), place)
            return {TAG: "image", "file": file, "dtype": array.dtype.str}
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        if (content := array.tobytes()) not in self.offsets:
            self.offsets[content] = len(self.arrays)
            self.arrays += content
        offset = self.offsets[content]
        return {TAG: "array", "dtype": array.dtype.str, "shape": array.shape, "offset": offset}


class Reader:
    """Raises `ValueError`, `KeyError`, `TypeError` or one of zipfile's errors on damage."""

    def __init__(self, archive: zipfile.ZipFile, classes: Iterable[type]) -> None:
        if sum(member.file_size for member in archive.infolist()) > LARGEST:
            raise ValueError("it unpacks to more than a result can hold")
        self.archive = archive
        self.classes = {cls.__name__: cls for cls in classes}
        self.index = json.loads(archive.read(INDEX))

    def document(self) -> Any:
        self.arrays = self.archive.read(ARRAYS)
        return self._decode(self.index)

    def _decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        own = {key: self._decode(item) for key, item in value.items()}
        match tag := own.pop(TAG, None):
            case None:
                return own
            case "float":
                return float(own["value"])
            case "path":
                return Path(own["path"])
            case "png":
                return Png(self.archive.read(own["file"]))
            case "image":
                return Png(self.archive.read(own["file"])).pixels().view(own["dtype"])
            case "array":
                count, shape = math.prod(own["shape"]), own["shape"]
                return np.frombuffer(self.arrays, own["dtype"], count, own["offset"]).reshape(shape)
        cls = self.classes[tag]
        known = {field.name: own[field.name] for field in fields(cls) if field.name in own}
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in known.items()})
