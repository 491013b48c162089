"""Bring an array of any depth and layout to 8-bit RGB, and tell whether it has colour."""

import numpy as np

MAX_PIXELS = 200_000_000
DEPTHS = (8, 10, 12, 14, 16)
"""Bit depths that cameras write, often into 16-bit samples without saying so."""
OVERSHOOT = 1.25
"""How far past its range a resampled or filtered float array may go."""


class UnreadablePhoto(ValueError):
    """A file or array that gives no photograph. The message is a sentence that names the cause."""


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise UnreadablePhoto(
            f"The picture is {width} × {height} pixels, "
            f"past the limit of {MAX_PIXELS // 10**6} megapixels."
        )


def several_pictures(count: int) -> UnreadablePhoto:
    return UnreadablePhoto(
        f"This is a stack of {count} pictures, not one photograph: "
        "save them apart, or analyse the shown slice in napari."
    )


def as_rgb(array: np.ndarray, bits: int | None = None) -> np.ndarray:
    """Return (h, w, 3) uint8 from grey or colour samples, channels first or last, less any alpha.

    Without `bits`, the depth is the smallest of `DEPTHS` that holds the brightest sample.
    """
    if array.dtype.kind not in "biuf" or array.ndim < 2 or not array.size:
        raise UnreadablePhoto(f"An array of {array.dtype}, shape {array.shape}, is not a picture.")
    while array.ndim > 3 and array.shape[0] == 1:
        array = array[0]
    if array.ndim == 2:
        array = array[..., None]
    elif array.ndim == 3 and array.shape[2] > 4 and array.shape[0] in (1, 3, 4):
        array = np.moveaxis(array, 0, -1)
    if array.ndim > 3 or array.shape[2] > 4:
        raise several_pictures(int(np.prod(array.shape[: -3 if array.ndim > 3 else 1])))
    check_size(*array.shape[:2])
    samples = _eight_bits(array[..., : 3 if array.shape[2] >= 3 else 1], bits)
    return np.ascontiguousarray(samples if samples.shape[2] == 3 else samples.repeat(3, axis=2))


def _eight_bits(samples: np.ndarray, bits: int | None) -> np.ndarray:
    if samples.dtype == bool:
        return samples * np.uint8(255)
    if samples.dtype == np.uint8 and bits in (None, 8):
        return samples
    # A band at a time: float copies of a whole photograph would take gigabytes.
    bands = [slice(top, top + 256) for top in range(0, len(samples), 256)]
    ends = [(band.min(), band.max()) for band in (_finite(samples[rows]) for rows in bands)]
    low, high = float(np.min(ends)), float(np.max(ends))
    slack = OVERSHOOT if samples.dtype.kind == "f" else 1
    bits = bits or next((depth for depth in DEPTHS if high < slack * 2**depth), None)
    if bits is None or low < (1 - OVERSHOOT) * high:
        raise UnreadablePhoto(
            f"The samples run from {low:g} to {high:g}, "
            "where a photograph's run from 0 to 1, 255 or at most 65535."
        )
    if samples.dtype.kind == "f" and high < 2:
        gain, offset = 255.0, 0.5
    elif bits <= 8:
        gain, offset = 255 / (2**bits - 1), 0.5
    else:
        gain, offset = 2.0 ** (8 - bits), 0.0
    out = np.empty(samples.shape, np.uint8)
    for rows in bands:
        out[rows] = np.clip(_finite(samples[rows]) * gain + offset, 0, 255)
    return out


def _finite(band: np.ndarray) -> np.ndarray:
    return np.nan_to_num(band.astype(np.float32), copy=False, posinf=0, neginf=0)


def upright(rgb: np.ndarray, orientation: int) -> np.ndarray:
    """Undo an EXIF or TIFF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        rgb = rgb.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        rgb = rgb[:, ::-1]
    if orientation in (3, 4, 7, 8):
        rgb = rgb[::-1]
    return np.ascontiguousarray(rgb)


def only_channel(rgb: np.ndarray) -> int | None:
    """Return the channel that holds a grey or red-free picture, or None if it has colour.

    Cameras save these as three equal channels, as one lit channel, or with the red one dark.
    """
    step = max(1, max(rgb.shape[:2]) // 256)
    pixels = rgb[::step, ::step].reshape(-1, 3)
    pixels = pixels[pixels.max(axis=1) > 20]
    if not len(pixels):
        return None
    # The margins pass over JPEG noise and a burnt-in coloured label.
    tinted = np.ptp(pixels, axis=1) > 4
    if tinted.mean() < 0.05:
        return 1
    red, green, blue = np.percentile(pixels[tinted], 90, axis=0)
    if red < 0.35 * max(green, blue):
        return 1 if green > 0.35 * blue else 2
    return 0 if max(green, blue) <= 4 else None
