"""Remake docs/images/study.jpg from turned and mirrored copies of the sample photograph.

xvfb-run -a -s "-screen 0 1366x768x24" python docs/study_screenshot.py
"""

import os
import tempfile
from pathlib import Path


def main(photos: Path, target: Path) -> None:
    import napari
    import skimage.data
    from PIL import Image, ImageFilter, ImageOps
    from qtpy.QtTest import QTest

    sample = Image.fromarray(skimage.data.retina())
    photos.mkdir()
    for number in range(6):
        picture = (ImageOps.mirror(sample) if number % 2 else sample).rotate(5 * number)
        picture = picture.filter(ImageFilter.GaussianBlur(25)) if number == 1 else picture
        picture.save(photos / f"p{number // 2 + 1:03}_{'right' if number % 2 else 'left'}.jpg")

    viewer = napari.Viewer(title="napari-retina")
    viewer.window.set_geometry(0, 0, 1366, 768)
    dock = viewer.window.add_plugin_dock_widget("napari-retina", "Study")[1]

    def wait() -> None:
        while dock.form.card is None:
            QTest.qWait(50)

    dock.open(photos)
    wait()
    dock.study.add_field("Frisén grade", range(6))
    dock.rearrange()
    dock.form.digit("0")
    dock.form.accept()
    wait()
    dock.form.reject("poor image quality")
    wait()
    while "not analysed" in dock.study.roster["status"]:
        QTest.qWait(500)
    QTest.qWait(4000)
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)[..., :3])
    picture.save(target, optimize=True, quality=80)
    viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["NAPARI_CONFIG"] = str(Path(scratch) / "settings.yaml")
        os.environ["NAPARI_RETINA_USER"] = "grader"
        main(Path(scratch) / "clinic", Path(__file__).parent / "images/study.jpg")
