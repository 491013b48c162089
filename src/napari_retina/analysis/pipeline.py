"""From a photograph to an `Analysis`."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from napari_retina.analysis.inputs import LOGIT_STEP, Maps, Overrides, Settings, Source
from napari_retina.analysis.masks import maps_of_labels
from napari_retina.analysis.result import Analysis
from napari_retina.analysis.versions import check_models
from napari_retina.graph.build import build
from napari_retina.graph.gauged import regauge
from napari_retina.graph.model import VesselGraph
from napari_retina.networks.landmarks import Landmarks
from napari_retina.networks.run import Networks
from napari_retina.papilledema.finding import Finding, assess, is_close_up
from napari_retina.photo.disc import Disc
from napari_retina.photo.field import picture_outline
from napari_retina.photo.frame import Frame, inside
from napari_retina.photo.layer import unwrap
from napari_retina.photo.read import Photo, read_photo
from napari_retina.photo.scale import check_pixel_size
from napari_retina.quality import grading, screen

STAGES = (
    "Reading",
    "Finding the disc",
    "Finding vessels",
    "Telling arteries from veins",
    "Judging the disc",
    "Tracing",
)


def analyze(
    photo: Any,
    *,
    pixel_size_um: float | None = None,
    device: str | None = None,
    framing: str | None = None,
    disc: Any = None,
    artery_vein: Any = None,
    eye: str | None = None,
    weights: str | Path | None = None,
    classifier: str | Path | None = None,
) -> Analysis:
    """Measure a fundus photograph.

    Parameters
    ----------
    photo : path, (h, w, 3) array or napari Image layer
    pixel_size_um : float, optional
        Micrometres a pixel. Without it, or a DICOM header that has it, µm values are None.
    device : str, optional
        "cpu", "cuda" or "mps". By default the fastest that is there.
    framing : "whole" or "disc", optional
        Overrides the recognition of a close-up, which gets the swelling finding alone.
    disc, artery_vein : (h, w) arrays or Labels layers, optional
        Your own masks, measured in place of the networks'. `artery_vein` holds 0 none, 1 artery,
        2 vein, 3 crossing and 4 uncertain.
    eye : "left" or "right", optional
    weights, classifier : path, optional
        A folder of your own networks, and your own swelling classifier.

    Raises
    ------
    UnreadablePhoto
        If the file cannot be read. Anything that can be read gives a result.
    """
    folder, own = (None if path is None else Path(path) for path in (weights, classifier))
    settings = Settings(pixel_size_um, None, framing, eye, device, folder, own)
    return finish(stages(photo, settings, disc, artery_vein))


def finish(steps: Generator[str, None, Analysis]) -> Analysis:
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value


def stages(
    photo: Any,
    settings: Settings,
    disc: Any = None,
    artery_vein: Any = None,
    networks: Networks | None = None,
) -> Generator[str, None, Analysis]:
    """Analyse, yielding each of `STAGES` as it begins, so that a caller can report or stop."""
    reading, finding_disc, finding_vessels, telling_kinds, judging, tracing = STAGES
    yield reading
    _check(settings)
    networks = networks or Networks(settings.device, settings.weights)
    photo = read_photo(unwrap(photo))
    settings = _with_header(settings, photo)
    disc, labels = _given(disc, photo, "disc"), _given(artery_vein, photo, "artery_vein")
    frame = _frame(photo, [mask for mask in (disc, labels) if mask is not None])
    rgb, field = frame.take(photo.rgb), frame.field

    yield finding_disc
    nothing = np.zeros(frame.shape, np.uint8)
    landmarks = unseen = Landmarks(0.0, nothing, nothing, None, None)
    if not (refusal := photo.unsupported or screen.blank(rgb, frame)):
        landmarks = networks.landmarks(rgb, field)
        refusal = screen.foreign(landmarks)
    overrides = Overrides(None if disc is None else frame.take_mask(disc > 0))
    close_up = settings.framing == "disc" or (
        not (settings.framing or refusal or labels is not None)
        and is_close_up(rgb, field, landmarks)
    )

    yield finding_vessels
    likelihood, logit, grade = nothing, np.zeros(frame.shape, np.float32), None
    if labels is not None:
        likelihood, logit = maps_of_labels(labels, frame)
    elif not close_up and landmarks is not unseen:
        likelihood = networks.vessels(rgb, field)
        if not (photo.colour or refusal) and _bright_vessels(rgb, field, likelihood, networks):
            refusal = screen.ANGIOGRAM
        if not (
            refusal := refusal
            or (screen.too_wide(Disc.of(landmarks.disc)) if disc is None else None)
        ):
            grade = grading.grade(rgb, field, likelihood, frame.scale)
        if photo.colour:
            yield telling_kinds
            logit = networks.artery_vein(rgb, field, likelihood)
    if refusal:
        landmarks = replace(unseen, retina=landmarks.retina)
    near = cv2.dilate(likelihood, np.ones((5, 5), np.uint8)) > 12
    artery = np.clip(np.rint(logit / LOGIT_STEP) * near, -127, 127).astype(np.int8)
    maps = Maps(likelihood, artery, landmarks, close_up, refusal, grade, labels)

    yield judging
    source = Source(photo.path, photo.sha256, photo.colour)
    result = Analysis(source, settings, frame, rgb, maps, VesselGraph(), None, overrides)
    result = _with_finding(result, judge_disc(result))

    yield tracing
    vessels = build(likelihood, maps.artery_logit, result.disc, doubt=labels is None)
    if labels is None:
        vessels = regauge(vessels, rgb, field, networks.widths)
    return replace(result, vessels=vessels)


def _with_finding(result: Analysis, finding: Finding | None) -> Analysis:
    """A disc can be too swollen for the network to outline: then take the one that was judged."""
    maps = result.maps
    if result.disc is None and finding and finding.swollen:
        assert finding.centre is not None and finding.diameter is not None
        outline = Disc(finding.centre, finding.diameter).draw(result.frame.shape)
        maps = replace(maps, landmarks=replace(maps.landmarks, disc=outline))
    return replace(result, maps=maps, finding=finding)


def judge_disc(result: Analysis) -> Finding | None:
    """Return the swelling finding for a result's disc; None if it is no fundus photograph."""
    if result.maps.refusal:
        return None
    return assess(
        result.rgb,
        result.frame.field,
        result.maps.landmarks,
        close_up=result.maps.close_up,
        disc=None if result.overrides.disc is None else result.disc,
        classifier=result.settings.classifier,
        device=result.settings.device,
    )


