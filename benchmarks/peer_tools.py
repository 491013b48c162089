"""Time one tool on prepared photographs, in that tool's own environment. peers.py runs this.

    python peer_tools.py TOOL FOLDER...

Each tool reads the same files, and runs its full set as its own README describes. The first
photograph is run once beforehand, so that imports and compilation are not timed.
"""

import contextlib
import io
import json
import sys
import time
import warnings
from pathlib import Path
from unittest.mock import MagicMock

import cv2
import numpy as np
from PIL import Image


def read(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path))


def photograph(folder: Path) -> dict:
    import napari_retina as nr

    return nr.analyze(folder / "photo.png", device="cpu").measurements


def masks(folder: Path) -> dict:
    import napari_retina as nr

    given = {name: read(folder / f"{name}.png") for name in ("disc", "artery_vein")}
    return nr.analyze(folder / "photo.png", device="cpu", **given).measurements


def vascx(folder: Path) -> dict:
    from vascx.fundus.feature_sets.full_v3 import fs_full_v3
    from vascx.fundus.retina import Retina

    retina = Retina.from_file(
        av_path=folder / "artery_vein.png",
        vessels_path=folder / "vessels.png",
        disc_path=folder / "disc.png",
        fundus_path=folder / "photo.png",
        fovea_location=json.loads((folder / "fovea.json").read_text()),
        roi_mask=folder / "field.png",
    )
    return retina.calc_features(fs_full_v3)


def pvbm(folder: Path) -> dict:
    # Its disc module imports these for a network, which is not run.
    sys.modules.update(dict.fromkeys(("onnxruntime", "requests", "torchvision"), MagicMock()))
    sys.setrecursionlimit(20_000)
    from PVBM.CentralRetinalAnalysis import CREVBMs
    from PVBM.DiscSegmenter import DiscSegmenter
    from PVBM.FractalAnalysis import MultifractalVBMs
    from PVBM.GeometryAnalysis import GeometricalVBMs
    from skimage.morphology import skeletonize

    segmenter = object.__new__(DiscSegmenter)
    (x, y), radius, roi, zones = segmenter.post_processing(read(folder / "disc.png"), 600)
    labels, values = read(folder / "artery_vein.png"), []
    geometry, calibre = GeometricalVBMs(), CREVBMs()
    fractal = MultifractalVBMs(n_rotations=25, optimize=True, min_proba=1e-4, maxproba=0.9999)
    for kind in (1, 2):
        mask = np.isin(labels, (kind, 3)).astype(float)
        skeleton = skeletonize(mask) * 1
        near = geometry.apply_roi(mask, skeleton, zones, roi)
        values += geometry.compute_geomVBMs(*near, x, y, radius)[0]
        values += fractal.compute_multifractals(near[0].copy()).tolist()
        ring = calibre.apply_roi(mask, skeleton, zones)
        found, _ = calibre.compute_central_retinal_equivalents(*ring, x, y, radius, kind == 1)
        values += found.values()
    return dict(enumerate(values))


def main(tool: str, *folders: str) -> None:
    measure = {each.__name__: each for each in (photograph, masks, vascx, pvbm)}[tool]
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")
    runs = []
    with contextlib.redirect_stdout(io.StringIO()):
        for folder in (folders[0], *folders):
            start = time.perf_counter()
            values = measure(Path(folder)).values()
            seconds = time.perf_counter() - start
            runs.append((seconds, sum(v is not None and bool(v == v) for v in values)))
    print(json.dumps(runs[1:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
