"""One photograph in a viewer: its layers, its result and the results before it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Image, Layer

from napari_retina.viewer.drawing import Drawing
from napari_retina.viewer.placement import Placement

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

CASE = "retina"
"""The key of a result layer's metadata that holds its `Case`."""
READY_STEPS = 4
"""Older undo steps let go of their full-size masks, which are made again if need be."""


class Case:
    def __init__(self, result: "Analysis", drawing: Drawing) -> None:
        self.drawing = drawing
        self.result = result
        self.earlier: list[Analysis] = []
        self.undone: list[Analysis] = []
        self.file: Path | None = None
        self.saved_edits = result.edits
        """The edits that are safe in a file."""
        self.selected: int | None = None
        """The segment that the next edit is about."""
        self.checked: set[int] = set()
        """The doubtful segments that Check next has shown."""
        self.outdated = False
        """Whether the layer's pixels were replaced after the analysis."""
        for layer in drawing.layers.values():
            layer.metadata[CASE] = self

    @classmethod
    def drawn(cls, result: "Analysis", place: Placement) -> "Case":
        """Make the layers of a result. No viewer holds them yet, so any thread may."""
        drawing = Drawing(place)
        drawing.align()
        for _ in drawing.draw(result):
            pass
        return cls(result, drawing)

    def __deepcopy__(self, memo: Any) -> "Case":
        """napari copies a layer's metadata with the layer."""
        return self

    @property
    def place(self) -> Placement:
        return self.drawing.place

    @property
    def image(self) -> Image:
        return self.place.image

    @property
    def name(self) -> str:
        return self.place.name

    @property
    def layers(self) -> list[Layer]:
        """The result's layers, without the photograph."""
        return list(self.drawing.layers.values())

    @property
    def can_undo(self) -> bool:
        return bool(self.earlier or self.result.edits)

    @property
    def unsaved(self) -> bool:
        return self.result.edits != self.saved_edits

    @property
    def notes(self) -> list[str]:
        changed = "The layer's pixels have changed since this result: analyse it again."
        return [changed] * self.outdated + list(self.result.notes)

    def save(self, path: Path) -> None:
        self.result.judged().save(path)
        self.file, self.saved_edits = path, self.result.edits

    def advance(self, result: "Analysis") -> None:
        self.earlier.append(self.result)
        self.undone = []
        if len(self.earlier) > READY_STEPS and (old := self.earlier[-READY_STEPS - 1]).edits:
            self.earlier[-READY_STEPS - 1] = replace(old, shared_canvas=None)
        self._go_to(result)

    def undo(self) -> None:
        """Step back, also through the edits that a saved result came with."""
        before = self.earlier.pop() if self.earlier else self.result.undo(judge=False)
        self.undone.append(self.result)
        self._go_to(before)

    def redo(self) -> None:
        self.earlier.append(self.result)
        self._go_to(self.undone.pop())

    def _go_to(self, result: "Analysis") -> None:
        if result.automatic is not self.result.automatic:  # Its segments have other numbers.
            self.selected, self.checked = None, set()
        self.result = result

    def marks(self) -> list[np.ndarray]:
        """Return a cross on the fovea and the measured edges of the selected segment."""
        result, lines = self.result, []
        if result.fovea is not None:
            arms = np.array([[[-9, 0], [9, 0]], [[0, -9], [0, 9]]])
            lines += list(result.frame.to_photo(result.fovea + arms))
        if self.selected is not None:
            left, right = result.edges(self.selected)
            lines.append(np.vstack([left[::2], left[-1:], right[::-2], right[:1], left[:1]]))
        return lines
