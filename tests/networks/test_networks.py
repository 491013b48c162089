import numpy as np
import pytest
import skimage.data
import torch

import napari_retina as nr
from napari_retina.networks import files, inputs, store
from napari_retina.networks.device import choose_device
from napari_retina.networks.run import Networks, for_inference


@pytest.mark.parametrize(
    ("name", "channels", "outputs"), [("vessels", 3, 1), ("artery_vein", 5, 2), ("disc", 3, 6)]
)
def test_folding_batch_norm_changes_no_output_at_any_size(name, channels, outputs):
    image = np.random.default_rng(0).normal(size=(70, 93, channels)).astype(np.float32)
    plain = Networks.apply(store.load(name), image)
    folded = for_inference(store.load(name), torch.device("cpu"))
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in folded.modules())
    assert plain.shape == (70, 93, outputs)
    assert Networks.apply(folded, image) == pytest.approx(plain, abs=5e-3)


def test_the_shipped_weights_are_within_their_budget():
    assert {f"{name}.safetensors" for name in store.NAMES} <= {
        f.name for f in files.PACKAGED.iterdir()
    }
    assert sum(file.stat().st_size for file in files.PACKAGED.iterdir()) < 30e6


def test_exposure_and_colour_cast_hardly_reach_the_networks():
    rgb = skimage.data.retina()[400:912, 400:912]
    field = np.ones(rgb.shape[:2], bool)
    darker = np.rint(rgb * (0.6, 0.8, 0.9)).astype(np.uint8)
    assert abs(inputs.vessel_input(darker, field) - inputs.vessel_input(rgb, field)).mean() < 0.08


def test_a_missing_device_is_named():
    assert choose_device("CPU").type == "cpu"
    with pytest.raises(ValueError, match="no device 'abacus'"):
        choose_device("abacus")


@pytest.mark.skipif(choose_device().type == "cpu", reason="needs CUDA or MPS")
def test_the_gpu_and_the_cpu_agree():
    gpu, cpu = (nr.analyze(skimage.data.retina(), device=d).measurements for d in (None, "cpu"))
    assert gpu["avr"] == pytest.approx(cpu["avr"], abs=0.005)
    assert gpu["swelling_probability"] == pytest.approx(cpu["swelling_probability"], abs=0.01)


@pytest.mark.parametrize("name", store.NAMES)
@pytest.mark.parametrize("foreign", [False, True])
def test_a_damaged_or_foreign_file_is_named(name, foreign, tmp_path):
    content = files.weights_file("swelling").read_bytes() if foreign else b"x"
    (tmp_path / f"{name}.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match=rf"{name}\.safetensors is damaged, or is not the {name}"):
        store.load(name, tmp_path)
