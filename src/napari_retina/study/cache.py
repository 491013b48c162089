"""What a study works out again if it is lost: thumbnails, signatures, rows and analyses."""

import contextlib
import json
import threading
from pathlib import Path
from typing import Any

from PIL import Image

from napari_retina.atomic import replacing
from napari_retina.photo.frame import Frame
from napari_retina.photo.read import UnreadablePhoto, read_photo
from napari_retina.study.duplicates import signature
from napari_retina.study.logbook import Logbook
from napari_retina.study.settings import digest

THUMBNAIL = 96


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._log, self._lock = Logbook(folder / "looks"), threading.Lock()
        self.looks = {look["name"]: look for look in self._log.news()}
        """Each photograph's `sha256`, `signature`, `pixels` and `bytes`, once looked at."""

    def path(self, name: str, suffix: str) -> Path:
        key = digest([name])
        return self.folder / key[:2] / f"{key}{suffix}"

    def row(self, name: str) -> dict[str, Any] | None:
        with contextlib.suppress(OSError, ValueError):
            return json.loads(self.path(name, ".json").read_bytes())
        return None

    def with_rows(self, names: list[str]) -> list[str]:
        kept = {path.stem for path in self.folder.glob("??/*.json")}
        return [name for name in names if digest([name]) in kept] if kept else []

    def put_row(self, name: str, row: dict[str, Any]) -> None:
        with replacing(self._new(name, ".json")) as file:
            file.write(json.dumps(row).encode())

    def look(self, name: str, path: Path) -> bool:
        """Make a photograph's thumbnail and signature unless they are current; say if it did."""
        try:
            status = path.stat()
        except OSError:
            return False
        stamp = f"{status.st_size} {status.st_mtime_ns}"
        if self.looks.get(name, {}).get("stamp") == stamp:
            return False
        look: dict[str, Any] = {"name": name, "stamp": stamp, "sha256": "", "signature": ""}
        with contextlib.suppress(UnreadablePhoto):
            photo = read_photo(path)
            rgb = Frame.of(photo.rgb).take(photo.rgb)
            look |= {"sha256": photo.sha256, "signature": signature(rgb)}
            look["pixels"] = photo.rgb[..., 0].size
            look["bytes"] = path.stat().st_size
            (picture := Image.fromarray(rgb)).thumbnail((THUMBNAIL, THUMBNAIL))
            with replacing(self._new(name, ".jpg")) as file:
                picture.save(file, "JPEG", quality=85)
        with self._lock:
            self._log.append(look, sync=False)
            self.looks[name] = look
        return True

    def _new(self, name: str, suffix: str) -> Path:
        (path := self.path(name, suffix)).parent.mkdir(parents=True, exist_ok=True)
        return path
