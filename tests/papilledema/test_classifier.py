import numpy as np
import pytest
from safetensors.numpy import save_file

from napari_retina.papilledema.classifier import SHIPPED, load


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_text("file,label"),
        lambda path: path.write_bytes(SHIPPED.read_bytes()[:5000]),
        lambda path: save_file({"conv1.weight": np.zeros(3)}, path),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, write):
    write(tmp_path / "x.safetensors")
    with pytest.raises(ValueError, match=r"x\.safetensors is not a classifier"):
        load(tmp_path / "x.safetensors")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match="no classifier file"):
        load(tmp_path / "x.safetensors")
