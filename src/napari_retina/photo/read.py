"""Read a photograph from a file or an array, the same way whatever its encoding."""

import hashlib
import io
import os
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Literal

import cv2
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageCms

from napari_retina.photo import dicom
from napari_retina.photo.pixels import (
    MAX_PIXELS,
    UnreadablePhoto,
    as_rgb,
    check_size,
    only_channel,
    several_pictures,
    upright,
)

__all__ = ["SUFFIXES", "Photo", "UnreadablePhoto", "file_sha256", "is_dicom", "read_photo"]

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pgm", ".pnm"),
    *(".jp2", ".j2k", ".jpx", ".jpf", ".webp", ".gif", *dicom.SUFFIXES),
)
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "JPEG2000", "WEBP", "GIF", "TIFF")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# Pillow's own guard, which is process-wide, refuses photographs that are within our limit.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, eq=False)
class Photo:
    """A photograph, and what its file says about it."""

    rgb: np.ndarray = field(repr=False)
    """(h, w, 3) uint8, upright. The channels are equal when `colour` is False."""
    path: Path | None = None
    pixel_size_um: float | None = None
    eye: Literal["left", "right"] | None = None
    colour: bool = True
    """False for a grey or red-free photograph."""
    unsupported: str | None = None
    """A sentence, when the header says that this is another kind of picture."""
    file_sha256: str | None = field(default=None, repr=False)
    """Taken as the file was read, so that it belongs to these pixels."""

    @cached_property
    def sha256(self) -> str:
        """The hash of the file, or of the pixels where there is none."""
        return self.file_sha256 or hashlib.sha256(np.ascontiguousarray(self.rgb).data).hexdigest()


def read_photo(source: "str | os.PathLike[str] | np.ndarray | Photo") -> Photo:
    """Read a file or an array, or raise `UnreadablePhoto`. A file's content decides its format."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, str | os.PathLike):
        fields = _read_file(Path(source).expanduser())
    else:
        fields = {"rgb": as_rgb(np.asarray(source))}
    channel = only_channel(fields["rgb"])
    if channel is not None or not fields.get("colour", True):
        grey = fields["rgb"][..., 1 if channel is None else channel]
        fields |= {"rgb": as_rgb(grey), "colour": False}
    return Photo(**fields)


def file_sha256(path: Path) -> str:
    """Return `read_photo(path).sha256` without decoding the file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_dicom(path: Path) -> bool:
    """Tell a DICOM file by its mark, as many have no suffix."""
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    except OSError:
        return False


def _read_file(path: Path) -> dict[str, Any]:
    if path.is_dir():
        raise UnreadablePhoto("This is a folder, not a photograph.")
    try:
        with path.open("rb") as file:
            fields = _decode(file, path)
            file.seek(0)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        raise UnreadablePhoto(f"The file {path.name} is missing.") from None
    except OSError as error:
        raise UnreadablePhoto(f"The file cannot be opened: {error.strerror}.") from error
    return fields | {"path": path.absolute(), "file_sha256": digest}


def _decode(file: BinaryIO, path: Path) -> dict[str, Any]:
    head = file.read(1024)
    file.seek(0)
    bare_dicom = path.suffix.lower() in dicom.SUFFIXES and head[:2] in (b"\2\0", b"\x08\0")
    if head[128:132] == b"DICM" or bare_dicom:
        name, reader = "DICOM", dicom.read_dicom
    elif head[:4] in _TIFF_MARKS:
        name, reader = "TIFF", _read_tiff
    else:
        marks = {b"\xff\xd8": "JPEG", b"\x89P": "PNG"}
        name, reader = marks.get(head[:2], "image"), _read_picture
    try:
        # Decoders warn of odd header fields by quoting them, and those may name the patient.
        with warnings.catch_warnings(action="ignore"):
            return reader(file)
    except UnreadablePhoto, MemoryError:
        raise
    except Image.DecompressionBombError:
        limit = MAX_PIXELS // 10**6
        raise UnreadablePhoto(f"The picture is past the limit of {limit} megapixels.") from None
    except Exception as error:  # Each decoder has its own exceptions for bad data.
        if isinstance(error, Image.UnidentifiedImageError) and name == "image":
            raise UnreadablePhoto(_not_a_picture(head)) from None
        raise UnreadablePhoto(f"The {name} file is truncated or damaged.") from error


def _not_a_picture(head: bytes) -> str:
    if not head:
        return "The file is empty."
    if head.startswith(b"%PDF"):
        return "This is a PDF document, not an image."
    if all(byte >= 32 or byte in b"\t\r\n" for byte in head):
        return "This is a text file, not an image."
    return "The file is not an image in a known format (JPEG, PNG, TIFF, BMP, PPM, JP2 or DICOM)."


def _read_picture(file: BinaryIO) -> dict[str, Any]:
    with Image.open(file, formats=_FORMATS) as image:
        check_size(image.height, image.width)
        if image.format in ("PNG", "GIF", "WEBP") and getattr(image, "n_frames", 1) > 1:
            raise several_pictures(image.n_frames)  # type: ignore[attr-defined]
        rgb = as_rgb(_samples(image, file))
        exif = image.getexif()
        # Pillow turns a TIFF upright as it loads it.
        turn = 1 if image.format == "TIFF" else exif.get(ExifTags.Base.Orientation, 1)
        wide = dicom.is_ultra_wide_maker(exif.get(ExifTags.Base.Make))
    return {"rgb": upright(rgb, turn), "unsupported": dicom.ULTRA_WIDE if wide else None}


def _samples(image: Image.Image, file: BinaryIO) -> np.ndarray:
    file.seek(0)
    data = file.read()
    if image.format in ("JPEG", "MPO") and data.endswith(bytes(2048)):
        # An interrupted copy leaves zeros, which decode without complaint.
        body = data.rstrip(b"\0")
        if body.rfind(b"\xff\xd9") < body.rfind(b"\xff\xda"):
            raise EOFError
    deep_png = image.format == "PNG" and data[24] == 16
    if deep_png or (image.format in ("PPM", "JPEG2000") and image.mode in ("RGB", "RGBA")):
        # Pillow keeps only the top 8 bits of these, which is 4 bits of a 12-bit camera's.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if samples is None:
            raise EOFError
        return samples
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        return np.array(
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
        )
    plain = image.mode in ("RGB", "L", "F") or image.mode.startswith("I")
    return np.array(image if plain else image.convert("RGB"))


def _read_tiff(file: BinaryIO) -> dict[str, Any]:
    with tifffile.TiffFile(file) as tiff:
        series = max(tiff.series, key=lambda series: series.size)
        page = series.keyframe
        check_size(page.imagelength, page.imagewidth)
        # ImageJ and OME keep the colours as pages; any other pages are other pictures.
        colours = "C" in series.axes and page.samplesperpixel == 1 and len(series) in (3, 4)
        count = sum(len(other) for other in tiff.series if other.shape == series.shape)
        if count > 1 and not colours:
            raise several_pictures(count)
        if page.photometric not in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK):
            return _read_picture(file)
        rgb = as_rgb(series.asarray(maxworkers=1), min(page.bitspersample, 16) % 16 or None)
        wide = dicom.is_ultra_wide_maker(page.tags.valueof("Make"))
        return {
            "rgb": upright(rgb, page.tags.valueof("Orientation", 1)),
            "unsupported": dicom.ULTRA_WIDE if wide else None,
        }
