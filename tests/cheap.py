"""Tiny photographs, and a stand-in for the analysis that misbehaves on request.

A photograph's name asks for the fault. Each call is logged beside the photographs' folder.
"""

import os
import time

import numpy as np
import psutil
from PIL import Image

from napari_retina.study.task import Outcome

LEAKED = []


def write_photo(path, shade=100, size=(16, 12)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (200, shade, 20)).save(path)
    return path


def write_photos(folder, count):
    for number in range(count):
        write_photo(folder / f"{number:02}.png", number)
    return folder


def _beside(folder):
    return next(path for path in (folder, *folder.parents) if path.name == "photos").parent


def calls(folder):
    """Return the (name, process id) of each call so far."""
    log = _beside(folder) / "calls"
    found = sorted(path.name.split("-") for path in log.glob("*"))
    return [(bytes.fromhex(name).decode(errors="replace"), int(pid)) for _, pid, name in found]


def take_calls(folder):
    """Return the names analysed since this was last called, sorted."""
    names = sorted(name for name, _ in calls(folder))
    for path in (_beside(folder) / "calls").glob("*"):
        path.unlink()
    return names


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def measure(job, photo):
    home = _beside(job.path)
    first = job.name not in dict(calls(job.path))
    (home / "calls").mkdir(exist_ok=True)
    (home / "calls" / f"{time.time_ns()}-{os.getpid()}-{os.fsencode(job.name)[:60].hex()}").touch()
    if "fatal" in job.name or ("flaky" in job.name and first):
        psutil.Process().kill()
    if "raises" in job.name:
        raise ZeroDivisionError("a bug")
    if "leaky" in job.name:
        LEAKED.append(b"x" * 400_000_000)
        time.sleep(1.1)  # The pool looks at a worker's memory once a second.
    if "held" in job.name:
        wait_for(lambda: not (home / "hold").exists())
    size, source = job.scale.choose(photo)
    row = {
        "status": "ok" if photo.colour else "ungradable",
        "reason": "" if photo.colour else "No colour.",
        "avr": float(np.mean(photo.rgb[..., 1])) / 200,
        "eye": job.eye or photo.eye,
        "pixel_size_um": size,
        "scale_source": source,
    }
    content = f"{job.name!r} {row}".encode()
    settings = job.settings
    return Outcome(
        row, content if settings.overlays else None, content if settings.analyses else None
    )
