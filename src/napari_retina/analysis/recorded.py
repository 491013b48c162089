"""A result's numbers and masks as they were saved, which a later release shows unchanged."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pandas as pd

from napari_retina.analysis.tables import SEGMENT_COLUMNS
from napari_retina.measures.catalogue import CATALOGUE
from napari_retina.measures.sheet import Sheet


@dataclass(frozen=True)
class Png:
    """A uint8 image, kept compressed until it is looked at."""

    content: bytes

    @classmethod
    def of(cls, image: np.ndarray) -> "Png":
        image = np.ascontiguousarray(image[..., ::-1] if image.ndim == 3 else image)
        return cls(cv2.imencode(".png", image)[1].tobytes())

    def pixels(self) -> np.ndarray:
        image = cv2.imdecode(np.frombuffer(self.content, np.uint8), cv2.IMREAD_UNCHANGED)
        if image is None:
            raise ValueError("a picture in it cannot be read")
        return np.ascontiguousarray(image[..., ::-1]) if image.ndim == 3 else image


@dataclass(frozen=True, eq=False)
class Recorded:
    release: str
    """The version whose formulas gave these numbers."""
    status: str
    measurements: dict[str, Any]
    reasons: dict[str, str]
    segments: dict[str, list[Any]]
    """The table, by column."""
    artery_vein: Png | None = None
    disc_mask: Png | None = None

    def sheet(self) -> Sheet:
        """Return what was saved, with a reason for whatever has been added to the catalogue."""
        sheet = Sheet(values=dict(self.measurements), reasons=dict(self.reasons))
        sheet.withhold(f"napari-retina {self.release}, which saved this, did not measure it.")
        return sheet

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.segments)
        return table.astype({name: to for name, to in SEGMENT_COLUMNS.items() if name in table})

    def differing(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the saved value of each measurement that `values` has otherwise."""
        return {
            name: saved
            for name, saved in self.measurements.items()
            if name in CATALOGUE and not _same(saved, values[name])
        }


def _same(a: Any, b: Any) -> bool:
    """Equal but for the rounding that differs between machines."""
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
    return bool(a == b)
