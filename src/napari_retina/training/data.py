"""Labelled photographs: a folder with an `index.csv`, as docs/training.md describes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from napari_retina.photo.field import find_field
from napari_retina.photo.frame import Frame


@dataclass
class Example:
    """One row of the index, with its photograph in the working frame."""

    root: Path
    row: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.row.get(column, "")

    @cached_property
    def framed(self) -> tuple[Frame, np.ndarray]:
        rgb = np.asarray(Image.open(self.root / self["image"]).convert("RGB"))
        frame = Frame(rgb.shape[:2], find_field(rgb))
        return frame, frame.take(rgb)

    def labels(self, column: str) -> np.ndarray:
        return np.asarray(Image.open(self.root / self[column]))

    def point(self, name: str) -> np.ndarray | None:
        """Return the "disc" or "fovea" centre in the frame, if it is labelled."""
        if not self[f"{name}_x"]:
            return None
        return self.framed[0].to_frame(np.array([self[f"{name}_y"], self[f"{name}_x"]], float))


def training_examples(root: Path) -> list[Example]:
    """Return the rows that are not set aside for testing."""
    index = pd.read_csv(root / "index.csv", dtype=str, keep_default_na=False)
    rows = index.to_dict("records")
    return [Example(root, row) for row in rows if row.get("split", "train") == "train"]
