"""The marks behind a swelling finding, as layers on the photograph."""

from typing import Any

import cv2
import numpy as np
from napari.layers import Labels, Points, Shapes
from napari.utils.colormaps import DirectLabelColormap, ensure_colormap

from napari_retina.papilledema import drawing
from napari_retina.papilledema.record import Finding
from napari_retina.papilledema.region import DIAMETER, to_frame
from napari_retina.photo.disc import Disc
from napari_retina.viewer.case import Case
from napari_retina.viewer.drawing import read_only, set_shapes
from napari_retina.viewer.session import Session

ROLES = ("Gabor vessels", "disc margin", "boundary points")
VESSEL, LINE, CLEAR = (0.0, 0.9, 1.0, 1.0), (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 0.0)
_DRAWN = "finding"


def sharpness_colours(sharpness: np.ndarray) -> np.ndarray:
    """Return RGBA, from dark for a soft margin to yellow for a sharp one."""
    return ensure_colormap("viridis").map(np.clip(np.ravel(sharpness) / drawing.SHARPEST, 0, 1))


def has_layers(session: Session, case: Case) -> bool:
    layers = (case.drawing.layers.get(role) for role in ROLES)
    return any(layer is not None and layer in session.viewer.layers for layer in layers)


def add_layers(session: Session, case: Case) -> None:
    """Add them empty; `draw_layers` fills them."""
    ndim = len(case.place.index)
    colours = DirectLabelColormap(color_dict={None: VESSEL, 0: CLEAR})
    layers = (
        Labels(np.zeros((1,) * ndim, np.uint8), colormap=colours, opacity=0.5),
        Shapes(ndim=ndim, opacity=0.85),
        Points(ndim=ndim, face_color="white", border_color="black"),
    )
    remove_layers(session, case)
    for role, layer in zip(ROLES, layers, strict=True):
        session.add_layer(case, role, read_only(layer))


def remove_layers(session: Session, case: Case) -> None:
    for role in ROLES:
        layer = case.drawing.layers.pop(role, None)
        if layer is not None and session.viewer is not None and layer in session.viewer.layers:
            session.viewer.layers.remove(layer)


def draw_layers(case: Case, finding: Finding | None) -> None:
    """Bring the layers up to a finding; one without a disc empties them."""
    labels, shapes, points = (case.drawing.layers[role] for role in ROLES)
    wanted = finding and (finding.ellipse, finding.temporal_side)
    drawn = shapes.metadata.get(_DRAWN)
    if wanted and drawn and wanted[0] is drawn[0] and wanted[1] == drawn[1]:
        return
    shapes.metadata[_DRAWN] = wanted
    place, frame = case.place, case.result.frame
    if finding is None or finding.ellipse is None:
        labels.data = place.lift_mask(np.zeros((1, 1), np.uint8))
        shapes.data, points.data = [], np.zeros((0, len(place.index)))
        return
    assert finding.centre is not None and finding.diameter is not None
    assert finding.vessels is not None and finding.sectors is not None
    disc = Disc(finding.centre, finding.diameter)

    def placed(region_points: np.ndarray) -> Any:
        return place.lift(frame.to_photo(to_frame(region_points, disc)))

    step = disc.diameter / DIAMETER
    top, left = to_frame(np.zeros(2), disc)
    matrix = np.array([[step, 0, left], [0, step, top]])
    vessels = cv2.warpAffine(finding.vessels.astype(np.uint8) * 255, matrix, frame.shape[::-1])
    labels.data = place.lift_mask((frame.put(vessels) > 127).astype(np.uint8))

    pixel = step / frame.scale
    lines = [drawing.outline(finding.ellipse), drawing.profile_line(finding.ellipse)]
    set_shapes(shapes, [placed(line) for line in lines], "path", 0.7 * pixel, [LINE])
    shapes.add_polygons(
        list(placed(drawing.sector_polygons(finding.ellipse))),
        edge_width=0,
        face_color=sharpness_colours(finding.sectors),
    )
    sectors = drawing.sector_names(finding.temporal_side)
    shapes.features = {
        "mark": ["ellipse", "profile", *sectors],
        "sharpness": [np.nan, np.nan, *finding.sectors.ravel().round(2)],
    }
    points.data = placed(drawing.boundary_points(finding.ellipse))
    points.size = 4 * pixel
