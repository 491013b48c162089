import numpy as np
import pydicom
import pytest
from dicom_files import PATIENT, write_dicom
from pydicom import Dataset, uid
from skimage import data

from napari_retina.photo.read import UnreadablePhoto, is_dicom, read_photo

EYE = np.ascontiguousarray(data.retina()[100:1300:10, ::10])
GREY = np.ascontiguousarray(EYE[..., 1])


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ({}, 0),
        ({"syntax": uid.ImplicitVRLittleEndian}, 0),
        ({"syntax": uid.DeflatedExplicitVRLittleEndian}, 0),
        ({"PlanarConfiguration": 1}, 0),
        ({"colours": "YBR_FULL"}, 0.6),
        ({"syntax": uid.RLELossless}, 0),
        ({"syntax": uid.RLELossless, "colours": "YBR_FULL"}, 0.6),
        ({"syntax": uid.JPEGBaseline8Bit, "colours": "YBR_FULL_422"}, 2.5),
        ({"syntax": uid.JPEGBaseline8Bit, "colours": "RGB"}, 2.5),
        ({"syntax": uid.JPEGLosslessSV1}, 0),
        ({"syntax": uid.JPEGLSLossless}, 0),
        ({"syntax": uid.JPEG2000Lossless, "colours": "YBR_RCT"}, 0),
    ],
    ids=str,
)
def test_every_encoding_gives_the_same_pixels(options, tolerance, tmp_path):
    path = write_dicom(tmp_path / "1.2.840.7", EYE, **options)
    assert is_dicom(path)
    assert np.abs(read_photo(path).rgb - EYE.astype(int)).mean() <= tolerance


@pytest.mark.parametrize("bits", [12, 16])
def test_twelve_bits_in_sixteen(bits, tmp_path):
    path = write_dicom(tmp_path / "a.dcm", EYE.astype(np.uint16) << 4, bits=bits)
    np.testing.assert_array_equal(read_photo(path).rgb, EYE)


def test_a_file_without_a_preamble(tmp_path):
    bare = Dataset(pydicom.dcmread(write_dicom(tmp_path / "a.dcm", EYE)))
    bare.save_as(tmp_path / "bare.dcm", implicit_vr=True)
    assert not is_dicom(tmp_path / "bare.dcm")
    np.testing.assert_array_equal(read_photo(tmp_path / "bare.dcm").rgb, EYE)


def test_each_file_of_a_folder_gives_its_own_pixels_and_nothing_of_the_patient(tmp_path):
    write_dicom(tmp_path / "a.dcm", EYE, PixelSpacing=[0.0062, 0.0062], ImageLaterality="L")
    write_dicom(tmp_path / "b.dcm", EYE[::-1].copy(), Laterality="R")
    first, second = read_photo(tmp_path / "a.dcm"), read_photo(tmp_path / "b.dcm")
    assert (first.pixel_size_um, first.eye, first.unsupported) == (6.2, "left", None)
    assert (second.pixel_size_um, second.eye) == (None, "right")
    np.testing.assert_array_equal(second.rgb, first.rgb[::-1])
    assert not any(value in str(vars(first)) for value in PATIENT.values())


@pytest.mark.parametrize("spacing", [[1, 1], [0.2646, 0.2646], [0, 0], [0.006, 0.012], None, 0.006])
def test_a_placeholder_or_uneven_spacing_is_no_pixel_size(spacing, tmp_path):
    path = write_dicom(tmp_path / "a.dcm", EYE, PixelSpacing=spacing)
    assert read_photo(path).pixel_size_um is None


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (GREY, {"colours": "MONOCHROME2"}),
        (255 - GREY, {"colours": "MONOCHROME1"}),
        (EYE, {"ImageType": ["ORIGINAL", "PRIMARY", "", "REDFREE"]}),
    ],
)
def test_red_free(samples, options, tmp_path):
    photo = read_photo(write_dicom(tmp_path / "a.dcm", samples, **options))
    assert not photo.colour
    np.testing.assert_array_equal(photo.rgb[..., 0], GREY)


@pytest.mark.parametrize(
    ("tags", "kind"),
    [
        ({"Modality": "OPT"}, "OCT"),
        ({"SOPClassUID": uid.OphthalmicTomographyImageStorage}, "OCT"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "", "FA"]}, "angiogram"),
        ({"ContrastBolusAgentSequence": [Dataset()]}, "angiogram"),
        ({"SOPClassUID": "1.2.840.10008.5.1.4.1.1.77.1.5.5"}, "ultra-wide-field"),
        ({"HorizontalFieldOfView": 200}, "ultra-wide-field"),
        ({"Modality": "CT"}, "CT"),
    ],
)
def test_other_kinds_of_picture_are_named(tags, kind, tmp_path):
    assert kind in read_photo(write_dicom(tmp_path / "a.dcm", EYE, **tags)).unsupported


def test_several_frames_are_an_oct_volume_or_refused(tmp_path):
    volume = write_dicom(tmp_path / "a.dcm", np.stack([GREY] * 5), "MONOCHROME2", Modality="OPT")
    assert "OCT" in read_photo(volume).unsupported
    with pytest.raises(UnreadablePhoto, match="stack of 2"):
        read_photo(write_dicom(tmp_path / "b.dcm", np.stack([EYE] * 2)))


@pytest.mark.parametrize(
    ("tags", "cause"), [({"Rows": 20000, "Columns": 20000}, "200 mega"), ({"Rows": None}, "no pic")]
)
def test_refusals_from_the_header(tags, cause, tmp_path):
    with pytest.raises(UnreadablePhoto, match=cause):
        read_photo(write_dicom(tmp_path / "a.dcm", EYE, **tags))


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.JPEGBaseline8Bit])
def test_a_truncated_file(syntax, tmp_path):
    path = write_dicom(tmp_path / "a.dcm", EYE, syntax=syntax)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UnreadablePhoto, match="DICOM file is truncated"):
        read_photo(path)
