"""Score found arteries and veins against labelled ones."""

import numpy as np
from scipy import spatial
from skimage.morphology import skeletonize

from napari_retina.graph.model import LABELS

ARTERY, VEIN, CROSSING = LABELS["artery"], LABELS["vein"], LABELS["crossing"]


def artery_vein_scores(truth: np.ndarray, found: np.ndarray, reach: float) -> dict[str, float]:
    """Compare label images along the labelled vessels' centrelines, crossings left out.

    A centreline pixel takes the kind of the nearest found artery or vein within `reach` pixels.
    `av_coverage` is the share that gets one. Of those, `av_sensitivity` is the share of artery
    pixels called artery and `av_specificity` that of vein pixels called vein. A score that has no
    pixels to count is left out.
    """
    named = np.argwhere((found == ARTERY) | (found == VEIN))
    tree, kinds = spatial.KDTree(named), found[tuple(named.T)]
    scores, covered, total = {}, 0, 0
    for kind, name in ((ARTERY, "av_sensitivity"), (VEIN, "av_specificity")):
        line = np.argwhere(skeletonize(np.isin(truth, (kind, CROSSING))) & (truth == kind))
        distance, nearest = tree.query(line)
        called = kinds[nearest[distance <= reach]]
        covered, total = covered + len(called), total + len(line)
        if len(called):
            scores[name] = float(np.mean(called == kind))
    if len(scores) == 2:
        scores["av_balanced_accuracy"] = sum(scores.values()) / 2
    return scores | ({"av_coverage": covered / total} if total else {})
