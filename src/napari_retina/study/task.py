"""What a worker does with one photograph. It writes nothing: its outcome goes back to the run."""

import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from napari_retina.photo.read import Photo, UnreadablePhoto, file_sha256, read_photo
from napari_retina.study.calibration import Calibration
from napari_retina.study.settings import Settings, model
from napari_retina.study.tables import some
from napari_retina.study.workers import BatchError

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis
    from napari_retina.networks.run import Networks
    from napari_retina.study.relay import Address


@dataclass(frozen=True)
class Scale:
    """The pixel sizes that a run offers one photograph."""

    size_um: float | None = None
    source: str | None = None
    calibrated: tuple[tuple[tuple[int, int], float], ...] = ()
    """The camera's sizes, by a picture's width and height."""

    @classmethod
    def offered(
        cls, settings: Settings, row: Mapping[str, Any], sizes: Mapping[tuple[int, int], float]
    ) -> "Scale":
        if size := row.get("pixel_size_um"):
            return cls(size, "metadata")
        if settings.pixel_size_um:
            return cls(settings.pixel_size_um, "given")
        return cls(calibrated=tuple(sorted(sizes.items())))

    def choose(self, photo: Photo) -> tuple[float | None, str | None]:
        """Return the pixel size and its source: what the user said, the header, or calibration."""
        if self.size_um:
            return self.size_um, self.source
        if photo.pixel_size_um:
            return photo.pixel_size_um, "dicom"
        size = dict(self.calibrated).get((photo.rgb.shape[1], photo.rgb.shape[0]))
        return size, "calibration" if size else None


@dataclass(frozen=True)
class Job:
    name: str
    path: Path
    settings: Settings
    eye: str | None = None
    scale: Scale = field(default_factory=Scale)
    model: Mapping[str, str] = field(default_factory=dict)
    """The model that the run began with."""
    stamp: str = ""
    destination: Path | None = None
    """Where the run will save the analysis."""
    reusable: str = ""
    """The hash of the analysis already there, if it lacks only the new scale."""
    relay: "Address | None" = None


@dataclass(frozen=True)
class Outcome:
    row: dict[str, Any]
    overlay: bytes | None = None
    analysis: bytes | None = None

    @classmethod
    def failed(cls, reason: str) -> "Outcome":
        return cls({"status": "error", "reason": reason})


type Measure = Callable[[Job, Photo], Outcome]


def work(measure: Measure, job: Job) -> Outcome:
    """Turn any fault of one photograph into its row. Only a fault of the whole run raises."""
    cv2.setNumThreads(1)
    try:
        photo = read_photo(job.path)
        outcome = measure(job, photo)
    except BatchError:
        raise
    except UnreadablePhoto as error:
        return Outcome.failed(str(error))
    except MemoryError:
        return Outcome.failed("There was not enough memory to analyse this photograph.")
    except Exception as error:
        return Outcome.failed(f"The analysis failed ({type(error).__name__}: {error}).")
    try:
        if model(job.settings) != job.model:
            raise ValueError("A worker has other weights, or another version, than the run.")
    except ValueError as error:
        raise BatchError(f"{error} Make them the same, and run the command again.") from None
    height, width = photo.rgb.shape[:2]
    facts = {"photo_width_px": width, "photo_height_px": height, "sha256": photo.sha256}
    return replace(outcome, row=outcome.row | facts)


@cache
def _import_pipeline() -> None:
    """Import without the garbage collector, which would search torch's objects many times over."""
    gc.disable()
    try:
        import_module("napari_retina.analysis.pipeline")
        gc.freeze()
    finally:
        gc.enable()


def measure(job: Job, photo: Photo) -> Outcome:
    from napari_retina.analysis import saved
    from napari_retina.study.overlay import overlay_jpeg

    result = _rescaled(job, photo) or analyse(job, photo)
    row = {"status": result.status, "reason": result.reason, **result.measurements}
    return Outcome(
        row | {"withheld": withheld(result.reasons)},
        overlay_jpeg(result) if job.settings.overlays else None,
        saved.to_bytes(result, job.destination) if job.settings.analyses else None,
    )


def analyse(job: Job, photo: Photo) -> "Analysis":
    """Analyse in a worker: on one thread, and blaming the run for bad settings."""
    _import_pipeline()
    import torch

    from napari_retina.networks.run import Networks
    from napari_retina.study.gpu import RelayedNetworks

    torch.set_num_threads(1)
    settings = job.settings
    _check(settings.device, settings.weights, settings.classifier, tuple(job.model.values()))
    networks = Networks(settings.device, settings.weights)
    if job.relay and networks.device.type != "cpu":
        networks = RelayedNetworks(job.relay)
        # The swelling check is small, and would cost each worker a context on the GPU.
        job = replace(job, settings=replace(settings, device="cpu"))
    return _analyse(job, photo, networks)


def analyze_one(path: Path, settings: Settings, row: Mapping[str, Any] | None = None) -> "Analysis":
    """Analyse a photograph here and now, as a run would. `row` is its row of the metadata."""
    row = row or {}
    scale = Scale.offered(settings, row, Calibration.read(settings.calibration).sizes(row))
    return _analyse(Job(path.name, path, settings, row.get("eye"), scale), read_photo(path), None)


def withheld(reasons: Mapping[str, str]) -> str:
    """Give each reason once, after the first few of the measurements that it holds back."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return " | ".join(f"{some(held, 3)}: {reason}" for reason, held in names.items())


def _analyse(job: Job, photo: Photo, networks: "Networks | None") -> "Analysis":
    from napari_retina.analysis import inputs, pipeline

    size, source = job.scale.choose(photo)
    asked = inputs.Settings(
        pixel_size_um=size,
        scale_source=source,
        framing=job.settings.framing,
        eye=job.eye,
        device=job.settings.device,
        weights=job.settings.weights,
        classifier=job.settings.classifier,
    )
    return pipeline.finish(pipeline.stages(photo, asked, networks=networks))


def _rescaled(job: Job, photo: Photo) -> "Analysis | None":
    from napari_retina.analysis import saved

    if not job.reusable or job.destination is None:
        return None
    try:
        if file_sha256(job.destination) != job.reusable:
            return None
        result = saved.load(job.destination, photo)
    except OSError, ValueError:
        return None
    size, source = job.scale.choose(photo)
    return result.changed(
        settings=replace(result.settings, pixel_size_um=size, scale_source=source)
    )


@lru_cache(maxsize=4)
def _check(device: str | None, weights: Path | None, own: Path | None, _model: Any) -> None:
    from napari_retina.networks import store
    from napari_retina.networks.device import choose_device
    from napari_retina.papilledema import classifier

    try:
        choose_device(device)
        classifier.load(own)
        for name in store.NAMES if weights else ():
            store.load(name, weights)
    except ValueError as error:
        raise BatchError(str(error)) from None
