import hashlib
import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from skimage import data

from napari_retina.photo.read import UnreadablePhoto, file_sha256, read_photo

EYE = np.ascontiguousarray(data.retina()[100:1300:10, ::10])
PICTURE = Image.fromarray(EYE)
WIDE = EYE.astype(np.uint16)
TWELVE = np.rint(EYE * (4095 / 255)).astype(np.uint16)


def planes(array):
    return np.moveaxis(array, -1, 0)


def tiff(array, **options):
    return lambda path: tifffile.imwrite(path, array, **{"photometric": "rgb"} | options)


def raw(content):
    return lambda path: path.write_bytes(content)


def encoded(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


LOSSLESS = {
    "plain.png": PICTURE.save,
    "plain.bmp": PICTURE.save,
    "plain.ppm": PICTURE.save,
    "plain.jp2": PICTURE.save,
    "plain.j2k": PICTURE.save,
    "lossless.webp": lambda path: PICTURE.save(path, lossless=True),
    "alpha.png": PICTURE.convert("RGBA").save,
    "alpha.tif": tiff(np.dstack([EYE, EYE[..., 0] // 2])),
    "cmyk.tif": PICTURE.convert("CMYK").save,
    "16-bit.png": raw(imagecodecs.png_encode(WIDE * 257)),
    "12-in-16.png": raw(imagecodecs.png_encode(TWELVE)),
    "12-in-16.jp2": raw(imagecodecs.jpeg2k_encode(TWELVE, reversible=True)),
    "12-in-16.ppm": lambda path: cv2.imwrite(str(path), TWELVE[..., ::-1]),
    "lzw.tif": tiff(EYE, compression="lzw"),
    "tiled.tiff": tiff(EYE, tile=(32, 32), compression="zlib", bigtiff=True),
    "planar.tif": tiff(planes(EYE), planarconfig="separate"),
    "planar-16.tif": tiff(planes(WIDE * 257), planarconfig="separate", compression="lzw"),
    "16-bit.tif": tiff(WIDE * 257, byteorder=">"),
    "shifted-16.tif": tiff(WIDE << 8),
    "14-in-16.tif": tiff(WIDE << 6),
    "12-in-16.tif": tiff(TWELVE),
    "8-in-16.tif": tiff(WIDE),
    "float.tif": tiff((EYE / 255).astype(np.float32)),
    "imagej.tif": tiff(planes(TWELVE), photometric=None, imagej=True, metadata={"axes": "CYX"}),
    "turned.tif": tiff(np.rot90(EYE), extratags=[(274, "H", 1, 6)]),
    "png-named.JPG": raw(encoded(PICTURE, "PNG")),
    "no suffix": raw(encoded(PICTURE, "BMP")),
    "глаз 眼.1.PNG": PICTURE.save,
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_every_lossless_form_gives_the_same_pixels(name, tmp_path):
    LOSSLESS[name](path := tmp_path / name)
    photo = read_photo(str(path))
    np.testing.assert_array_equal(photo.rgb, EYE, strict=True)
    assert (photo.colour, photo.unsupported, photo.path) == (True, None, path)
    assert photo.sha256 == file_sha256(path) == hashlib.sha256(path.read_bytes()).hexdigest()


LOSSY = {
    "plain.jpg": lambda path: PICTURE.save(path, quality=95),
    "progressive.jpeg": lambda path: PICTURE.save(path, quality=95, progressive=True),
    "padded.jpg": raw(encoded(PICTURE, "JPEG", quality=95) + bytes(5000)),
    "cmyk.jpg": lambda path: PICTURE.convert("CMYK").save(path, quality=95),
    "palette.png": PICTURE.quantize().save,
    "palette.tif": PICTURE.quantize().save,
    "palette.gif": PICTURE.quantize().save,
    "jpeg.tif": tiff(EYE, compression="jpeg"),
}


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_keep_their_colours(name, tmp_path):
    LOSSY[name](tmp_path / name)
    assert np.abs(read_photo(tmp_path / name).rgb - EYE.astype(int)).mean() < 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "cmyk.tif"])
def test_orientation_is_undone(name, orientation, tmp_path):
    exif = Image.Exif()
    exif[274] = orientation
    PICTURE.convert("CMYK" if "cmyk" in name else "RGB").save(
        tmp_path / name, exif=exif, **({"quality": 95} if "jpg" in name else {})
    )
    with Image.open(io.BytesIO(encoded(PICTURE, "PNG", exif=exif))) as image:
        expected = np.asarray(ImageOps.exif_transpose(image), int)
    assert np.abs(read_photo(tmp_path / name).rgb - expected).mean() < 4


ARRAYS = {
    "unit float": EYE / 255,
    "half float": (EYE / 255).astype(np.float16),
    "float to 255": EYE.astype(np.float32),
    "float with holes": np.where(EYE > 0, EYE / 255, np.nan),
    "float with alpha": np.dstack([EYE / 255, np.ones(EYE.shape[:2])]),
    "int64": EYE.astype(np.int64),
    "12 bits": TWELVE,
    "channels first": planes(EYE),
    "a batch of one": EYE[None],
}


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays_give_the_same_photograph(name):
    before = ARRAYS[name].copy()
    photo = read_photo(ARRAYS[name])
    np.testing.assert_array_equal(photo.rgb, EYE, strict=True)
    np.testing.assert_array_equal(ARRAYS[name], before)
    assert photo.sha256 == read_photo(EYE).sha256 != read_photo(EYE[::-1]).sha256


GREEN = EYE[..., 1]
GREYS = {
    "one channel": GREEN,
    "16-bit": GREEN.astype(np.uint16) * 257,
    "three channels": np.dstack([GREEN] * 3),
    "green alone": EYE * np.uint8([0, 1, 0]),
    "red taken out": EYE * np.uint8([0, 1, 1]),
    "with alpha": np.dstack([GREEN, np.full_like(GREEN, 255)]),
}


@pytest.mark.parametrize("name", GREYS)
def test_red_free_is_the_same_grey_in_any_encoding(name, tmp_path):
    (path := tmp_path / "a.png").write_bytes(imagecodecs.png_encode(GREYS[name].copy()))
    photo = read_photo(path)
    assert not photo.colour
    np.testing.assert_array_equal(photo.rgb, np.dstack([GREEN] * 3))


def test_a_coloured_label_does_not_make_a_grey_photograph_colour(tmp_path):
    labelled = np.dstack([GREEN] * 3)
    labelled[:6, :30] = (255, 255, 0)
    Image.fromarray(labelled).save(tmp_path / "a.jpg")
    assert not read_photo(tmp_path / "a.jpg").colour


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT")


def half(content):
    return content[: len(content) // 2]


JPEG = encoded(PICTURE, "JPEG", quality=95)
UNREADABLE = {
    "text file": raw(b"file,eye\nleft.png,left\n"),
    "empty": raw(b""),
    "PDF": raw(b"%PDF-1.7\n\0"),
    "known format": raw(bytes(range(256))),
    "missing": lambda path: None,
    "folder": lambda path: path.mkdir(),
    "JPEG file is truncated": raw(half(JPEG)),
    "JPEG file is truncated or": raw(half(JPEG).ljust(len(JPEG), b"\0")),
    "JPEG file is truncated or damaged": raw(JPEG[:20]),
    "PNG file is truncated": raw(half(encoded(PICTURE, "PNG"))),
    "TIFF file is truncated": raw(half(encoded(PICTURE, "TIFF"))),
    "is truncated": raw(half(encoded(PICTURE, "JPEG2000"))),
    "truncated": raw(half(encoded(PICTURE, "PPM"))),
    "15000 × 14000 pixels, past the limit of 200 megapixels": raw(png_header(15000, 14000)),
    "200 megapixels": raw(png_header(90000, 90000)),
    "stack of 2": tiff(np.stack([EYE, EYE])),
    "stack of 3": tiff(planes(EYE), photometric="minisblack"),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_names_its_cause(cause, tmp_path):
    UNREADABLE[cause](tmp_path / "eye.jpg")
    with pytest.raises(UnreadablePhoto, match=cause):
        read_photo(tmp_path / "eye.jpg")


def test_a_picture_just_within_the_limit_is_not_refused_for_its_size(tmp_path):
    (tmp_path / "a.png").write_bytes(png_header(14000, 14000))
    with pytest.raises(UnreadablePhoto, match="truncated"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize(
    "array",
    [np.zeros(5), np.zeros((0, 0, 3)), np.zeros((9, 9, 9)), EYE - 128.0, EYE * 1e6, None],
)
def test_an_array_that_is_no_photograph_is_refused(array):
    with pytest.raises(UnreadablePhoto):
        read_photo(array)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_an_ultra_wide_camera_is_told_from_the_header(name, tmp_path):
    exif = Image.Exif()
    exif[271] = "OPTOS"
    PICTURE.save(tmp_path / name, exif=exif)
    assert "ultra-wide-field" in read_photo(tmp_path / name).unsupported


@settings(max_examples=60, derandomize=True, deadline=None)
@given(kind=st.sampled_from(["JPEG", "PNG", "TIFF", "BMP", "PPM"]), share=st.floats(0, 0.97))
def test_a_file_cut_anywhere_is_refused(kind, share, tmp_path_factory):
    content = encoded(PICTURE, kind)
    (path := tmp_path_factory.getbasetemp() / "cut").write_bytes(
        content[: int(share * len(content))]
    )
    with pytest.raises(UnreadablePhoto):
        read_photo(path)
