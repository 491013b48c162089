"""How far the calibres of one eye scatter over simulated visits.

It reads training photographs only, so it may be used to choose between weights or rules.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import napari_retina as nr
from napari_retina.graph import gauged
from napari_retina.training.augment import another_camera, out_of_focus
from napari_retina.training.data import Example, training_examples

NUMBERS = ["avr", "crae_px", "crve_px"]
VISITS = 4
APERTURE = 0.9
"""The share of the field that each visit sees, so that the eye has room to move behind it."""


def visit(rgb: np.ndarray, field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a frame with the gaze moved, the head tilted, and another focus and exposure."""
    size, middle = max(field.shape), np.array(field.shape) / 2
    move = cv2.getRotationMatrix2D(middle[::-1].tolist(), rng.normal(0, 3), 1)
    move[:, 2] += rng.uniform(-1, 1, 2) * size * (1 - APERTURE) / 3
    seen, lit = (
        cv2.warpAffine(image, move, field.shape[::-1], flags=cv2.INTER_CUBIC)
        for image in (another_camera(out_of_focus(rgb, rng), rng), field.astype(np.uint8))
    )
    rows, columns = np.ogrid[: field.shape[0], : field.shape[1]]
    aperture = np.hypot(rows - middle[0], columns - middle[1]) < APERTURE * size / 2
    return seen * (aperture & (lit > 0))[..., None]


def measured(example: Example, weights: Path | None) -> pd.DataFrame:
    frame, rgb = example.framed()
    rng = np.random.default_rng(rgb.sum())
    visits = (visit(rgb, frame.field, rng) for _ in range(VISITS))
    table = pd.DataFrame(nr.analyze(photo, weights=weights).measurements for photo in visits)
    return table[NUMBERS].astype(float).assign(eye=example["image"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with an index.csv")
    parser.add_argument("--sets", nargs="+", default=["ords", "idrid", "jsiec"])
    parser.add_argument("--every", type=int, default=3, help="take every Nth row")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--edges", action="store_true", help="leave the width network out")
    arguments = parser.parse_args()
    if arguments.edges:
        gauged.SHARE = 0
    examples = [e for e in training_examples(arguments.data) if e["set"] in arguments.sets]
    table = pd.concat(measured(e, arguments.weights) for e in examples[:: arguments.every])
    scatter = 100 * np.log(table.set_index("eye")).groupby("eye").std()
    print(f"{table.avr.count()} of {len(table)} visits measured. The SD within an eye, in percent:")
    summary = {"median": scatter.median(), "root mean square": (scatter**2).mean() ** 0.5}
    print(pd.DataFrame(summary).round(2).to_string())
