"""One pixel size for a camera, from the convention that its median disc is 1,800 µm across."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from napari_retina.study.metadata import read_pixel_size
from napari_retina.study.tables import (
    MISSING,
    UnreadableTable,
    column_key,
    named_column,
    parse_numbers,
    read_table,
)

DISC_UM = 1800.0
FEWEST_DISCS = 10
"""Discs differ by about a tenth, so the median of fewer says more of the eyes than the camera."""
SIDES = ("photo_width_px", "photo_height_px")
NEEDED = ("status", "swelling", "disc_diameter_px", *SIDES)

type Sizes = dict[tuple[int, int], float]
"""Pixel sizes, by a picture's width and height."""


def calibrate(
    results: pd.DataFrame, disc_um: float = DISC_UM, fewest: int = FEWEST_DISCS
) -> pd.DataFrame:
    """Return a row for each camera and picture size in a table of `analyze_many`.

    Only gradable photographs whose disc was judged unswollen count, copies of a file once, and a
    participant once. `pixel_size_um` is empty where that leaves fewer than `fewest`, and `low_um`
    to `high_um` is the median's 95% confidence interval.
    """
    if lacking := [name for name in NEEDED if name not in results]:
        raise UnreadableTable(f"The results lack the columns {', '.join(lacking)}.")
    table = results.reindex(columns=[*NEEDED, "file", "sha256", "camera", "participant"])
    table = table.dropna(subset=list(SIDES)).astype(dict.fromkeys(SIDES, int))
    texts = table[["camera", "participant", "sha256", "file"]].astype(object).fillna("").astype(str)
    table["camera"] = texts["camera"]
    table["photograph"] = texts["sha256"].where(texts["sha256"] != "", texts["file"])
    table["person"] = texts["participant"].where(texts["participant"] != "", table["photograph"])
    rows = []
    for (_, *sides), group in table.groupby([table["camera"].map(column_key), *SIDES]):
        sound = group[(group["status"] == "ok") & group["swelling"].eq(False)]
        sound = sound.dropna(subset="disc_diameter_px").drop_duplicates("photograph")
        discs = np.sort(sound.groupby("person")["disc_diameter_px"].median().to_numpy(float))
        row = {"camera": group["camera"].iloc[0], **dict(zip(SIDES, sides, strict=True))}
        row |= {"photographs": len(group), "discs": len(discs)}
        if len(discs) >= max(fewest, 1):
            median = float(np.median(discs))
            row |= {"median_disc_px": median, "pixel_size_um": round(disc_um / median, 4)}
            # The ranks of the interval's ends, by the normal approximation to the binomial.
            if (rank := int((len(discs) + 1 - 1.96 * len(discs) ** 0.5) / 2)) > 0:
                low, high = np.round(disc_um / discs[[-rank, rank - 1]], 4)
                row |= {"low_um": low, "high_um": high}
        rows.append(row)
    figures = ["photographs", "discs", "median_disc_px", "pixel_size_um", "low_um", "high_um"]
    return pd.DataFrame(rows, columns=["camera", *SIDES, *figures])


@dataclass(frozen=True)
class Calibration:
    """A saved table of `calibrate`."""

    cameras: dict[str, Sizes]
    """By the `column_key` of each camera's name."""

    def sizes(self, metadata: Mapping[str, Any]) -> Sizes:
        """Return the sizes of the camera that a photograph's metadata names, or of the unnamed."""
        return self.cameras.get(column_key(metadata.get("camera", "")), {})

    @classmethod
    def read(cls, path: Path | None) -> "Calibration":
        if path is None:
            return cls({})
        table = read_table(path, lambda heading: column_key(heading) == column_key(SIDES[0]))
        names, sizes = (named_column(table, name, path) for name in ("camera", "pixel_size_um"))
        widths, heights = (parse_numbers(table[named_column(table, n, path)], path) for n in SIDES)
        cameras: dict[str, Sizes] = {}
        for row, name, text in table[[names, sizes]].itertuples(name=None):
            if text.lower() not in MISSING:
                where = f"Row {row} of {path.name}"
                width, height = widths[row] or 0, heights[row] or 0
                if min(width, height) < 10 or width % 1 or height % 1:
                    raise UnreadableTable(f"{where} needs the picture's sides in whole pixels.")
                size, camera = (
                    read_pixel_size(text, sizes, where),
                    cameras.setdefault(column_key(name), {}),
                )
                if camera.setdefault((int(width), int(height)), size) != size:
                    raise UnreadableTable(f"{where} gives a second pixel size to one camera.")
        if not cameras:
            raise UnreadableTable(f"{path.name} holds no pixel size.")
        return cls(cameras)
