"""The photograph that a napari Image layer shows, taken without importing napari."""

from typing import Any

import numpy as np


def unwrap(source: Any) -> Any:
    """Return a layer's full-resolution pixels; anything else comes back as it is."""
    if not hasattr(source, "multiscale"):
        return source
    return np.asarray(source.data[0] if source.multiscale else source.data)
