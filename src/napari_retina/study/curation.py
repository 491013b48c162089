"""A folder of photographs under review: its analyses, what people said, and one table of both."""

import contextlib
import json
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from napari_retina.analysis.edit_log import user
from napari_retina.atomic import replacing
from napari_retina.photo.read import Photo, UnreadablePhoto, read_photo
from napari_retina.study import cells, duplicates, reviews, task
from napari_retina.study.batch import UNFINISHED, Summary, run_batch
from napari_retina.study.cache import Cache
from napari_retina.study.card import Card
from napari_retina.study.home import Home
from napari_retina.study.output import Output
from napari_retina.study.progress import Progress
from napari_retina.study.reviews import EDITS, GRADE, STUDY, Reviews, Statement, StudyError
from napari_retina.study.roster import NOT_ANALYSED, NUMBERS, WAITING, Roster, in_order
from napari_retina.study.scales import Scales
from napari_retina.study.settings import digest
from napari_retina.study.tables import some

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

type Report = Callable[[Progress], None]
MOST_CHOICES = 101
_BASIS = ("sha256", "avr", "tortuosity", "swelling_probability", "pixel_size_um", "eye")


class Study:
    """Open a folder of photographs, a study's folder, or the output of `napari-retina analyze`.

    The photographs are only read. Work on them is kept in `folder`, by default beside theirs and
    named like it with "-study". Several threads, and several people, may use a study at once.
    """

    def __init__(self, path: str | Path, folder: str | Path | None = None) -> None:
        given = [Path(os.path.abspath(Path(p).expanduser())) for p in (path, folder) if p]
        self.home = Home.find(*given)
        self.folder, self.output = self.home.folder, Output(self.home.folder)
        self.reviews, self.cache = Reviews(self.home.review), Cache(self.home.review / "cache")
        self._lock = threading.RLock()
        self._load()

    def __repr__(self) -> str:
        return f"<Study of {len(self.names)} photographs in {self.folder}>"

    @property
    def names(self) -> list[str]:
        return self.roster.names

    def photograph(self, name: str) -> Path:
        return self.home.photographs / name

    def card(self, name: str) -> Card:
        """Open a photograph with its edits, analysing it first if that has not been done."""
        if name not in self.roster.index:
            raise StudyError(f"The study has no photograph {name}.")
        self.refresh()
        card = Card(self, name, self.said(name), self._basis(name))
        edits = self.reviews.edits(reviews.value(card.said, EDITS, []))
        try:
            card.photo = read_photo(self.photograph(name))
        except UnreadablePhoto as error:
            card.error = str(error)
        else:
            found = self._analysis(name, card.photo)
            automatic = self.scales.applied(name, found.automatic, card.photo)
            if found.edits and EDITS not in card.said:  # Somebody saved over the run's file.
                card.correct(automatic.replay(found.edits))
            else:
                card.result = automatic.replay(edits)
        self.show(card)
        return card

    def table(self) -> pd.DataFrame:
        """Return a row a photograph, with everybody's verdicts and edits."""
        self.update()
        with self._lock:
            return self.roster.frame()

    def refresh(self) -> bool:
        """Take in what other people have said since, and return whether there was any."""
        with self._lock:
            changed = self.reviews.refresh()
            self._add_fields()
            renamed = {old: new for new, old in self._former.items()}
            for name in {renamed.get(name, name) for name in changed} & self.roster.index.keys():
                self._fill(name, self.cache.row(name))
            return bool(changed)

    def update(self, progress: Report = lambda progress: None) -> None:
        """Measure the rows that wait for their edits or a new pixel size, and find the copies."""
        self.refresh()
        changed = {
            name
            for name, analysed in zip(self.names, self.roster["sha256"], strict=True)
            if analysed and self.cache.looks.get(name, {}).get("sha256", analysed) != analysed
        }
        for done, name in enumerate(waiting := sorted(self.waiting | changed)):
            progress(Progress(done, len(waiting)))
            self.card(name)
        self.find_duplicates()

    def look_at_all(self, progress: Report = lambda progress: None) -> None:
        """Make each thumbnail, and find the copies that were recompressed or resized."""
        for done, name in enumerate(self.names):
            progress(Progress(done, len(self.names)))
            self.cache.look(name, self.photograph(name))
        self.find_duplicates()

    def find_duplicates(self) -> None:
        roster = self.roster
        looks = [self.cache.looks.get(name, {}) for name in roster.names]
        known = zip(looks, roster["sha256"], strict=True)
        hashes = [look.get("sha256", analysed) for look, analysed in known]
        signatures = [look.get("signature", "") for look in looks]
        # Of two copies with as many pixels, the larger file has lost less.
        sizes = [look.get("pixels", 0) * 2**32 + look.get("bytes", 0) for look in looks]
        first = duplicates.originals(hashes, signatures, sizes)
        roster["duplicate_of"][:] = np.where(
            first != np.arange(len(first)), roster["file"][first], ""
        )

    def analyze_all(
        self, progress: Report = lambda progress: None, stop: threading.Event | None = None
    ) -> Summary:
        """Bring every analysis up to date, as `napari-retina analyze` does. Reviews stay."""
        root, inputs = self.home.photographs, [self.photograph(name) for name in self.names]
        # A run names photographs from the folder that holds them all, which must stay the same.
        if self.home.listed or Path(os.path.commonpath({path.parent for path in inputs})) != root:
            inputs = [root]
        fresh = set(self.roster["file"][self.roster["status"] == NOT_ANALYSED])

        def report(step: Progress) -> None:
            if (row := step.row) and row["file"] in fresh:
                self.roster.put(row["file"], row)
            progress(step)

        settings = replace(self.scales.settings, analyses=True)
        summary = run_batch(inputs, self.folder, settings, progress=report, stop=stop)
        self.home = Home.find(self.folder)  # The run may have found new photographs.
        self._load()
        return summary

    def set_scale(self, pixel_size_um: float | None, metadata: str | Path | None = None) -> None:
        """Give the pixel size, a lab's table, or both. A size in the table comes first."""
        chosen = self.scales.choose(pixel_size_um, metadata)
        self._set(Scales.KEY, chosen)
        self._load()

    @property
    def fields(self) -> dict[str, list[str]]:
        """The study's own grading fields with their choices; none means free text."""
        said = self.said(STUDY)
        found = [reviews.shown(said, key) for key in said if key.startswith(GRADE)]
        ordered = sorted(filter(None, found), key=lambda s: (s.value["place"], s.key))
        return {s.key.removeprefix(GRADE): s.value["choices"] for s in ordered}

    def add_field(self, name: str, choices: Iterable[Any] = ()) -> None:
        """Add a grading field, or change its choices. Grades already given stay."""
        name, fields = name.strip(), self.fields
        texts = list(dict.fromkeys(filter(None, (str(choice).strip() for choice in choices))))
        taken = {column.casefold() for column in (*self.roster.types, "", "excluded")}
        if name not in fields and name.casefold() in taken:
            raise StudyError(f'A field needs a name that no column has, not "{name}".')
        if len(texts) > MOST_CHOICES:
            raise StudyError(
                f"A field has at most {MOST_CHOICES} choices. Give none for free text."
            )
        self._set(GRADE + name, {"choices": texts, "place": [*fields, name].index(name)})
        self._add_fields()

    @property
    def bookmark(self) -> dict[str, Any]:
        """Where this person left off, as they stored it."""
        with contextlib.suppress(OSError, ValueError):
            return json.loads(self._bookmark.read_bytes())
        return {}

    @bookmark.setter
    def bookmark(self, place: dict[str, Any]) -> None:
        with replacing(self._bookmark) as file:
            file.write(json.dumps(place).encode())

    def said(self, name: str) -> reviews.Said:
        with self._lock:
            return self.reviews.of(self._former.get(name, name))

    def say(self, statement: Statement) -> Statement:
        """Save a card's statement."""
        name = statement.name
        with self._lock:
            self.reviews.add(statement := replace(statement, name=self._former.get(name, name)))
            self.refresh()
            if name in self.roster.index:
                self._fill(name, self.cache.row(name))
        return statement

    def show(self, card: Card) -> None:
        """Put a card's numbers in the table."""
        row = cells.measured(card)
        with self._lock:
            if card.name in self.roster.index:
                if card.result:
                    self.cache.put_row(card.name, row)
                self._fill(card.name, row)

    @property
    def _bookmark(self) -> Path:
        return self.home.review / f"bookmark-{digest([user()])[:12]}.json"

    def _set(self, key: str, value: Any) -> None:
        self.say(Statement(STUDY, key, value, [s.id for s in self.said(STUDY).get(key, ())]))

    def _load(self) -> None:
        run, table = {}, pd.DataFrame(columns=["file", "reason", *_BASIS])
        notes = []
        if self.output.exists():
            try:
                root = self.output.photographs()
                if root.is_dir() and root.resolve() != self.home.photographs.resolve():
                    notes.append(f"The last run is left out, as it was of another folder: {root}.")
                else:
                    run, table = self.output.run(), self.output.table()
            except (OSError, ValueError, KeyError) as error:
                notes.append("The last run's results cannot be read. Analyse all renews them.")
                if self.home.listed is None:
                    raise StudyError(
                        f"The results in {self.folder} cannot be read: {error}"
                    ) from None
        home = self.home
        names = in_order(home.listed if home.listed is not None else set(table["file"]))
        table = table[table["reason"] != UNFINISHED].drop_duplicates("file")
        with self._lock:
            self.reviews.refresh()
            chosen = reviews.value(self.reviews.of(STUDY), Scales.KEY)
            self.scales = scales = Scales(home, names, run, chosen)
            roster = Roster(names, [*run.get("text_columns", ()), *scales.copied])
            roster.put_table(table)
            scales.copy_to(roster)
            self.model = {key: part for key, part in run.get("model", {}).items() if key != "code"}
            self._recipe = digest([run.get("model"), run.get("settings", {}).get("framing")])
            self._run = {column: roster[column].copy() for column in _BASIS}
            self.roster, self._former = roster, self._renamed(roster)
            self.waiting = scales.outdated(roster)
            """The photographs whose row is to be measured again."""
            self._from_run = set(table["file"]) - self.waiting
            """Those whose row is still the run's."""
            self._add_fields()
            cached = set(self.cache.with_rows(names))
            for name in (cached | self.reviews.names | self._former.keys()) & roster.index.keys():
                self._fill(name, self.cache.row(name) if name in cached else None)
            self.notes = [*notes, *scales.notes, *self._warnings()]
        self.find_duplicates()

    def _warnings(self) -> list[str]:
        notes = []
        if gone := self.reviews.names - self.roster.index.keys() - set(self._former.values()):
            notes.append(f"Reviews are kept for photographs that are gone: {some(sorted(gone))}.")
        if damaged := self.reviews.log.damaged:
            notes.append(f"Damaged lines of review/log were passed over, in {some(damaged)}.")
        return notes

    def _renamed(self, roster: Roster) -> dict[str, str]:
        """Return the former name of each photograph that was reviewed under one."""
        reviewed, former = self.reviews.names, defaultdict(list)
        for old in reviewed - roster.index.keys():
            for photo in {s.photo for said in self.reviews.of(old).values() for s in said} - {""}:
                former[photo].append(old)
        hashes = {
            name: self.cache.looks.get(name, {}).get("sha256", analysed)
            for name, analysed in zip(roster.names, roster["sha256"], strict=True)
            if former and name not in reviewed
        }
        copies = Counter(hashes.values())
        return {n: former[h][0] for n, h in hashes.items() if len(former[h]) == 1 == copies[h]}

    def _add_fields(self) -> None:
        for name in self.fields:
            self.roster.add(name)

    def _basis(self, name: str) -> str:
        """Return text that changes when a run changes this photograph's automatic result."""
        with self._lock:
            row = self.roster.index[name]
            return digest([self._recipe, *(str(cells[row]) for cells in self._run.values())])

    def _fill(self, name: str, row: dict[str, Any] | None) -> None:
        """Set a photograph's cells from `row` if that is current, else leave it waiting."""
        said, roster, model = self.said(name), self.roster, digest([self.model])
        edits = reviews.value(said, EDITS, [])
        rests = row and (row["basis"], row["edit_keys"]) == (self._basis(name), edits)
        own = edits or (name not in self._from_run and (row or roster.get(name, "edits")))
        if row and (row["status"] == "error" or (rests and self.scales.fits(name, row))):
            roster.put(name, dict.fromkeys(NUMBERS) | row)
            model = row["model"]
            (self.waiting.add if row.get("unjudged") else self.waiting.discard)(name)
            self._from_run.discard(name)
        elif own and roster.get(name, "status") != "error":
            unknown = dict.fromkeys((*NUMBERS.keys() - {"sha256"}, "reason"))
            roster.put(name, unknown | {"status": WAITING, "edits": len(edits)})
            self.waiting.add(name)
        current = roster.get(name, "status") not in (WAITING, NOT_ANALYSED, "error")
        state = (roster.get(name, "sha256"), model, roster.get(name, "edits_not_applied"))
        roster.put(name, cells.reviewed(said, self.fields, state if current else None))

    def _analysis(self, name: str, photo: Photo) -> "Analysis":
        """Return the run's analysis, or else one of the study's own."""
        from napari_retina.analysis import saved

        own = self.cache.path(name, saved.SUFFIX)
        for path in (self.output.analysis(name), own):
            with contextlib.suppress(saved.UnreadableResult):
                return saved.load(path, photo)
        result = task.analyze_one(
            self.photograph(name), self.scales.settings, self.scales.row(name)
        )
        result.save(own)
        return result
