"""Whether a disc can be judged at all. A disc that cannot is never called normal."""

import numpy as np

from napari_retina.papilledema.features import Marks
from napari_retina.papilledema.region import RADII

LEAST_IN_VIEW = 0.8
MOST_WASHED_OUT = 0.7
LEAST_CONTRAST = 0.013
"""Of the large vessels' Gabor response."""
LEAST_DETAIL = 0.45
"""The fine wavelets' response over the coarse ones'."""


def why_illegible(marks: Marks) -> str | None:
    """Return a sentence if the disc is out of view, washed out or blurred.

    Focus is read from the vessels of the whole region, since swelling blurs the disc itself.
    """
    disc, seen = RADII < 0.5, marks.region.seen
    if seen[disc].mean() < LEAST_IN_VIEW:
        return "The optic disc is partly out of view, so its margin cannot be judged."
    if (marks.region.rgb[disc][:, :2].min(axis=1) > 247).mean() > MOST_WASHED_OUT:
        return "The optic disc is washed out by the flash, so its margin cannot be judged."
    fine, coarse = np.percentile(marks.response[:, seen], 97, axis=1)
    if coarse < LEAST_CONTRAST or fine < LEAST_DETAIL * coarse:
        return "The optic disc is too blurred or faint to tell swelling from poor focus."
    return None
