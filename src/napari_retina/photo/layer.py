"""The photograph that a napari layer shows, taken without importing napari."""

from contextlib import suppress
from typing import Any

import numpy as np

from napari_retina.photo.read import Photo, UnreadablePhoto, read_photo

type Index = tuple[int | slice, ...]
FILE = "retina_file"
"""The key of a layer's metadata that names its file, where napari did not open it."""


def unwrap(source: Any) -> Any:
    """Return an Image layer's photograph or a Labels layer's pixels; anything else as it is."""
    if not hasattr(source, "multiscale"):
        return source
    take = photograph if hasattr(source, "contrast_limits") else pixels
    return take(source, shown_index(source))


def shown_index(layer: Any) -> Index:
    """Return the index that cuts the slice on screen out of a layer's data."""
    if layer.ndim == 2:
        return slice(None), slice(None)
    # A layer does not know its viewer, and has no public name for where it was sliced.
    layer = getattr(layer, "__wrapped__", layer)
    shown = layer._slice_input.displayed
    if len(shown) != 2:
        raise UnreadablePhoto("A stack is analysed at the shown slice: switch the view to 2D.")
    index = tuple(
        slice(None) if axis in shown else int(np.rint(place))
        for axis, place in enumerate(layer._data_slice.point)
    )
    sizes = zip(index, layer.level_shapes[0], strict=False)
    if any(isinstance(place, int) and not 0 <= place < size for place, size in sizes):
        raise UnreadablePhoto("The layer has no picture at the shown slice.")
    return index


def pixels(layer: Any, index: Index) -> np.ndarray:
    """Return one slice of a layer in full resolution."""
    return np.asarray((layer.data[0] if layer.multiscale else layer.data)[index])


def photograph(layer: Any, index: Index) -> Photo:
    """Return one slice of an Image layer, with its file's header if it still equals the file."""
    shown = read_photo(pixels(layer, index))
    if layer.ndim == 2 and (path := layer.metadata.get(FILE) or layer.source.path):
        with suppress(UnreadablePhoto):
            stored = read_photo(path)
            if np.array_equal(stored.rgb, shown.rgb):
                return stored
    return shown
