"""What people have said of a study's photographs. Nothing in it is ever overwritten.

Each statement names those that it replaces. Two that do not know of each other both stand, and
where they differ that is a conflict for a person to settle.
"""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from napari_retina.analysis.edit_log import REMEASURE, Edit, now, user
from napari_retina.atomic import replacing
from napari_retina.study.logbook import Logbook
from napari_retina.study.settings import digest

VERDICT, NOTE, TAGS, EDITS, GRADE = "verdict", "note", "tags", "edits", "grade:"
ACCEPTED, REJECTED = "accepted", "rejected"
STUDY = ""
"""The name under which the study's own settings are kept."""


class StudyError(ValueError):
    """The message is a sentence for the person."""


@dataclass(frozen=True)
class Statement:
    name: str
    key: str
    value: Any
    """None withdraws what was said."""
    replaces: Sequence[str] = ()
    reason: str = ""
    photo: str = ""
    """The hash of the photograph as the person saw it."""
    model: str = ""
    """A digest of the release and weights behind the result that they saw."""
    who: str = field(default_factory=user)
    when: str = field(default_factory=now)
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:20])


type Said = dict[str, list[Statement]]
"""A photograph's standing statements by key, the one to show first."""


def shown(said: Said, key: str) -> Statement | None:
    return next((s for s in said.get(key, ()) if s.value is not None), None)


def value(said: Said, key: str, default: Any = None) -> Any:
    return statement.value if (statement := shown(said, key)) else default


def conflicts(said: Said) -> Said:
    """Return the keys on which people differ, with one statement for each value."""
    found = {}
    for key, standing in said.items():
        distinct = {json.dumps(s.value): s for s in standing[::-1] if s.value is not None}
        if len(distinct) > 1:
            found[key] = list(distinct.values())
    return found


class Reviews:
    def __init__(self, folder: Path) -> None:
        self.folder, self.log = folder, Logbook(folder / "log")
        self._standing: dict[str, dict[str, Statement]] = defaultdict(dict)
        self._replaced: set[str] = set()

    @property
    def names(self) -> set[str]:
        return {name for name, standing in self._standing.items() if standing} - {STUDY}

    def refresh(self) -> set[str]:
        """Read what was said since, and return the names that it was said of."""
        known, news = {field.name for field in fields(Statement)}, self.log.news()
        read = [Statement(**{k: v for k, v in record.items() if k in known}) for record in news]
        return {statement.name for statement in read if self._take(statement)}

    def add(self, statement: Statement) -> None:
        self.log.append(asdict(statement))
        self._take(statement)

    def of(self, name: str) -> Said:
        """Return what stands: this person's own first, then the latest."""
        said, me = defaultdict(list), user()
        standing = self._standing.get(name, {}).values()
        for statement in sorted(standing, key=lambda s: (s.who == me, s.when, s.id), reverse=True):
            said[statement.key].append(statement)
        return dict(said)

    def keep(self, edits: Iterable[Edit]) -> list[str]:
        """Write each edit to a file named by its content, and return those names."""
        keys = []
        for edit in edits:
            if edit.action != REMEASURE:
                record = {key: item for key, item in vars(edit).items() if key != "problem"}
                keys.append(digest([record]))
                if not (path := self._edit_file(keys[-1])).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(path) as file:
                        file.write(json.dumps(record).encode())
        return keys

    def edits(self, keys: Iterable[str]) -> list[Edit]:
        found = []
        for path in map(self._edit_file, keys):
            try:
                found.append(Edit(**json.loads(path.read_bytes())))
            except OSError, ValueError, TypeError:
                raise StudyError(f"An edit is missing or damaged: restore {path}.") from None
        return found

    def _edit_file(self, key: str) -> Path:
        return self.folder / "edits" / key[:2] / f"{key}.json"

    def _take(self, statement: Statement) -> bool:
        """Return whether it is news. Statements may come in any order, and more than once."""
        standing = self._standing[statement.name]
        if statement.id in standing:
            return False
        self._replaced.update(statement.replaces)
        gone = [standing.pop(id) for id in statement.replaces if id in standing]
        if stands := statement.id not in self._replaced:
            standing[statement.id] = statement
        return stands or bool(gone)
