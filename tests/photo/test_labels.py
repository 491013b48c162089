import numpy as np
import pytest
from PIL import Image

from napari_retina.photo.labels import read_labels


def test_masks_in_any_form_and_labels_in_one(tmp_path):
    mask = np.eye(4, dtype=bool)
    path = tmp_path / "mask.png"
    for array in (
        mask,
        mask * np.uint8(1),
        np.dstack([np.where(mask, 255, 9).astype(np.uint8)] * 3),
    ):
        Image.fromarray(array).save(path)
        np.testing.assert_array_equal(read_labels(path, "vessels", (4, 4)), mask)
    with pytest.raises(ValueError, match="1 artery"):
        read_labels(path, "artery_vein", (4, 4))
    with pytest.raises(ValueError, match="photograph is 5 × 4"):
        read_labels(path, "disc", (4, 5))
