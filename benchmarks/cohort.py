"""Throughput and peak memory of `napari-retina analyze`, by cohort size and number of workers.

python benchmarks/cohort.py --counts 200 2000        # is memory flat, and the pace steady?
python benchmarks/cohort.py --counts 40 --workers 1 2  # two cores against one
python benchmarks/cohort.py --counts 1 --megapixels 50 --suffix .tif

The photographs are turned and mirrored copies of the sample. Times include the command's start.
"""

import argparse
import contextlib
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
from skimage import data

COMMAND = (sys.executable, "-c", "from napari_retina.cli import main; main()", "analyze")
VIEWS = 10


def write_cohort(
    folder: Path, count: int, megapixels: float | None, suffix: str, close_ups: int
) -> None:
    """Write a few views, and link the rest to them. TIFFs are 16-bit, the costliest to read."""
    folder.mkdir()
    sample = data.retina()[..., ::-1]
    side = round(1000 * megapixels**0.5) if megapixels else len(sample)
    for number in range(count):
        path = folder / f"{number:06}{suffix}"
        if number >= VIEWS:
            os.link(folder / f"{number % VIEWS:06}{suffix}", path)
            continue
        turn = cv2.getRotationMatrix2D((len(sample) / 2,) * 2, 2 * number, 1)
        view = cv2.warpAffine(sample, turn, sample.shape[:2])[:, :: (-1) ** number]
        view = cv2.resize(view, (side, side), interpolation=cv2.INTER_CUBIC)
        if number < close_ups:
            view = np.ascontiguousarray(sample[450 + number : 850, 40 : 440 - number])
        cv2.imwrite(str(path), view * np.uint16(257) if suffix == ".tif" else view)


def watch(command: list[str]) -> tuple[float, ...]:
    """Return the seconds, and the peak MB of the command, of its largest worker and of all."""
    start, peaks = time.perf_counter(), np.zeros(3)
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            own = process.memory_info().rss
            others = [child.memory_info().rss for child in process.children()]
            peaks = np.maximum(peaks, [own, max(others, default=0), own + sum(others)])
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"The command ended with {process.returncode}.")
    return time.perf_counter() - start, *(peaks / 1e6)


def pace(out: Path) -> str:
    """Return the photographs a minute in the first quarter of the run, and in the last."""
    times = np.sort([path.stat().st_mtime for path in out.glob("overlays/*.jpg")])
    if (quarter := len(times) // 4) < 5:
        return "-"
    spans = times[quarter] - times[0], times[-1] - times[-1 - quarter]
    return ", ".join(f"{60 * quarter / span:.1f}" for span in spans)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--counts", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--workers", type=int, nargs="+", help="by default, the command's own")
    parser.add_argument("--megapixels", type=float, help="by default the sample's 2")
    parser.add_argument("--suffix", default=".jpg", choices=[".jpg", ".png", ".tif"])
    parser.add_argument("--close-ups", type=int, default=0, help="how many in ten show the disc")
    options = parser.parse_args()

    headings = ["Photographs", "Workers", "Seconds", "A minute", "First, last quarter"]
    headings += ["Command MB", "Largest worker MB", "All MB", "Rerun s", "Table"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|", flush=True)
    for count in options.counts:
        for workers in options.workers or [None]:
            with tempfile.TemporaryDirectory() as scratch:
                photos, out = Path(scratch, "photos"), Path(scratch, "out")
                write_cohort(photos, count, options.megapixels, options.suffix, options.close_ups)
                command = [*COMMAND, str(photos), "--out", str(out)]
                command += ["--workers", str(workers)] if workers else []
                seconds, *memory = watch(command)
                table = hashlib.sha256((out / "results.csv").read_bytes()).hexdigest()[:8]
                cells = [count, workers or "all", f"{seconds:.0f}", f"{60 * count / seconds:.1f}"]
                cells += [pace(out), *map(round, memory), f"{watch(command)[0]:.1f}", table]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
