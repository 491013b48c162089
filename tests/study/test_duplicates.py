import numpy as np
import skimage.data
from PIL import Image, ImageOps

from napari_retina.study.curation import Study
from napari_retina.study.duplicates import originals


def test_copies_are_found_but_not_another_exposure_or_the_other_eye(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    eye = Image.fromarray(skimage.data.retina()).resize((800, 800))
    eye.save(folder / "eye.png")
    eye.resize((500, 500)).save(folder / "a small copy.jpg", quality=60)
    eye.point(lambda level: 0.8 * level).save(folder / "darker.jpg")
    eye.rotate(3).save(folder / "retaken.png")
    ImageOps.mirror(eye).save(folder / "other eye.png")
    for shade in (0, 90):
        Image.new("RGB", (99, 99), (shade, 0, 0)).save(folder / f"blank{shade}.png")
    study = Study(folder)
    study.look_at_all()
    found = dict(zip(study.names, Study(folder).roster["duplicate_of"], strict=True))
    copies = {name: original for name, original in found.items() if original}
    assert copies == {"a small copy.jpg": "eye.png", "darker.jpg": "eye.png"}


def test_near_copies_are_found_among_thousands():
    rng = np.random.default_rng(0)
    bits = rng.random((5000, 1024)) < 0.5
    bits[-100:] = bits[:100] ^ (rng.random((100, 1024)) < 0.08)
    found = originals([""] * 5000, [np.packbits(row).tobytes().hex() for row in bits], [1] * 5000)
    assert list(found) == [*range(4900), *range(100)]
