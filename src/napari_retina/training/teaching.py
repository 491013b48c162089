"""Model-labelled arteries and veins, for photographs from cameras that have no such labels.

The teacher is the artery/vein network averaged over four mirror images, and then the graph. It
errs less than the network alone, and a student learns to match it through any other camera.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from napari_retina.analysis.inputs import Settings
from napari_retina.analysis.pipeline import finish, stages
from napari_retina.graph.model import UNCERTAIN
from napari_retina.networks.run import Networks
from napari_retina.training.data import Example

SURE = 0.97
"""A segment that the teacher is less sure of teaches nothing."""


class Teacher(Networks):
    def artery_vein(self, rgb: np.ndarray, field: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
        total = np.zeros(field.shape, np.float32)
        for axes in ((), (0,), (1,), (0, 1)):
            mirrored = (np.flip(image, axes).copy() for image in (rgb, field, likelihood))
            total += np.flip(super().artery_vein(*mirrored), axes)
        return total / 4


def label_by_model(examples: Sequence[Example], teacher: Teacher, out: Path) -> None:
    """Write a training folder that holds labels for each photograph that gets an AVR."""
    out.mkdir(parents=True, exist_ok=True)
    rows = []
    for number, example in enumerate(examples):
        photo = (example.root / example["image"]).resolve()
        result = finish(stages(photo, Settings(), networks=teacher))
        if result.measurements["avr"] is None:
            continue
        sure = result.vessels.with_segments(
            segment if segment.confidence >= SURE else replace(segment, kind=UNCERTAIN)
            for segment in result.vessels.segments
        )
        Image.fromarray(result.canvas.labels(sure)).save(out / f"{number}.png")
        rows.append({"set": "model-labelled", "image": photo, "artery_vein": f"{number}.png"})
    pd.DataFrame(rows, columns=["set", "image", "artery_vein"]).to_csv(
        out / "index.csv", index=False
    )
