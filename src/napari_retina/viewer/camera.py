"""What part of a photograph is in sight, and how large."""

from typing import Any

import numpy as np

from napari_retina.viewer.case import Case


def screen_pixel(viewer: Any, case: Case) -> float:
    """Return how many of the photograph's pixels one pixel of the screen spans."""
    return 1 / (viewer.scene.camera.zoom * case.place.pixel)


def look_at(viewer: Any, case: Case, point: np.ndarray, span: float) -> None:
    """Centre the view on a point of the photograph, with `span` of its pixels in sight."""
    place = case.place
    world = np.pad(place.to_world(point), (viewer.dims.ndim - place.image.ndim, 0))
    viewer.scene.camera.center = tuple(world[list(viewer.dims.displayed)])
    viewer.scene.camera.zoom = min(viewer.canvas.size) / (span * place.pixel)


def look_at_field(viewer: Any, case: Case) -> None:
    frame = case.result.frame
    middle = frame.to_photo((np.array(frame.shape) - 1) / 2)
    look_at(viewer, case, middle, 1.02 * max(frame.shape) / frame.scale)
