"""An edit as a record: what was asked, in the photograph's coordinates, by whom and when."""

import getpass
import os
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

USER_VARIABLE = "NAPARI_RETINA_USER"
REMEASURE = "remeasure"
"""Not a person's edit: it marks where saved numbers gave way to this release's formulas."""


class EditError(ValueError):
    """An edit cannot be made. The message is a sentence for the person who asked."""


def user() -> str:
    try:
        return os.environ.get(USER_VARIABLE) or getpass.getuser()
    except KeyError, OSError:  # An account without a name, as in some containers.
        return "unknown"


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass(frozen=True)
class Edit:
    action: str
    details: dict[str, Any] = field(repr=False)
    """Plain JSON values; docs/format.md lists them for each action."""
    photo: str = field(repr=False)
    """The hash of the photograph that it was made on."""
    who: str = field(default_factory=user)
    when: str = field(default_factory=now)
    problem: str | None = field(default=None, compare=False)
    """Why it no longer applies, or applies only in part, after a replay."""

    @property
    def summary(self) -> str:
        details = self.details
        if self.action in ("eye", "gradable", "swelling", "pixel_size"):
            value = "as found" if details["value"] is None else details["value"]
            return f"{self.action.replace('_', ' ')}: {value}"
        count = len(details.get("vessels", ()))
        which = "a segment" if count == 1 else f"{count} segments"
        return {
            "relabel": f"relabel {which} as {details.get('kind')}",
            "ignore": f"ignore {which}",
            "split": "split a segment",
            "join": "join two segments",
            "trace": "trace a vessel",
            "width": f"set a width to {details.get('width_px', 0):.1f} px",
            "paint": "paint vessels",
            "disc": "place the disc",
            "fovea": "place the fovea",
            REMEASURE: "measure again by newer formulas",
        }.get(self.action, self.action)
