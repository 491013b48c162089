"""How much the AVR and tortuosity of one eye move when its photograph is changed harmlessly."""

import io
from collections.abc import Callable

import cv2
import numpy as np
import pandas as pd
from labelled import scored_rows
from PIL import Image

import napari_retina as nr
from napari_retina.photo.read import read_photo

LIMITS = {"avr": 0.02, "tortuosity": 0.10}
"""The most that the median change may be: for the AVR itself, and as a share of tortuosity."""


def _resized(rgb: np.ndarray) -> np.ndarray:
    factor, method = (0.5, cv2.INTER_AREA) if max(rgb.shape) > 1200 else (2, cv2.INTER_CUBIC)
    return cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=method)


def _dated(rgb: np.ndarray) -> np.ndarray:
    size = len(rgb) / 1000
    corner = (round(10 * size), round(985 * size))
    return cv2.putText(rgb.copy(), "2026-03-14", corner, 0, size, (255,) * 3, round(2 * size))


def _jpeg(rgb: np.ndarray) -> np.ndarray:
    Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=85)
    return np.asarray(Image.open(file))


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mirrored": np.fliplr,
    "turned by 90°": np.rot90,
    "halved or doubled": _resized,
    "wider border": lambda rgb: np.pad(rgb, [(len(rgb) // 7,) * 2] * 2 + [(0, 0)]),
    "burnt-in date": _dated,
    "JPEG at quality 85": _jpeg,
}


def shifts(rgb: np.ndarray) -> pd.DataFrame:
    """Return, for each of `CHANGES`, the AVR's change and tortuosity's as a share."""
    before = pd.Series(nr.analyze(rgb).measurements)[list(LIMITS)].astype(float)
    after = pd.DataFrame(
        [nr.analyze(change(rgb)).measurements for change in CHANGES.values()], list(CHANGES)
    )[list(LIMITS)].astype(float)
    return (after - before).abs() / [1, before.tortuosity]


if __name__ == "__main__":
    data, rows = scored_rows(__doc__)
    table = pd.concat(shifts(read_photo(data / image).rgb) for image in rows.image)
    by_change = table.groupby(level=0, sort=False)
    print(f"{len(rows)} photographs")
    print(
        by_change.agg([("median", "median"), ("p90", lambda x: x.quantile(0.9)), ("n", "count")])
        .round(3)
        .to_string()
    )
    raise SystemExit(int((by_change.median() > pd.Series(LIMITS)).any(axis=None)))
