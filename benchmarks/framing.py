"""How much the calibres of one eye move as the field's edge closes in on its disc."""

import numpy as np
import pandas as pd
from labelled import scored_rows

import napari_retina as nr
from napari_retina.photo.read import read_photo

MARGINS = (1.2, 0.8, 0.55)
"""From the disc's centre to the nasal edge, in disc diameters."""
NUMBERS = ["avr", "crae_px", "crve_px"]


def shifts(rgb: np.ndarray) -> pd.DataFrame:
    """Return, for each of `MARGINS`, the ring's coverage and each number's change as a share."""
    whole = nr.analyze(rgb).measurements
    radius, nasal = rgb.shape[1] / 2, 1 if whole["eye"] == "right" else -1
    rows, columns = np.ogrid[: rgb.shape[0], : rgb.shape[1]]
    cropped = []
    for margin in MARGINS:
        centre = whole["disc_x"] + nasal * (margin * whole["disc_diameter_px"] - radius)
        field = np.hypot(rows - whole["disc_y"], columns - centre) < radius
        cropped.append(nr.analyze(rgb * field[..., None]).measurements)
    table = pd.DataFrame(cropped, MARGINS)[["coverage_zone_b", *NUMBERS]].astype(float)
    table[NUMBERS] = table[NUMBERS] / pd.Series(whole)[NUMBERS].astype(float) - 1
    return table


if __name__ == "__main__":
    data, rows = scored_rows(__doc__)
    table = pd.concat(shifts(read_photo(data / image).rgb) for image in rows.image)
    print(table.groupby(level=0, sort=False).agg(["mean", "std", "count"]).round(3).to_string())
