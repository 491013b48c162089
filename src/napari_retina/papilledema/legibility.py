"""Whether a disc can be judged at all. A disc that cannot is never called normal."""

import cv2
import numpy as np

from napari_retina.papilledema.features import Marks
from napari_retina.papilledema.region import RADII, Region

LEAST_IN_VIEW = 0.8
MOST_WASHED_OUT = 0.7
LEAST_CONTRAST = 0.010
"""Of the large vessels' Gabor response."""
LEAST_DETAIL = 0.3
"""A blur with a sigma of 3% of the diameter brings a sharp photograph to about this `detail`."""


def why_illegible(marks: Marks) -> str | None:
    """Return a sentence if the disc is out of view, washed out or blurred.

    Focus is read from the vessels of the whole region, since swelling blurs the disc itself.
    """
    disc, seen = RADII < 0.5, marks.region.seen
    if seen[disc].mean() < LEAST_IN_VIEW:
        return "The optic disc is partly out of view, so its margin cannot be judged."
    if (marks.region.rgb[disc][:, :2].min(axis=1) > 247).mean() > MOST_WASHED_OUT:
        return "The optic disc is washed out by the flash, so its margin cannot be judged."
    contrast = np.percentile(marks.response[-1, seen], 97)
    if contrast < LEAST_CONTRAST or detail(marks.region) < LEAST_DETAIL:
        return "The optic disc is too blurred or faint to tell swelling from poor focus."
    return None


def detail(region: Region) -> float:
    """How strong the dark lines are at a fine scale, over a coarse one."""
    green = np.log(region.rgb[..., 1].astype(np.float32) + 8)
    fine, coarse = (
        sigma**2
        * np.percentile(cv2.Laplacian(cv2.GaussianBlur(green, (0, 0), sigma), -1)[region.seen], 97)
        for sigma in (1.2, 3.0)
    )
    return float(fine / max(coarse, 1e-6))
