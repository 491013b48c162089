"""Measurements being filled in. Each ends with a value, or with the reason that it has none."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from napari_retina.measures.catalogue import CATALOGUE

NO_SCALE = "No pixel size was given."


@dataclass
class Sheet:
    scale: float = 1.0
    """Frame pixels for each pixel of the photograph."""
    pixel_size_um: float | None = None
    values: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def put(self, name: str, value: Any, otherwise: str | None = None) -> None:
        """Record a value, or if it is None the reason. The first entry for a name stands."""
        if name not in self.values:
            self.values[name] = None if value is None else CATALOGUE[name].type(value)
            if value is None:
                assert otherwise, f"{name} needs a reason"
                self.reasons[name] = otherwise

    def put_length(self, name_px: str, length: float | None, otherwise: str | None = None) -> None:
        """Record a length of the working frame, in the photograph's pixels and in micrometres."""
        self.put(name_px, None if length is None else length / self.scale, otherwise)
        micrometres = None if length is None else self.micrometres(length)
        self.put(
            name_px.removesuffix("px") + "um",
            micrometres,
            otherwise if length is None else NO_SCALE,
        )

    def micrometres(self, length: Any) -> Any:
        return None if self.pixel_size_um is None else length / self.scale * self.pixel_size_um

    def withhold(self, reason: str, names: Iterable[str] = CATALOGUE) -> None:
        """Give a reason to each of `names` that has no entry yet."""
        for name in names:
            self.put(name, None, reason)
