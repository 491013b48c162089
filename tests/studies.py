"""A folder of drawn eyes, and a stand-in for the networks that reads the drawing back."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
from drawn import Eye
from edited import ARTERIES, VEINS, at
from PIL import Image

from napari_retina.analysis.inputs import Source
from napari_retina.study import batch, task

EYE = Eye()
NAMES = ["=1+1.png", "b/eye2.png", "b/eye10.png"]


class Model:
    """Which spoke, if any, the stand-in misses, and what it calls its weights."""

    missed = None
    calls = 0


@cache
def _drawn(widest, missed):
    eye = Eye().spokes([*ARTERIES[:3], widest], VEINS)
    if missed is not None:
        eye.labels[Eye().spoke(7 + 45 * missed, 20, 1, 0.4, 3.2).labels > 0] = 0
    return eye.analyze()


def write_photo(path, widest=6, seed=None):
    """Its first pixel says how wide the last artery is; the rest is a texture of its own."""
    texture = np.random.default_rng(seed or widest).integers(60, 200, (40, 40, 3), np.uint8)
    rgb = np.kron(texture, np.ones((20, 20, 1), np.uint8))
    rgb[0, 0, 0] = widest
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, compress_level=1)


def write_photos(folder):
    for name, widest in zip(NAMES, (6, 10, 14), strict=True):
        write_photo(folder / name, widest)
    return folder


def analyse(job, photo, _networks=None):
    Model.calls += 1
    result = _drawn(int(photo.rgb[0, 0, 0]), Model.missed)
    size, source = job.scale.choose(photo)
    return result.changed(
        source=Source(photo.path, photo.sha256, True),
        settings=replace(result.settings, pixel_size_um=size, scale_source=source, eye=job.eye),
        versions=model(),
    )


def model(_settings=None):
    return {"version": "0", "vessels": f"missing {Model.missed}"}


class Threads(ThreadPoolExecutor):
    close = ThreadPoolExecutor.shutdown

    def room(self):
        return 1

    def result(self, future):
        return future.result()


def stand_in(monkeypatch):
    monkeypatch.setenv("NAPARI_RETINA_USER", "Ada")
    monkeypatch.setattr(Model, "missed", None)
    monkeypatch.setattr(Model, "calls", 0)
    for name in ("analyse", "_analyse"):
        monkeypatch.setattr(task, name, analyse)
    for module in (task, batch):
        monkeypatch.setattr(module, "model", model)
    monkeypatch.setattr(batch, "LocalPool", Threads)
    monkeypatch.setattr(batch, "default_workers", lambda: 1)


def relabel(card, spoke=0, kind="vein"):
    card.correct(card.result.relabel(card.result.segment_at(*at(EYE, spoke)), kind))
    return card
