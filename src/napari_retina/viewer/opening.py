"""Open photographs and saved results through our own loader."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from napari import current_viewer
from napari.layers import Image, Layer
from napari.utils.history import get_open_history, update_open_history
from napari.utils.notifications import show_warning
from qtpy.QtWidgets import QApplication, QFileDialog

from napari_retina.photo.layer import FILE
from napari_retina.photo.read import SUFFIXES, UnreadablePhoto, read_photo
from napari_retina.viewer.case import Case
from napari_retina.viewer.docks import open_docks
from napari_retina.viewer.placement import Placement
from napari_retina.viewer.session import Session


def read_layers(path: Path) -> list[Layer]:
    """Return a file's photograph, followed by its result's layers if it is a saved result."""
    from napari_retina.analysis.saved import SUFFIX, load

    if path.suffix.lower() != SUFFIX:
        photo = read_photo(path)
        return [Image(photo.rgb, name=path.name, rgb=True, metadata={FILE: photo.path})]
    result = load(path)
    source = result.source.path
    name = source.name if source else path.stem
    image = Image(result.photograph(), name=name, rgb=True, metadata={FILE: source})
    case = Case.drawn(result, Placement.of(image))
    case.file = path
    return [image, *case.layers]


def open_files(viewer: Any, paths: Iterable[Path]) -> list[Image]:
    """Add files to a viewer, and return their photographs. A bad one costs only itself."""
    session, images = Session.of(viewer), []
    for path in paths:
        try:
            layers = read_layers(path)
        except ValueError as error:
            show_warning(f"{path.name}: {error}")
            continue
        for layer in layers:
            session.viewer.add_layer(layer)
        images.append(layers[0])
    if images:
        session.viewer.reset_view()
        session.look_at_all()
    return images


def ask_and_open(viewer: Any = None) -> list[Image]:
    from napari_retina.analysis.saved import SUFFIX

    suffixes = (*SUFFIXES, SUFFIX)
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    names, _ = QFileDialog.getOpenFileNames(
        QApplication.activeWindow(),
        "Open photographs or saved results",
        next(iter(get_open_history()), ""),
        f"Photographs and results ({patterns});;All files (*)",
    )
    if not names:
        return []
    update_open_history(names[0])
    viewer = viewer or current_viewer()
    images = open_files(viewer, map(Path, names))
    open_docks(viewer)
    return images


def misread(image: Image) -> Image | None:
    """Return the layer as it should be, if napari's own reader made another picture of its file.

    That reader ignores EXIF rotation, takes CMYK for RGBA and planar TIFF for a stack, and can
    return the pixels of another DICOM file in the folder.
    """
    from napari_builtins.io import imread

    source = image.source
    if source.reader_plugin != "napari" or not source.path or image.multiscale:
        return None
    if not isinstance(image.data, np.ndarray):  # A lazy stack of files.
        return None
    try:
        photo = read_photo(source.path)
    except UnreadablePhoto:
        return None
    if np.array_equal(photo.rgb, image.data):
        return None
    try:
        right = image.ndim == 2 and np.array_equal(read_photo(image.data).rgb, photo.rgb)
    except UnreadablePhoto:
        right = False
    if right or not np.array_equal(imread(source.path), image.data):  # Or a person changed it.
        return None
    where = {name: getattr(image, name)[-2:] for name in ("scale", "translate", "units")}
    return Image(photo.rgb, name=image.name, rgb=True, metadata={FILE: photo.path}, **where)
