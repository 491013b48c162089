"""Decide what can be measured in a result, and why the rest cannot."""

from typing import TYPE_CHECKING

import numpy as np

from napari_retina.measures.catalogue import CATALOGUE
from napari_retina.measures.sheet import NO_SCALE, Sheet
from napari_retina.measures.vascular import measure_vessels
from napari_retina.measures.zones import RINGS
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import FRAME_SIZE
from napari_retina.quality.grading import disc_too_large, ring_out_of_view

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

NO_DISC = "No optic disc is in view."
NO_FOVEA = "The fovea is not in view."
CLOSE_UP = "A close-up of the disc gets the swelling finding alone."
NO_COLOUR = "Arteries cannot be told from veins in a photograph without colour."
FOVEA_DIAMETERS = 2.55
"""From the disc to the fovea in a typical eye."""
FIELD_DIAMETERS = 7.2
"""Across a typical 45° field."""
SWELLING = [name for name, measure in CATALOGUE.items() if measure.group == "swelling"]
_BY_KIND = [
    name for name in CATALOGUE if {"avr", "crae", "crve", "artery", "vein"} & set(name.split("_"))
]


def zone_disc(result: "Analysis") -> tuple[Disc, str] | None:
    """Return the disc that the rings are drawn from, and its source.

    A swollen disc looks larger than it is, so its diameter comes from what does not swell.
    """
    disc = result.disc
    if disc is None or result.maps.close_up:
        return None
    if result.overrides.disc is not None:
        return disc, "given"
    if not result.swollen:
        return disc, "disc"
    if result.fovea is not None:
        return Disc(
            disc.centre, float(np.hypot(*(result.fovea - disc.centre))) / FOVEA_DIAMETERS
        ), "fovea"
    return Disc(disc.centre, FRAME_SIZE / FIELD_DIAMETERS), "field"


def obstacle(result: "Analysis") -> str | None:
    """Return why a result gets no vascular numbers, or None if it gets them."""
    maps, said = result.maps, result.overrides.gradable
    if said is False:
        return "A person marked the photograph as ungradable."
    if maps.refusal and not said and maps.given_labels is None:
        return maps.refusal
    if maps.close_up:
        return CLOSE_UP
    if maps.grade and maps.grade.reason and not said:
        return maps.grade.reason
    if result.zones is None:
        return NO_DISC
    if said or maps.given_labels is not None:
        return None
    if result.overrides.disc is None:
        widths = [vessel.width for vessel in result.ring]
        if doubt := disc_too_large(result.zones.disc.diameter, widths):
            return doubt
    return ring_out_of_view(result.zones.coverage("zone_b"))


def measure(result: "Analysis") -> Sheet:
    maps, settings = result.maps, result.settings
    sheet = Sheet(result.frame.scale, settings.pixel_size_um)
    sheet.put("pixel_size_um", settings.pixel_size_um, NO_SCALE)
    sheet.put("scale_source", settings.scale_source, NO_SCALE)
    stop = obstacle(result)
    sheet.put("gradable", None if stop == CLOSE_UP else stop is None, CLOSE_UP)
    sheet.put(
        "eye",
        result.eye,
        maps.refusal
        or (
            CLOSE_UP
            if maps.close_up
            else "Neither the fovea nor the vessels show which eye this is."
        ),
    )
    _swelling(sheet, result)
    if not (maps.refusal and stop == maps.refusal):
        sheet.put("framing", "disc" if maps.close_up else "whole")
        ungraded = "The vessels came from the user's masks, so they were not graded."
        sheet.put(
            "gradable_score",
            maps.grade and maps.grade.score,
            CLOSE_UP if maps.close_up else maps.refusal or ungraded,
        )
        if not maps.close_up:
            _landmarks(sheet, result)
    if stop is None:
        assert result.zones is not None
        if not result.source.colour and not any(
            s.kind != "uncertain" for s in result.vessels.active
        ):
            sheet.withhold(NO_COLOUR, _BY_KIND)
        measure_vessels(sheet, result.vessels, result.zones, result.ring)
    else:
        sheet.withhold(stop)
    return sheet


def _swelling(sheet: Sheet, result: "Analysis") -> None:
    finding = result.finding
    reason = (finding and finding.reason) or result.maps.refusal or NO_DISC
    sheet.put("swelling", result.swollen, reason)
    if finding is not None:
        sheet.put("swelling_probability", finding.probability, reason)
        sheet.put("pseudopapilledema_probability", finding.pseudo_probability, reason)
        sheet.put("disc_needs_review", finding.needs_review, reason)
    sheet.withhold(reason, SWELLING)


def _landmarks(sheet: Sheet, result: "Analysis") -> None:
    disc, fovea, frame = result.disc, result.fovea, result.frame
    for name, point, reason in (
        ("disc", disc.centre if disc else None, NO_DISC),
        ("fovea", fovea, NO_FOVEA),
    ):
        row, column = (None, None) if point is None else frame.to_photo(point)
        sheet.put(f"{name}_x", column, reason)
        sheet.put(f"{name}_y", row, reason)
    middle = (np.array(frame.shape) - 1) / 2
    if disc is None or (zone := zone_disc(result)) is None or result.zones is None:
        sheet.put("centring", None if fovea is None else "macula", NO_DISC)
        sheet.withhold(NO_DISC, (name for name, m in CATALOGUE.items() if m.group == "disc"))
        return
    to_fovea = FRAME_SIZE / 5 if fovea is None else np.hypot(*(fovea - middle))
    on_disc = np.hypot(*(disc.centre - middle)) < min(
        0.7 * to_fovea if fovea is not None else to_fovea, FRAME_SIZE / 5
    )
    sheet.put("centring", "disc" if on_disc else "macula")
    sheet.put_length("disc_diameter_px", disc.diameter)
    sheet.put("zone_diameter_px", zone[0].diameter / frame.scale)
    sheet.put("zone_source", zone[1])
    for ring in RINGS:
        sheet.put(f"coverage_{ring}", result.zones.coverage(ring))
    distance = None if fovea is None else float(np.hypot(*(fovea - disc.centre)))
    sheet.put_length("disc_fovea_px", distance, NO_FOVEA)
    swollen = "A swollen disc has no true diameter to measure this by."
    if result.swollen and zone[1] != "given":
        sheet.withhold(
            swollen,
            ("disc_fovea_diameters", "cup_diameter_px", "cup_diameter_um", "cup_disc_ratio"),
        )
    sheet.put("disc_fovea_diameters", distance and distance / disc.diameter, NO_FOVEA)
    _cup(sheet, result)


def _cup(sheet: Sheet, result: "Analysis") -> None:
    disc = result.disc_map > 127
    cup = result.maps.landmarks.cup * disc
    grade = result.maps.grade
    unclear = grade.reason if grade and not result.overrides.gradable else None
    found = None if unclear else Disc.of(cup)
    reason = (
        "The photograph is too poor to show the cup."
        if unclear
        else "No cup was found in the disc."
    )
    sheet.put_length("cup_diameter_px", found.diameter if found else None, reason)
    sheet.put(
        "cup_disc_ratio", found and (cup > 127).any(axis=1).sum() / disc.any(axis=1).sum(), reason
    )
