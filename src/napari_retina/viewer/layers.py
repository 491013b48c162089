"""Show a result in a viewer, and get it back with the edits made there."""

from typing import Any

import numpy as np
from napari.layers import Image, Layer

from napari_retina.analysis.result import Analysis
from napari_retina.photo.layer import pixels
from napari_retina.photo.read import UnreadablePhoto, read_photo
from napari_retina.viewer.placement import Placement
from napari_retina.viewer.session import Session


def show(result: Analysis, viewer: Any, image: Image | None = None) -> list[Layer]:
    """Show a result as layers, and return them.

    They lie on `image`, or else on the layer that shows the photograph, which is added if the
    viewer lacks it. A result that is already there is replaced, as a step that can be undone.
    """
    session = Session.of(viewer)
    place = _find(result, session) if image is None else Placement.of(image)
    if place is None:
        return session.show(result).layers
    if image is not None and (shape := _shape(place)) != result.frame.photo_shape:
        raise ValueError(
            f"The layer has the shape {shape}, but the photograph is {result.frame.photo_shape}."
        )
    case = session.case_for(result, place)
    for _ in session.showing(case):
        pass
    return case.layers


def shown(viewer: Any) -> Analysis | None:
    """Return the result that a viewer's docks show, with every edit made so far."""
    return Session.of(viewer).result


def _find(result: Analysis, session: Session) -> Placement | None:
    """Return where the photograph is: in the selected layer if it is there, or the uppermost."""
    layers = session.viewer.layers
    likely = [layers.selection.active, session.case and session.case.image, *reversed(layers)]
    for image in dict.fromkeys(layer for layer in likely if isinstance(layer, Image)):
        try:
            place = Placement.of(image)
            case = session.case_at(place)
            if case and not case.outdated and case.result.source.sha256 == result.source.sha256:
                return place
            if _shape(place) == result.frame.photo_shape:
                rgb = read_photo(pixels(image, place.index)).rgb
                if np.array_equal(result.frame.take(rgb), result.rgb):
                    return place
        except UnreadablePhoto:
            continue
    return None


def _shape(place: Placement) -> tuple[int, ...]:
    sizes = zip(place.index, place.image.level_shapes[0], strict=False)
    return tuple(int(size) for axis, size in sizes if isinstance(axis, slice))
