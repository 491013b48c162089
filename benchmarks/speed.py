"""Time one photograph through the console and the command line, and its peak memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import cv2
import skimage.data
from cohort import COMMAND, watch
from PIL import Image

import napari_retina as nr


def timed(what: str, action: Callable[[], object], repeats: int = 5) -> None:
    action()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    print(f"{what:<58}{median(times):6.2f} s", flush=True)


def everything(result: nr.Analysis) -> object:
    return result.measurements, result.segments, result.nodes, result.artery_vein, result.disc_mask


def main(scratch: Path) -> None:
    sample = skimage.data.retina()
    for what, command in (
        ("Starting Python", (sys.executable, "-c", "pass")),
        ("Starting Python and importing", (sys.executable, "-c", "import napari_retina")),
        ("napari-retina --help", (*COMMAND[:-1], "--help")),
    ):
        timed(what, lambda c=command: subprocess.run(c, stdout=subprocess.DEVNULL, check=True))
    for megapixels in (1, 2, 24):
        rgb = cv2.resize(
            sample, (round(1000 * megapixels**0.5),) * 2, interpolation=cv2.INTER_CUBIC
        )
        timed(
            f"{megapixels} megapixels to all measurements", lambda p=rgb: nr.analyze(p).measurements
        )
        timed(
            f"{megapixels} megapixels, with masks and tables too",
            lambda p=rgb: everything(nr.analyze(p)),
            3,
        )
    result = nr.analyze(sample)
    masks = {"disc": result.disc_mask, "artery_vein": result.artery_vein}
    timed("Own masks to all measurements", lambda: nr.analyze(sample, **masks).measurements)
    Image.fromarray(sample).save(scratch / "eye.jpg", quality=95)
    seconds, *_, memory = watch([*COMMAND, str(scratch / "eye.jpg"), "--out", str(scratch / "out")])
    print(f"{'Cold command to the first result':<58}{seconds:6.2f} s, {memory:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
