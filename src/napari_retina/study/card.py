"""One photograph of a study, open for review. Each method has saved by the time it returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from napari_retina.analysis.edit_log import user
from napari_retina.photo.read import Photo
from napari_retina.study import reviews
from napari_retina.study.reviews import EDITS, GRADE, NOTE, TAGS, VERDICT, Statement, StudyError
from napari_retina.study.settings import digest

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis
    from napari_retina.study.curation import Study


@dataclass(eq=False)
class Card:
    study: "Study" = field(repr=False)
    name: str
    said: reviews.Said = field(repr=False)
    """What stood when the card was opened, and what was said on it since."""
    basis: str = field(repr=False)
    """Which run's row the result rests on."""
    photo: Photo | None = field(default=None, repr=False)
    result: "Analysis | None" = None
    error: str = ""
    """Why there is no result."""

    @property
    def model(self) -> str:
        return digest([self.result.versions]) if self.result else ""

    @property
    def outdated(self) -> bool:
        """Whether somebody else has said something since."""
        return self.study.said(self.name) != self.said

    @property
    def conflicts(self) -> reviews.Said:
        return reviews.conflicts(self.study.said(self.name))

    def accept(self) -> None:
        self._say(VERDICT, reviews.ACCEPTED)

    def reject(self, reason: str) -> None:
        if not reason.strip():
            raise StudyError("A rejection needs a reason.")
        self._say(VERDICT, reviews.REJECTED, reason.strip())

    def withdraw(self) -> None:
        """Take back your verdict."""
        self._say(VERDICT, None)

    def note(self, text: str) -> None:
        if text.strip() != reviews.value(self.said, NOTE, ""):
            self._say(NOTE, text.strip())

    def tag(self, tags: str | Iterable[str]) -> None:
        """Set the tags, from a list or from text with commas or semicolons."""
        parts = tags.replace(";", ",").split(",") if isinstance(tags, str) else tags
        cleaned = list(dict.fromkeys(filter(None, map(str.strip, parts))))
        if cleaned != reviews.value(self.said, TAGS, []):
            self._say(TAGS, cleaned)

    def grade(self, field: str, value: Any) -> None:
        """Fill in one of the study's fields; None or "" clears your entry."""
        if field not in self.study.fields:
            raise StudyError(f'The study has no field "{field}".')
        text, choices = "" if value is None else str(value).strip(), self.study.fields[field]
        if text and choices and text not in choices:
            raise StudyError(f'{field} is one of {", ".join(choices)}, not "{text}".')
        self._say(GRADE + field, text or None)

    def correct(self, result: "Analysis") -> None:
        """Keep a corrected version of `self.result`."""
        if self.photo is None or result.source.sha256 != self.photo.sha256:
            raise StudyError(f"That result is not of {self.name}.")
        keys, self.result = self.study.reviews.keep(result.edits), result
        if keys != reviews.value(self.said, EDITS, []):
            self._say(EDITS, keys)
        self.study.show(self)

    def settle(self, chosen: Statement) -> None:
        """End a conflict in favour of one of its statements. Open the card again afterwards."""
        replaces = [s.id for s in self.study.said(self.name)[chosen.key]]
        fresh = Statement(self.name, chosen.key, chosen.value, replaces, chosen.reason)
        self.study.say(replace(fresh, photo=chosen.photo, model=chosen.model))

    def _say(self, key: str, value: Any, reason: str = "") -> None:
        """A judgement replaces only one's own. Anything else replaces what was on the screen."""
        standing, before = self.said.get(key, []), reviews.value(self.said, key)
        judgement = key == VERDICT or key.startswith(GRADE)
        replaced = [s for s in standing if (s.who == user() if judgement else s.value == before)]
        sha256 = self.photo.sha256 if self.photo else ""
        ids = [s.id for s in replaced]
        said = self.study.say(Statement(self.name, key, value, ids, reason, sha256, self.model))
        self.said[key] = [said, *(s for s in standing if s.id not in ids)]
