"""Fill in every measurement that comes from the vessel graph."""

from collections.abc import Sequence

import numpy as np

from napari_retina.graph.labels import crossing_pairs
from napari_retina.graph.model import ARTERY, VEIN, VesselGraph
from napari_retina.measures import avr, geometry
from napari_retina.measures.catalogue import KINDS, REGIONAL, key
from napari_retina.measures.centrelines import Centrelines
from napari_retina.measures.equivalents import parr_hubbard
from napari_retina.measures.ring import Ring, RingVessel
from napari_retina.measures.sheet import NO_SCALE, Sheet
from napari_retina.measures.zones import HALVES, REGIONS, Zones

EQUIVALENTS = {"crae": ARTERY, "crve": VEIN}
FEWEST_FOR_FRACTAL = 200


def measure_vessels(
    sheet: Sheet, graph: VesselGraph, zones: Zones, zone_b: Sequence[RingVessel]
) -> None:
    _calibres(sheet, graph, zones, zone_b)
    if graph.active:
        _regions(sheet, graph, zones)
    sheet.withhold("No vessels were found.")


def _calibres(sheet: Sheet, graph: VesselGraph, zones: Zones, zone_b: Sequence[RingVessel]) -> None:
    calibre = _equivalents(sheet, "", zone_b, "the ring from 1 to 1.5 disc diameters")
    if calibre is None:
        sheet.withhold(
            sheet.reasons["avr"], ("avr_low", "avr_high", "crae_hubbard_um", "crve_hubbard_um")
        )
    else:
        for name, bound in zip(
            ("avr_low", "avr_high"), avr.interval(zone_b, calibre.ratio), strict=True
        ):
            sheet.put(name, bound)
        for name, kind in EQUIVALENTS.items():
            widths = sheet.micrometres(calibre.widths(kind))
            sheet.put(
                f"{name}_hubbard_um",
                None if widths is None else parr_hubbard(widths, kind),
                NO_SCALE,
            )
    _equivalents(sheet, "zone_c", Ring(graph, zones, "zone_c").vessels(), REGIONS["zone_c"])
    for half, sign in zip(HALVES, (1, -1), strict=True):
        vessels = [vessel for vessel in zone_b if sign * zones.height(vessel.place) > 0]
        _equivalents(sheet, half, vessels, f"zone B's {half} half", fewest=2, most=3)


def _equivalents(
    sheet: Sheet,
    place: str,
    vessels: Sequence[RingVessel],
    where: str,
    fewest: int = avr.FEWEST,
    most: int = avr.MOST,
) -> avr.Calibre | None:
    calibre = avr.Calibre.of(vessels, most)
    found = calibre if calibre.count >= fewest else None
    arteries, veins = (sum(v.segment.kind == kind for v in vessels) for kind in (ARTERY, VEIN))
    reason = (
        f"Fewer than {'three' if fewest == 3 else 'two'} arteries or veins run through {where} "
        f"(arteries: {arteries}, veins: {veins})."
    )
    sheet.put(key("avr", place), found and found.ratio, reason)
    sheet.put(key("avr_vessels", place), found and found.count, reason)
    for name, kind in EQUIVALENTS.items():
        sheet.put_length(
            key(f"{name}_px", place), found.equivalent(kind) if found else None, reason
        )
    return found


def _regions(sheet: Sheet, graph: VesselGraph, zones: Zones) -> None:
    lines, forks, crossings = Centrelines.of(graph), geometry.forks(graph), crossing_pairs(graph)
    points, diameter = lines.curve.points, zones.disc.diameter
    angles = np.array([fork.angle for fork in forks])
    points_in, forks_in, crossings_in = (
        zones.contains(np.reshape(places, (-1, 2)))
        for places in (points, [fork.place for fork in forks], [place for place, *_ in crossings])
    )
    for kind, words in KINDS.items():
        own = lines.kinds == kind if kind else np.ones(len(points), bool)
        own_forks = np.array([kind in ("", fork.kind) for fork in forks], bool)
        own_crossings = np.array([kind in ("", a.kind, b.kind) for _, a, b in crossings], bool)
        arcades = geometry.arcade_angle(points.compress(own, axis=0), lines.widths[own], zones)
        sheet.put(
            key("arcade_angle", kind), arcades, "The two temporal arcades were not both found."
        )
        for region, where in REGIONS.items():
            name = {measure.name: key(measure.name, kind, region) for measure in REGIONAL}
            chosen = np.flatnonzero(own & points_in[region])
            if not len(chosen) or not zones.areas[region]:
                sheet.withhold(
                    f"No {words.removeprefix('all ')} were found in {where}.", name.values()
                )
                continue
            area = lines.widths[chosen] @ lines.lengths[chosen]
            sheet.put_length(name["calibre_px"], area / lines.lengths[chosen].sum())
            sheet.put(name["density"], area / zones.areas[region])
            sheet.put(name["crossings"], (own_crossings & crossings_in[region]).sum())
            here = angles[own_forks & forks_in[region]]
            sheet.put(name["branches"], len(here))
            sheet.put(
                name["bifurcation_angle"],
                np.median(here) if len(here) else None,
                f"There is no fork in {where}.",
            )
            if len(chosen) >= FEWEST_FOR_FRACTAL:
                sheet.put(
                    name["fractal_dimension"],
                    geometry.fractal_dimension(points.take(chosen, axis=0)),
                )
            if bends := lines.tortuosity(chosen):
                sheet.put(name["tortuosity"], bends["grisan"] * diameter)
                sheet.put(name["tortuosity_eq1"], bends["equation_1"] * diameter)
                sheet.put(name["arc_chord"], bends["arc_chord"])
                sheet.put(name["curvature"], bends["curvature"] * diameter)
            sheet.withhold(f"Too little length of vessel lies in {where}.", name.values())
