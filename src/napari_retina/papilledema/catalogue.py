"""The 26 features of Fatima et al. (2017), each declared once."""

from typing import NamedTuple

GROUPS = ("colour", "texture", "vessels", "margin")


class Feature(NamedTuple):
    key: str
    group: str
    name: str
    meaning: str
    ours: bool = False
    """The paper's text does not define this place, so it is filled from the same family."""


_TABLE: dict[str, list[tuple[str, str, bool]]] = {
    "colour": [
        ("Brightest boundary point", "Largest grey value, 0 to 255, of the eight points", False),
        ("Darkest boundary point", "Smallest grey value of the eight points", False),
        ("Mean boundary point", "Mean grey value of the eight points", False),
    ],
    "texture": [
        ("Contrast", "Mean squared difference between neighbouring grey levels", False),
        ("Correlation", "Correlation of neighbouring grey levels", True),
        ("Energy", "Sum of the squared co-occurrence shares", True),
        ("Homogeneity", "How near neighbouring grey levels are, 0 to 1", False),
        ("Entropy", "Entropy of the co-occurrence matrix, in bits", True),
        ("Dissimilarity", "Mean absolute difference between neighbouring grey levels", True),
        ("Cluster prominence", "Fourth standardised moment of neighbours' summed levels", True),
        ("Cluster shade", "Third standardised moment of neighbours' summed levels", False),
        ("Profile steepness", "Steepest rise and fall across the disc, over its height", False),
    ],
    "vessels": [
        ("Largest vessel piece", "Area of the largest piece, in % of the disc's", False),
        ("Vessel cover on the disc", "Share of the ellipse that vessels cover, in %", True),
        ("Mean vessel piece", "Mean area of the pieces, in % of the disc's", False),
        ("Spread of vessel pieces", "Standard deviation of the pieces' areas", False),
        ("Vessel strength on the disc", "Gabor response on the disc over that around it", True),
        ("Vessel discontinuity", "Number of pieces that the vessels break into", False),
    ],
    "margin": [
        ("Nasal margin", "Mean gradient in the nasal 90°, in grey ranges a diameter", True),
        ("Temporal margin", "Mean gradient in the temporal 90°", True),
        ("Softest nasal third", "Smallest gradient of the three nasal 30° sectors", True),
        ("Softest temporal third", "Smallest gradient of the three temporal sectors", True),
        ("Sharpest nasal third", "Largest gradient of the three nasal sectors", True),
        ("Sharpest temporal third", "Largest gradient of the three temporal sectors", True),
        ("Largest nasal/temporal", "Largest ratio of a nasal sector to its temporal twin", False),
        ("Nasal/temporal", "Ratio of the two 90° poles", True),
    ],
}  # fmt: skip

FEATURES = tuple(
    Feature(f"F{number}", group, *entry)
    for number, (group, entry) in enumerate(
        ((group, entry) for group in GROUPS for entry in _TABLE[group]), start=1
    )
)
