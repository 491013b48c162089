"""Labelled photographs: a folder with an `index.csv`, as docs/training.md describes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from napari_retina.photo.frame import Frame
from napari_retina.photo.labels import read_labels
from napari_retina.photo.read import read_photo
from napari_retina.study.tables import parse_number, read_table


@dataclass
class Example:
    """One row of the index."""

    root: Path
    row: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.row.get(column, "")

    @property
    def group(self) -> tuple[str, str]:
        """Examples that may show one person share this, and stay on one side of a cut."""
        return self["set"], self["group"] or self["image"]

    def framed(self) -> tuple[Frame, np.ndarray]:
        """Read the photograph into its working frame."""
        rgb = read_photo(self.root / self["image"]).rgb
        frame = Frame.of(rgb)
        return frame, frame.take(rgb)

    def labels(self, column: str, frame: Frame) -> np.ndarray:
        return read_labels(self.root / self[column], column, frame.photo_shape)

    def point(self, name: str, frame: Frame) -> np.ndarray | None:
        """Return the "disc" or "fovea" centre in the frame, if it is labelled."""
        place = [parse_number(self[f"{name}_{axis}"]) for axis in "yx"]
        return None if None in place else frame.to_frame(np.array(place))


def training_examples(root: Path) -> list[Example]:
    """Return the rows that are not set aside for testing."""
    index = read_table(root / "index.csv", lambda name: name.lower() == "image").rename(
        columns=str.lower
    )
    if "image" not in index:
        raise ValueError(f"{root / 'index.csv'} has no column named image.")
    examples = [Example(root, row) for row in index.to_dict("records")]
    return [example for example in examples if example["split"].lower() in ("", "train")]
