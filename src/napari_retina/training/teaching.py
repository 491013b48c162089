"""Model-labelled arteries, veins and foveas, for photographs that have no such labels.

A teacher sees a whole, clear photograph several ways up, so it errs less than one look does. A
student learns to match it through any other camera, and with a part of the view lost.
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
from napari_retina.photo.disc import Disc
from napari_retina.training.data import Example

SURE = 0.97
"""A segment that the teacher is less sure of teaches nothing."""
SAME_FOVEA = 15
"""How near two looks must place the fovea, in pixels of the frame."""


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
        rows.append([photo, f"{number}.png"])
    _write_index(rows, ["artery_vein"], out)


def mark_foveas(examples: Sequence[Example], networks: Networks, out: Path) -> None:
    """Write a training folder of the photographs whose fovea stays put when they are upturned."""
    rows = []
    for example in examples:
        frame, rgb = example.framed()
        upright = networks.landmarks(rgb, frame.field)
        if upright.fovea is None or (disc := Disc.of(upright.disc)) is None:
            continue
        upturned = networks.landmarks(rgb[::-1].copy(), frame.field[::-1].copy()).fovea
        if upturned is None:
            continue
        foveas = np.array([upright.fovea, [len(rgb) - 1 - upturned[0], upturned[1]]])
        if np.hypot(*(foveas[0] - foveas[1])) < SAME_FOVEA:
            places = frame.to_photo(np.array([disc.centre, foveas.mean(axis=0)]))
            rows.append([(example.root / example["image"]).resolve(), *places.ravel()])
    _write_index(rows, ["disc_y", "disc_x", "fovea_y", "fovea_x"], out)


def _write_index(rows: list[list[object]], labels: list[str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame(rows, columns=["image", *labels])
    table.assign(set="model-labelled").to_csv(out / "index.csv", index=False)
