"""A picture of what was found, for checking a result without opening napari."""

import io
import textwrap
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from napari_retina.graph.model import ARTERY, UNCERTAIN, VEIN
from napari_retina.measures.zones import RINGS
from napari_retina.photo.frame import FRAME_SIZE

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

COLOURS = {ARTERY: (255, 20, 50), VEIN: (30, 120, 255), UNCERTAIN: (215, 215, 215)}
DISC, WHITE = (70, 255, 130), (255, 255, 255)
DIMMED = 0.72
"""The photograph is this bright under the drawing, so that red shows on red."""

_SHIFT = 4
"""OpenCV takes fractions of a pixel as this many bits."""
_LINE, _MARGIN = 26, 12


def overlay_jpeg(result: "Analysis") -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(draw_overlay(result)).save(buffer, "JPEG", quality=82, subsampling=0)
    return buffer.getvalue()


def draw_overlay(result: "Analysis") -> np.ndarray:
    """Return the working frame with vessels, disc, fovea and rings on it, above a caption.

    Vessels are drawn at their measured widths, and a white circle marks each that is in the AVR.
    """
    # Cameras print the patient's name in the corners, outside the field.
    picture = result.rgb * result.frame.field[..., None]
    if result.vessels.active and (result.status == "ok" or not result.maps.refusal):
        picture = cv2.convertScaleAbs(picture, alpha=DIMMED)
        for segment in sorted(result.vessels.active, key=lambda segment: segment.width):
            # An antialiased line comes out about a pixel wider than it is asked to be.
            thickness = max(1, round(segment.width) - 1)
            line, colour = [_fixed(segment.points)], COLOURS[segment.kind]
            cv2.polylines(picture, line, False, colour, thickness, cv2.LINE_AA, _SHIFT)
    disc = (result.disc_map > 127).astype(np.uint8)
    outlines, _ = cv2.findContours(disc, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, outlines, -1, DISC, 2, cv2.LINE_AA)
    if zones := result.zones:
        for radius in {radius for ring in RINGS.values() for radius in ring}:
            _circle(picture, zones.disc.centre, radius * zones.disc.diameter, 1)
    for vessel in result.avr_vessels:
        _circle(picture, vessel.place, vessel.width / 2 + 5, 2)
    if result.fovea is not None and not result.maps.close_up:
        x, y = (round(value) for value in result.fovea[::-1])
        cv2.drawMarker(picture, (x, y), DISC, cv2.MARKER_CROSS, 22, 2)
    return _captioned(picture, caption(result))


def caption(result: "Analysis") -> list[str]:
    said, parts = result.measurements, []
    if said["avr"] is not None:
        unit = "px" if said["crae_um"] is None else "um"
        parts.append(f"AVR {said['avr']:.2f}")
        parts += [
            f"{name.upper()} {said[f'{name}_{unit}']:.1f} {unit}" for name in ("crae", "crve")
        ]
    if said["tortuosity"] is not None:
        parts.append(f"Tortuosity {said['tortuosity']:.3g}")
    if said["swelling"] is not None:
        parts.append("Disc swelling seen" if said["swelling"] else "No disc swelling seen")
    reason = f"Ungradable. {result.reason}" if result.status != "ok" else result.reason
    return [line for line in ("   |   ".join(parts), *textwrap.wrap(reason, 100)) if line]


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(np.asarray(points)[..., ::-1] * 2**_SHIFT).astype(np.int32)


def _circle(picture: np.ndarray, centre: np.ndarray, radius: float, thickness: int) -> None:
    size = round(radius * 2**_SHIFT)
    cv2.circle(picture, _fixed(centre).tolist(), size, WHITE, thickness, cv2.LINE_AA, _SHIFT)


def _captioned(picture: np.ndarray, lines: list[str]) -> np.ndarray:
    height, width = picture.shape[:2]
    page = Image.new("RGB", (FRAME_SIZE, height + 2 * _MARGIN + _LINE * len(lines)))
    page.paste(Image.fromarray(picture), ((FRAME_SIZE - width) // 2, 0))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(19)
    for number, line in enumerate(lines):
        pen.text((_MARGIN, height + _MARGIN + _LINE * number), line, WHITE, font)
    return np.asarray(page)
