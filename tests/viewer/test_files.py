"""The manifest, the readers and the writer."""

import subprocess
import sys

import numpy as np
import pytest
import tifffile
from dicom_files import write_dicom
from napari.components import ViewerModel
from npe2 import PluginManifest
from PIL import Image
from pydicom import uid
from qtpy.QtWidgets import QFileDialog
from skimage import data

import napari_retina as nr
from napari_retina.photo.layer import unwrap
from napari_retina.photo.read import file_sha256, read_photo
from napari_retina.viewer.opening import misread, open_files

PHOTO = np.ascontiguousarray(data.retina()[::12, ::10])


@pytest.fixture
def model(qapp):
    return ViewerModel()


def test_every_command_of_the_manifest_can_be_imported():
    PluginManifest.from_distribution("napari-retina").validate_imports()


def test_the_docks_open_without_loading_torch():
    modules = ", ".join(f"napari_retina.viewer.{m}" for m in ("analyse", "correct", "tortuosity"))
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("stack", [False, True])
def test_each_dicom_file_gives_its_own_pixels_and_header(model, tmp_path, stack):
    pictures = {"a.dcm": PHOTO, "B.DCM": PHOTO[::-1].copy(), "c.dcm": PHOTO[:90]}
    paths = [
        write_dicom(
            tmp_path / name, pixels, syntax=uid.JPEGLosslessSV1, PixelSpacing=[0.006, 0.006]
        )
        for name, pixels in pictures.items()
        if not (stack and name.isupper())
    ]
    for layer in model.open(paths, plugin="napari-retina", stack=stack):
        assert np.array_equal(layer.data, pictures[layer.name])
        assert unwrap(layer).pixel_size_um == pytest.approx(6)
    assert len(model.layers) == len(paths)


def test_a_layer_stands_for_its_file_only_while_it_shows_the_file(model, tmp_path):
    Image.fromarray(PHOTO).save(path := tmp_path / "eye.png")
    (layer,) = model.open(path)
    assert unwrap(layer).sha256 == file_sha256(path) and misread(layer) is None
    layer.data = PHOTO[:, ::-1]
    assert unwrap(layer).path is None and misread(layer) is None
    assert np.array_equal(unwrap(layer).rgb, PHOTO[:, ::-1])


@pytest.mark.parametrize("form", ["cmyk", "planar", "dicom"])
def test_what_napari_misreads_is_read_again(model, tmp_path, form):
    path = tmp_path / {"cmyk": "eye.jpg", "planar": "eye.tif", "dicom": "eye.dcm"}[form]
    if form == "cmyk":
        Image.fromarray(PHOTO).convert("CMYK").save(path)
    elif form == "planar":
        tifffile.imwrite(
            path, np.moveaxis(PHOTO, -1, 0), photometric="rgb", planarconfig="separate"
        )
    else:
        write_dicom(path, PHOTO, "YBR_FULL", SeriesInstanceUID=uid.generate_uid(), InstanceNumber=1)
    (layer,) = model.open(path, plugin="napari")
    assert np.array_equal(misread(layer).data, read_photo(path).rgb)


def test_a_bad_file_costs_only_itself(model, tmp_path, notices):
    (tmp_path / "notes.jpg").write_text("not a picture")
    (tmp_path / "cut.retina").write_bytes(b"PK")
    write_dicom(tmp_path / "IM0001", PHOTO)
    open_files(model, (tmp_path / name for name in ("notes.jpg", "cut.retina", "IM0001")))
    assert [layer.name for layer in model.layers] == ["IM0001"]
    assert [notice.split(":")[0] for notice in notices] == ["notes.jpg", "cut.retina"]


def test_the_file_menu_opens_a_saved_result_with_its_docks(viewer, drawn, tmp_path, monkeypatch):
    names = [str(drawn.save(tmp_path / "eye.retina"))]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
    menu = next(a for a in viewer.window.file_menu.actions() if a.text() == "IO Utilities").menu()
    next(a for a in menu.actions() if "fundus" in a.text()).trigger()
    headline = viewer.window.dock_widgets["AVR (napari-retina)"].headline
    assert headline.avr.text() == f"AVR {drawn.measurements['avr']:.3f}"


def test_napari_saves_the_selected_layers_result(model, drawn, tmp_path, notices):
    edited = drawn.ignore(0)
    nr.show(edited, model)
    for selected in (True, False):
        path = tmp_path / f"{selected}.retina"
        assert model.layers.save(str(path), selected=selected) == [str(path)]
        assert nr.load(path).measurements == edited.measurements
    model.add_labels(np.zeros((9, 9), np.uint8))
    with pytest.warns(UserWarning, match="did not return any written"):
        model.layers.save(str(tmp_path / "other.retina"), selected=True)
    assert "one result" in notices[0] and not (tmp_path / "other.retina").exists()
