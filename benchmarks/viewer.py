"""Time the viewer: napari's start, an analysis in the dock, and each edit at 12 megapixels.

    xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/viewer.py

An edit is timed until every layer and the dock in front hold the new result. Painting the canvas
is listed apart, since without a graphics card it measures the software renderer.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPEATS = 5
SIDE = 3464
START = """
import time, napari, npe2
manager = npe2.PluginManager.instance()
began = time.perf_counter()
manager.register(npe2.PluginManifest.from_distribution("napari-retina"))
spent = time.perf_counter() - began
viewer = napari.Viewer()
import sys
assert not [name for name in sys.modules if name.startswith(("napari_retina.", "torch"))]
began = time.perf_counter()
viewer.window.add_plugin_dock_widget("napari-retina", "Analyse")
print(spent, time.perf_counter() - began)
viewer.close()
"""


def report(what: str, seconds: float, cpu: float | None = None) -> None:
    print(f"{what:<58}{seconds:7.3f} s" + (f"  (CPU {cpu:.3f} s)" if cpu else ""), flush=True)


def timed(action: Callable[[], Any]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.thread_time()
    action()
    return time.perf_counter() - wall, time.thread_time() - cpu


def start() -> None:
    output = subprocess.run([sys.executable, "-c", START], capture_output=True, check=True).stdout
    added, dock = map(float, output.split()[-2:])
    report("Added to napari's start", added)
    report("Opening the Analyse dock", dock)


def analysis(viewer: Any, dock: Any, photo: Any) -> tuple[float, float, float]:
    """Return the time until the layers are drawn, and the longest freeze by the clock and CPU."""
    from qtpy.QtCore import QEventLoop, QTimer

    viewer.layers.clear()
    viewer.add_image(photo)
    settle()
    loop, timer, ticks = QEventLoop(), QTimer(), []

    def tick() -> None:
        ticks.append((time.perf_counter(), time.thread_time()))
        if len(ticks) > 1 and not dock.busy:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start(5)
    tick()
    dock.analyse()
    loop.exec()
    timer.stop()
    wall, cpu = (max(b[i] - a[i] for a, b in zip(ticks, ticks[1:], strict=False)) for i in (0, 1))
    return ticks[-1][0] - ticks[0][0], wall, cpu


def settle() -> None:
    from qtpy.QtCore import QEventLoop, QThreadPool, QTimer

    QThreadPool.globalInstance().waitForDone()
    loop = QEventLoop()
    QTimer.singleShot(500, loop.quit)
    loop.exec()


def edits(viewer: Any) -> None:
    from qtpy.QtWidgets import QApplication

    from napari_retina.viewer.session import Session

    viewer.window.add_plugin_dock_widget("napari-retina", "Correct")[0].raise_()
    session = Session.of(viewer)
    result = session.result
    said = result.measurements
    artery = max((v.segment for v in result.avr_vessels[:3]), key=lambda s: s.length)
    y, x = result.frame.to_photo(artery.points[len(artery.points) // 2])
    disc = said["disc_x"] + 9, said["disc_y"], said["disc_diameter_px"]
    fovea = said["fovea_x"], said["fovea_y"]
    ends = [result.frame.to_photo(artery.points[i])[::-1] for i in (2, -3)]
    nothing = lambda r: r  # noqa: E731
    split = lambda r: r.split(artery.id, x, y)  # noqa: E731

    def paint() -> None:
        vessels = session.case.drawing.vessels
        vessels.brush_size = 60
        vessels.paint((y, x), 2)
        session._take_paint(session.case)

    def edit(change: Callable[[Any], Any]) -> Callable[[], Any]:
        return lambda: session.edit(change)

    trials = {
        "relabel": (nothing, edit(lambda r: r.relabel(artery.id, "vein"))),
        "relabel a tree": (nothing, edit(lambda r: r.relabel(artery.id, "vein", beyond=True))),
        "ignore": (nothing, edit(lambda r: r.ignore(artery.id))),
        "undo": (lambda r: r.relabel(artery.id, "vein"), session.undo),
        "split": (nothing, edit(split)),
        "join": (split, edit(lambda r: r.join(artery.id, max(r.vessels.by_id)))),
        "trace": (lambda r: r.ignore(artery.id), edit(lambda r: r.trace(*ends[0], *ends[1]))),
        "width": (nothing, edit(lambda r: r.with_width(artery.id, 20))),
        "disc": (nothing, edit(lambda r: r.with_disc(*disc, judge=False))),
        "fovea": (nothing, edit(lambda r: r.with_fovea(fovea[0] + 9, fovea[1]))),
        "paint": (nothing, paint),
    }
    repaints = []
    for name, (before, action) in trials.items():
        times = []
        for _ in range(REPEATS):
            session.edit(before)
            session.select(artery.id)
            settle()
            was = session.result
            times.append(timed(action))
            assert session.result is not was, f"{name} changed nothing"
            repaints.append(timed(QApplication.processEvents)[0])
            while session.case.can_undo:
                session.undo()
        report(f"Edit at 12 megapixels: {name}", *map(statistics.median, zip(*times, strict=True)))
    report("Painting the canvas after an edit", statistics.median(repaints))


def main() -> None:
    start()
    import cv2
    import napari
    from skimage.data import retina

    viewer = napari.Viewer()
    viewer.window.set_geometry(0, 0, 1366, 768)
    dock = viewer.window.add_plugin_dock_widget("napari-retina", "Analyse")[1]
    large = cv2.resize(retina(), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    for name, photo, repeats in (
        ("The sample, first", retina(), 1),
        ("The sample, warm", retina(), REPEATS),
        ("12 megapixels, warm", large, REPEATS),
    ):
        runs = [analysis(viewer, dock, photo) for _ in range(repeats)]
        total, freeze, cpu = map(statistics.median, zip(*runs, strict=True))
        report(f"{name}: until the layers are drawn", total)
        report(f"{name}: longest freeze", freeze, cpu)
    edits(viewer)
    viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NAPARI_CONFIG"] = str(Path(scratch) / "settings.yaml")
        main()
