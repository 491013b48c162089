"""Ophthalmic DICOM: pixels, spacing, laterality and the kind of picture."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.datadict import tag_for_keyword
from pydicom.pixels import apply_color_lut, convert_color_space, get_decoder

from napari_retina.photo.pixels import UnreadablePhoto, as_rgb, check_size, several_pictures
from napari_retina.photo.scale import PIXEL_SIZES_UM

SUFFIXES = (".dcm", ".dicom")
WIDEST_FIELD_DEGREES = 75
ULTRA_WIDE = "The header says that this is an ultra-wide-field image, not a fundus photograph."

# pydicom decodes these only with packages that we do not need: imagecodecs reads them all.
_CODECS: dict[str, Any] = {
    uid.JPEGLossless: imagecodecs.jpeg8_decode,
    uid.JPEGLosslessSV1: imagecodecs.jpeg8_decode,
    uid.JPEGLSLossless: imagecodecs.jpegls_decode,
    uid.JPEGLSNearLossless: imagecodecs.jpegls_decode,
    uid.HTJ2KLossless: imagecodecs.jpeg2k_decode,
    uid.HTJ2KLosslessRPCL: imagecodecs.jpeg2k_decode,
    uid.HTJ2K: imagecodecs.jpeg2k_decode,
}


def is_available(syntax: str) -> bool:
    """Part of pydicom's plugin interface, as is `decode_frame`."""
    return syntax in _CODECS


def decode_frame(encoded: bytes, runner: Any) -> bytes:
    runner.set_option("planar_configuration", 0)
    samples = _CODECS[runner.transfer_syntax](encoded)
    return samples.astype(f"<u{runner.bits_allocated // 8}", copy=False).tobytes()


for _syntax in _CODECS:
    get_decoder(_syntax).add_plugin(__name__, (__name__, "decode_frame"))


def read_dicom(file: BinaryIO) -> dict[str, Any]:
    """Return the fields of a `Photo`, which say nothing of the patient."""
    header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    if not header.get("Rows") or not header.get("Columns"):
        raise UnreadablePhoto("The DICOM file holds no picture.")
    check_size(header.Rows, header.Columns)
    unsupported = _unsupported(header)
    frames = int(header.get("NumberOfFrames") or 1)
    if frames > 1 and not unsupported:
        raise several_pictures(frames)
    file.seek(0)
    # Some archives strip the file's preamble, and with it the name of the default encoding.
    data = pydicom.dcmread(file, force=True)
    if "TransferSyntaxUID" not in data.file_meta:
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    decoder = get_decoder(data.file_meta.TransferSyntaxUID)
    samples, decoded = decoder.as_array(data, index=frames // 2, as_rgb=False)  # type: ignore[arg-type]
    if decoded["photometric_interpretation"] in ("YBR_FULL", "YBR_FULL_422"):
        # A band at a time: pydicom's float copies of a whole photograph take a gigabyte.
        for band in np.array_split(samples, len(samples) // 256 + 1):
            band[:] = convert_color_space(band, "YBR_FULL", "RGB")
    # The standard's 16-bit class always says 16, whatever the camera's depth.
    bits = data.BitsStored if data.BitsStored < 16 else None
    if data.PhotometricInterpretation == "PALETTE COLOR":
        samples, bits = apply_color_lut(samples, data), None
    rgb = as_rgb(samples, bits)
    return {
        "rgb": np.invert(rgb) if data.PhotometricInterpretation == "MONOCHROME1" else rgb,
        "pixel_size_um": _pixel_size(header),
        "eye": _eye(header),
        "colour": not _image_type(header) & {"REDFREE", "RED", "BLUE"},
        "unsupported": unsupported,
    }


def check_keywords(keywords: Sequence[str]) -> None:
    for keyword in keywords:
        if tag_for_keyword(keyword) is None:
            raise ValueError(f'"{keyword}" is not a DICOM keyword, such as PatientID or StudyDate.')


def read_fields(path: Path, keywords: Sequence[str]) -> dict[str, str]:
    """Return the header fields that a user asked for by name; none if the file has no header."""
    try:
        with warnings.catch_warnings(action="ignore"):
            bare = path.suffix.lower() in SUFFIXES
            header = pydicom.dcmread(path, stop_before_pixels=True, force=bare)
            return {key: str(header.get(key)) for key in keywords if header.get(key) is not None}
    except Exception:  # The photograph's own row says what is wrong with the file.
        return {}


def _image_type(header: pydicom.Dataset) -> set[str]:
    value = header.get("ImageType") or []
    return {
        word.upper().replace(" ", "") for word in ([value] if isinstance(value, str) else value)
    }


def _pixel_size(header: pydicom.Dataset) -> float | None:
    try:
        down, across = (1000 * float(side) for side in header.get("PixelSpacing") or ())
    except TypeError, ValueError:
        return None
    size = round((down + across) / 2, 6)
    square = abs(down - across) <= 0.02 * size
    return size if square and PIXEL_SIZES_UM[0] <= size <= PIXEL_SIZES_UM[1] else None


def _eye(header: pydicom.Dataset) -> Literal["left", "right"] | None:
    side = str(header.get("ImageLaterality") or header.get("Laterality")).upper()
    return "left" if side == "L" else "right" if side == "R" else None


def _unsupported(header: pydicom.Dataset) -> str | None:
    kind = uid.UID(header.get("SOPClassUID") or "").name
    modality = str(header.get("Modality") or "OP").upper()
    if modality.startswith("OPT") or (kind.startswith("Ophthalmic") and "Tomography" in kind):
        return "The header says that this is an OCT scan, not a fundus photograph."
    if (
        _image_type(header) & {"FA", "ICG", "ICGA"}
        or header.get("ContrastBolusAgentSequence")
        or header.get("ContrastBolusAgent")
    ):
        return "The header says that this is an angiogram, not a fundus photograph."
    if _image_type(header) & {"AF", "FAF", "AUTOFLUORESCENCE"}:
        return "The header says that this is an autofluorescence image, not a fundus photograph."
    if (
        kind.startswith("Wide Field")
        or (header.get("HorizontalFieldOfView") or 0) > WIDEST_FIELD_DEGREES
        or is_ultra_wide_maker(header.get("Manufacturer"))
    ):
        return ULTRA_WIDE
    if modality not in ("OP", "XC", "OT", "SC"):
        return f"The header gives the modality as {modality}, which is not fundus photography."
    return None


def is_ultra_wide_maker(name: object) -> bool:
    return str(name).lower().startswith("optos")
