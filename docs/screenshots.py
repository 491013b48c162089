"""Remake the pictures in docs/images from the sample photograph.

xvfb-run -a -s "-screen 0 1366x768x24" python docs/screenshots.py [FOLDER]
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

SCREEN = (1366, 768)


def main(folder: Path) -> None:
    import napari
    from PIL import Image
    from qtpy.QtCore import QEventLoop, QTimer

    from napari_retina.viewer.docks import PLUGIN
    from napari_retina.viewer.session import Session

    viewer = napari.Viewer(title="napari-retina")
    viewer.window.set_geometry(0, 0, *SCREEN)
    session = Session.of(viewer)

    def wait(milliseconds: int) -> None:
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def front(name: str) -> object:
        dock, widget = viewer.window.add_plugin_dock_widget(PLUGIN, name)
        dock.raise_()
        return widget

    def shoot(name: str) -> None:
        wait(800)
        picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)[..., :3])
        if name.endswith(".png"):
            picture = picture.quantize(256, Image.Quantize.FASTOCTREE)
        picture.save(folder / name, optimize=True, quality=80)

    viewer.open_sample(PLUGIN, "retina")
    analyse = front("Analyse")
    analyse.analyse()
    while analyse.busy:
        wait(50)
    shoot("overview.png")

    correct = front("Correct")
    # The sample may be labelled rightly, so a mistake is planted for the tutorial to fix.
    result = session.result
    vessel = result.avr_vessels[len(result.avr_vessels) // 2 + 1]
    doubt = replace(vessel.segment, kind="artery", artery_chance=0.6)
    segments = (doubt if s.id == doubt.id else s for s in result.vessels.segments)
    planted = result.changed(vessels=result.vessels.with_segments(segments))
    session.show(planted, session.case.image.data, "retina", replace=session.case)
    correct.tools.check_next()
    shoot("check-next.jpg")
    correct.tools.mark("vein")
    correct.tools.peek()
    shoot("edges.jpg")
    correct.tools.peek()

    session.show(result, session.case.image.data, "retina", replace=session.case)
    viewer.theme = "light"
    front("Tortuosity")
    shoot("tortuosity.jpg")
    viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NAPARI_CONFIG"] = str(Path(scratch) / "settings.yaml")
        os.environ["NAPARI_RETINA_USER"] = "grader"
        main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "images")
