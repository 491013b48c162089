"""Every measurement, declared once. Tables, tooltips and the docs derive from this."""

from dataclasses import dataclass, replace

from napari_retina.measures.zones import HALVES, REGIONS, RINGS

PX, UM, PER_D = "pixels of the photograph", "µm", "per disc diameter"
KNUDTSON, HUBBARD, GRISAN = "Knudtson 2003", "Hubbard 1999", "Grisan 2008"
OURS = "napari-retina"
KINDS = {"": "all vessels", "artery": "arteries", "vein": "veins"}


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    meaning: str
    source: str = OURS
    type: type = float
    group: str = ""
    """One of "photograph", "disc", "calibre", "tortuosity", "geometry" and "swelling"."""


def key(stem: str, *qualifiers: str) -> str:
    """Name a measurement: `key("calibre_px", "vein", "zone_b")` is "calibre_vein_zone_b_px"."""
    base, _, unit = stem.rpartition("_")
    parts = (base, *qualifiers, unit) if unit in ("px", "um") else (stem, *qualifiers)
    return "_".join(filter(None, parts))


def _length(stem: str, meaning: str, source: str = OURS) -> list[Measure]:
    return [Measure(f"{stem}_px", PX, meaning, source), Measure(f"{stem}_um", UM, meaning, source)]


def _grouped(**groups: list[Measure]) -> list[Measure]:
    return [replace(m, group=group) for group, measures in groups.items() for m in measures]


def _equivalents(place: str, where: str) -> list[Measure]:
    return [
        Measure(
            key("avr", place), "ratio", f"Artery/vein ratio, CRAE over CRVE, {where}", KNUDTSON
        ),
        *_length(key("crae", place), f"Central retinal artery equivalent {where}", KNUDTSON),
        *_length(key("crve", place), f"Central retinal vein equivalent {where}", KNUDTSON),
        Measure(
            key("avr_vessels", place),
            "count",
            f"Arteries, and as many veins, that went into CRAE and CRVE {where}",
            KNUDTSON,
            int,
        ),
    ]


SINGLE = _grouped(
    calibre=[
        *_equivalents("", "in zone B"),
        Measure("avr_low", "ratio", "Lower end of the AVR's 90% interval"),
        Measure("avr_high", "ratio", "Upper end of the AVR's 90% interval"),
        *_equivalents("zone_c", "in zone C"),
        *(m for half in HALVES for m in _equivalents(half, f"in zone B's {half} half")),
        Measure("crae_hubbard_um", UM, "CRAE by Parr-Hubbard, from the same arteries", HUBBARD),
        Measure("crve_hubbard_um", UM, "CRVE by Parr-Hubbard, from the same veins", HUBBARD),
    ],
    swelling=[
        Measure("swelling", "", "Whether disc swelling is seen", "Fatima 2017, extended", bool),
        Measure("swelling_probability", "probability", "That the disc is swollen; not severity"),
        Measure("pseudopapilledema_probability", "probability", "That the disc only looks swollen"),
        Measure(
            "disc_needs_review", "", "Whether the two ways of finding the disc disagree", type=bool
        ),
    ],
    photograph=[
        Measure("gradable", "", "Whether vessels can be measured", type=bool),
        Measure("gradable_score", "0 to 1", "How visible the vessels are; gradable from 0.5"),
        Measure("framing", "", '"whole" field, or a close-up of the "disc"', type=str),
        Measure(
            "centring", "", 'Whether the "disc" or the "macula" is nearer the middle', type=str
        ),
        Measure("eye", "", 'Which eye: "left" or "right"', type=str),
        Measure("pixel_size_um", "µm a pixel", "The scale behind every µm value"),
        Measure("scale_source", "", "Where the pixel size came from", type=str),
    ],
    disc=[
        Measure("disc_x", PX, "Column of the disc's centre"),
        Measure("disc_y", PX, "Row of the disc's centre"),
        *_length("disc_diameter", "Diameter of the circle with the disc's area"),
        *_length("cup_diameter", "Diameter of the circle with the cup's area"),
        Measure("cup_disc_ratio", "ratio", "The cup's height over the disc's"),
        Measure("fovea_x", PX, "Column of the fovea"),
        Measure("fovea_y", PX, "Row of the fovea"),
        *_length("disc_fovea", "Distance from the disc's centre to the fovea"),
        Measure("disc_fovea_diameters", "disc diameters", "The same distance, free of scale"),
        Measure(
            "zone_diameter_px", PX, "The disc diameter behind the rings and per-diameter values"
        ),
        Measure(
            "zone_source",
            "",
            'Where it came from: "disc", "given", or for a swollen disc "fovea" or "field"',
            type=str,
        ),
        *(
            Measure(f"coverage_{ring}", "share", f"How much of {REGIONS[ring]} is in view")
            for ring in RINGS
        ),
    ],
    geometry=[
        Measure(
            key("arcade_angle", kind),
            "degrees",
            f"Angle at the disc between the temporal arcades of {words}",
        )
        for kind, words in KINDS.items()
    ],
)

REGIONAL = _grouped(
    tortuosity=[
        Measure("tortuosity", PER_D, "Tortuosity density", GRISAN),
        Measure("tortuosity_eq1", PER_D, "Tortuosity by equation 1", "Khanal and Estrada 2023"),
        Measure("arc_chord", "ratio", "Length over the distance between the ends", "Hart 1999"),
        Measure("curvature", f"radians {PER_D}", "Mean absolute curvature", "Hart 1999"),
    ],
    calibre=_length("calibre", "Mean width"),
    geometry=[
        Measure("density", "share of the area", "Area covered"),
        Measure("fractal_dimension", "dimension", "Box-counting dimension of the centrelines"),
        Measure("branches", "count", "Forks", type=int),
        Measure("crossings", "count", "Crossings", type=int),
        Measure("bifurcation_angle", "degrees", "Median angle between the branches at forks"),
    ],
)
"""Each exists for every one of `KINDS` in every one of `REGIONS`."""

CATALOGUE: dict[str, Measure] = {measure.name: measure for measure in SINGLE} | {
    key(m.name, kind, region): replace(
        m, name=key(m.name, kind, region), meaning=f"{m.meaning}: {words} in {where}"
    )
    for m in REGIONAL
    for region, where in REGIONS.items()
    for kind, words in KINDS.items()
}
HEADLINES = ("avr", "crae_px", "crve_px", "tortuosity", "swelling", "swelling_probability")
"""The few that most people want."""
