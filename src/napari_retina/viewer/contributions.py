"""The sample, reader and writer of the manifest. Each imports what it needs only when it runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

SAMPLE_NAME = "retina"


def sample() -> list[tuple[Any, dict[str, Any], str]]:
    """A healthy left eye, photographed by Mikael Häggström (CC0)."""
    from skimage.data import retina

    return [(retina(), {"name": SAMPLE_NAME, "rgb": True}, "image")]


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], list[Any]]:
    return _read


def _read(path: str | list[str]) -> list[Any]:
    """Give each file layers of its own, even when napari asks for a stack: sizes differ."""
    from napari import current_viewer

    from napari_retina.viewer.opening import read_layers
    from napari_retina.viewer.session import Session

    if (viewer := current_viewer()) is not None:
        Session.of(viewer)  # It takes in a saved result as its layers arrive.
    paths = path if isinstance(path, list) else [path]
    return [layer for one in paths for layer in read_layers(Path(one))]


def write_result(path: str, layers: list[tuple[Any, dict[str, Any], str]]) -> list[str]:
    """Save the result that some layers show."""
    from napari.utils.notifications import show_warning

    from napari_retina.viewer.case import CASE

    cases = {state["metadata"].get(CASE) for _, state, _ in layers} - {None}
    if len(cases) != 1:
        # Not an exception: napari would report that no plugin writes this kind of file.
        show_warning(
            "A .retina file holds one result: select the layers of one analysed photograph."
        )
        return []
    cases.pop().save(Path(path))
    return [path]
