"""The record of finished photographs, from which a run resumes and its table is written."""

import json
import os
import sqlite3
import zlib
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from napari_retina.photo.read import file_sha256


@dataclass(frozen=True)
class Entry:
    """What a row was made from."""

    stamp: str
    """The file's `stamp` just before it was read."""
    sha256: str
    """Empty for a row that failed, which is always tried again."""
    recipe: str
    """The model and the settings, apart from the scale."""
    scale: str
    saved: str
    """The hashes, apart by spaces, that the `.retina` file may have if nobody changed it."""


def stamp(path: Path) -> str:
    """Return text that changes whenever the file may have, without reading it."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


class Journal:
    """One SQLite file with a single writer. A kill loses nothing; a power cut, the last rows."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path)
        # With exclusive locking the log needs no shared memory, so it works on a network drive.
        self._db.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS photographs
                (name BLOB PRIMARY KEY, stamp TEXT, sha256 TEXT, recipe TEXT, scale TEXT,
                 saved TEXT, row BLOB);
            """
        )

    def close(self) -> None:
        self._db.close()

    def _select(self, columns: str, name: str) -> Any:
        query = f"SELECT {columns} FROM photographs WHERE name = ?"
        return self._db.execute(query, (os.fsencode(name),)).fetchone()

    def entry(self, name: str) -> Entry | None:
        found = self._select("stamp, sha256, recipe, scale, saved", name)
        return Entry(*found) if found else None

    def is_current(self, name: str, entry: Entry, path: Path) -> bool:
        """Whether the entry was made from the file's present content."""
        if not entry.sha256 or not (now := stamp(path)):
            return False
        if entry.stamp != now:
            try:
                if file_sha256(path) != entry.sha256:
                    return False
            except OSError:
                return False
            # Copied or touched, but the same. Losing this costs one more hash, so no commit yet.
            query = "UPDATE photographs SET stamp = ? WHERE name = ?"
            self._db.execute(query, (now, os.fsencode(name)))
        return True

    def commit(self) -> None:
        self._db.commit()

    def row(self, name: str) -> dict[str, Any]:
        return json.loads(zlib.decompress(self._select("row", name)[0]))

    def record(self, name: str, entry: Entry, row: dict[str, Any]) -> None:
        packed = zlib.compress(json.dumps(row).encode())
        with self._db:
            self._db.execute(
                "REPLACE INTO photographs VALUES (?, ?, ?, ?, ?, ?, ?)",
                (os.fsencode(name), *astuple(entry), packed),
            )

    def __len__(self) -> int:
        return self._db.execute("SELECT COUNT(*) FROM photographs").fetchone()[0]
