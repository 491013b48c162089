"""Records that many programs add to one folder, with no lock: each writes a file of its own."""

import json
import os
import uuid
from pathlib import Path
from typing import Any


class Logbook:
    """Lines of JSON, only ever appended. It works on a network drive or a synchronised folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: set[str] = set()
        """The files that hold a whole line that is not a record."""
        self._own = self._new_file()
        self._read: dict[str, int] = {}

    def append(self, record: dict[str, Any], sync: bool = True) -> None:
        """With `sync`, the record outlives a power cut once this returns."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with self._own.open("ab") as file:
                file.write(json.dumps(record).encode() + b"\n")
                file.flush()
                if sync:
                    os.fsync(file.fileno())
        except OSError:
            self._own = self._new_file()  # Half a line may end the old one.
            raise

    def news(self) -> list[dict[str, Any]]:
        """Return the records that were added since the last call, by anybody."""
        records = []
        for path in sorted(self.folder.glob("*.jsonl")):
            if path.stat().st_size <= (done := self._read.get(path.name, 0)):
                continue
            with path.open("rb") as file:
                file.seek(done)
                # What follows the last line's end is still being written, or never will be.
                whole, end, _ = file.read().rpartition(b"\n")
            self._read[path.name] = done + len(whole + end)
            for line in whole.splitlines():
                try:
                    records.append(dict(json.loads(line)))
                except ValueError, TypeError:
                    self.damaged.add(path.name)
        return records

    def _new_file(self) -> Path:
        return self.folder / f"{uuid.uuid4().hex}.jsonl"
