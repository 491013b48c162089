"""The label images that go with a photograph: reading them, and their overlap."""

from pathlib import Path

import numpy as np
from PIL import Image


def read_labels(path: Path, kind: str, shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask as bool, or artery/vein labels as 0 to 4. Raises ValueError."""
    try:
        with Image.open(path) as image:
            plain = kind == "artery_vein" or len(image.getbands()) == 1
            labels = np.asarray(image if plain else image.convert("RGB")).copy()
    except OSError:
        raise ValueError(f"The {kind} mask {path.name} is missing or not an image.") from None
    if labels.shape[:2] != shape:
        raise ValueError(
            f"The {kind} mask {path.name} is {labels.shape[1]} × {labels.shape[0]} pixels, "
            f"but the photograph is {shape[1]} × {shape[0]}."
        )
    if kind != "artery_vein":
        labels = labels.max(axis=2) if labels.ndim == 3 else labels
        # A mask of 0 and 255 may have grey edges, from resizing or JPEG.
        return labels > (127 if labels.max() == 255 else 0)
    if labels.ndim > 2 or labels.dtype == bool or labels.max() > 4:
        raise ValueError(
            f"{path.name} must hold 0 none, 1 artery, 2 vein, 3 crossing and 4 uncertain."
        )
    return labels


def dice(truth: np.ndarray, found: np.ndarray) -> float:
    """Return twice the overlap of two bool masks over their sum; 1 if both are empty."""
    total = np.count_nonzero(truth) + np.count_nonzero(found)
    return 2 * np.count_nonzero(truth & found) / total if total else 1.0