def _check(settings: Settings) -> None:
    check_models(settings.weights, settings.classifier)
    check_pixel_size(settings.pixel_size_um)
    if settings.framing not in (None, "whole", "disc"):
        raise ValueError(f'The framing must be "whole" or "disc", not {settings.framing!r}.')
    if settings.eye not in (None, "left", "right"):
        raise ValueError(f'The eye must be "left" or "right", not {settings.eye!r}.')


def _with_header(settings: Settings, photo: Photo) -> Settings:
    """Fill in from the file's header what the caller did not say."""
    if settings.pixel_size_um is not None:
        settings = replace(settings, scale_source=settings.scale_source or "given")
    elif photo.pixel_size_um is not None:
        settings = replace(settings, pixel_size_um=photo.pixel_size_um, scale_source="dicom")
    return replace(settings, eye=settings.eye or photo.eye)


def _given(mask: Any, photo: Photo, name: str) -> np.ndarray | None:
    if mask is None:
        return None
    array = np.asarray(unwrap(mask))
    if array.shape != photo.rgb.shape[:2]:
        raise ValueError(
            f"`{name}` has the shape {array.shape}, but the photograph is {photo.rgb.shape[:2]}."
        )
    if name == "disc":
        return array > (0.5 if array.dtype.kind == "f" else 0)
    labels = array.astype(np.uint8)
    if array.dtype == bool or labels.max() > 4 or (labels != array).any():
        raise ValueError(
            "`artery_vein` must hold 0 none, 1 artery, 2 vein, 3 crossing and 4 uncertain."
        )
    return labels


def _frame(photo: Photo, masks: list[np.ndarray]) -> Frame:
    """Frame the field, or the whole picture if the user's masks reach outside the field."""
    shape = photo.rgb.shape[:2]
    frame = Frame.of(photo.rgb)
    for mask in masks:
        marked = frame.to_frame(np.argwhere(mask[::4, ::4]) * 4)
        if len(marked) and inside(frame.field, marked).mean() < 0.97:
            return Frame(shape, picture_outline(shape))
    return frame


def _bright_vessels(
    rgb: np.ndarray, field: np.ndarray, likelihood: np.ndarray, networks: Networks
) -> bool:
    """Whether the negative shows more vessel than the picture does."""
    negative = networks.vessels(255 - rgb, field)
    return grading.clear_length(negative, field) > max(
        grading.LEAST_LENGTH, grading.clear_length(likelihood, field)
    )
