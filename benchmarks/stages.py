"""What the multi-threshold graph and label propagation each add, on labelled photographs."""

import networkx as nx
import numpy as np
import pandas as pd
from labelled import scored_rows
from PIL import Image
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

import napari_retina as nr
from napari_retina.evaluation.masks import artery_vein_scores
from napari_retina.graph.build import build, trace
from napari_retina.graph.model import VesselGraph

REACH = 3.0
"""Pixels of the working frame: 0.3% of the field."""


def covered(result: nr.Analysis, graph: VesselGraph, expert: np.ndarray) -> dict[str, float]:
    """The share of expert centreline near the graph, and near its part that reaches the disc."""
    links = nx.Graph((segment.start, segment.end) for segment in graph.segments)
    links.add_edges_from(
        ("disc", s.start) for s in graph.segments if result.disc.radii(s.points).min() < 0.6
    )
    rooted = nx.node_connected_component(links, "disc")
    shares = {}
    for name, segments in (
        ("covered", graph.segments),
        ("connected", [s for s in graph.segments if s.start in rooted]),
    ):
        distance, _ = KDTree(np.concatenate([s.points for s in segments])).query(expert)
        shares[name] = (distance <= REACH).mean()
    return shares


def compare(result: nr.Analysis, truth: np.ndarray) -> dict[str, float]:
    frame, likelihood, logit = result.frame, result.maps.likelihood, result.maps.artery_logit
    expert = frame.to_frame(np.argwhere(skeletonize(truth > 0)))
    row = {}
    for name, graph in (
        ("one threshold", trace(likelihood, logit, (100,))),
        ("seven thresholds", result.vessels),
    ):
        row |= {f"{name}: {what}": share for what, share in covered(result, graph, expert).items()}
    pixels = frame.put(np.where(logit > 0, 255, 0).astype(np.uint8)) > 127
    segments = result.changed(vessels=build(likelihood, logit, result.disc, doubt=False))
    for name, labels in (
        ("network alone", np.where(pixels, 1, 2) * result.vessel_mask),
        ("averaged along segments", segments.artery_vein),
        ("propagated", result.artery_vein),
    ):
        scores = artery_vein_scores(truth, labels, max(2.0, REACH / frame.scale))
        row[f"{name}: balanced accuracy"] = scores["av_balanced_accuracy"]
        row[f"{name}: coverage"] = scores["av_coverage"]
    return row


if __name__ == "__main__":
    data, rows = scored_rows(__doc__)
    table = pd.DataFrame(
        [
            compare(nr.analyze(data / row.image), np.asarray(Image.open(data / row.artery_vein)))
            for row in rows.itertuples()
        ],
        rows.set,
    )
    print(table.groupby("set").mean().T.round(3).to_string())
