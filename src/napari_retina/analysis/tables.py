"""A result's graph as tables and as a networkx graph, in the photograph's pixels."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from napari_retina.measures.centrelines import vessel_curve
from napari_retina.measures.tortuosity import SHORTEST

if TYPE_CHECKING:
    import networkx as nx

    from napari_retina.analysis.result import Analysis

SEGMENT_COLUMNS = {
    "segment": int, "kind": str, "width_px": float, "length_px": float, "tortuosity": float,
    "in_avr": bool, "avr_width_px": float, "confidence": float, "vessel": int,
    "vessel_tortuosity": float, "parent": "Int64", "distance": float, "x": float, "y": float,
}  # fmt: skip


def nodes(result: "Analysis") -> pd.DataFrame:
    segments = result.vessels.active
    sizes = [len(segment.points) for segment in segments]
    points = result.frame.to_photo(
        np.concatenate([np.zeros((0, 2)), *(s.points for s in segments)])
    )
    return pd.DataFrame(
        {
            "x": points[:, 1],
            "y": points[:, 0],
            "width_px": np.concatenate([[], *(s.widths for s in segments)]) / result.frame.scale,
            "kind": np.repeat(np.array([s.kind for s in segments], object), sizes),
            "segment": np.repeat(np.array([s.id for s in segments], int), sizes),
        }
    )


def segments(result: "Analysis") -> pd.DataFrame:
    graph, scale, zones = result.vessels, result.frame.scale, result.zones
    counted = {vessel.segment.id: vessel.width / scale for vessel in result.avr_vessels}

    def tortuosity(run: tuple) -> float:
        if zones is None or sum(segment.length for segment in run) < SHORTEST:
            return np.nan
        return vessel_curve(run).tortuosity["grisan"] * zones.disc.diameter

    rows = []
    for vessel in graph.vessels:
        whole = tortuosity(vessel)
        for segment in vessel:
            middle, parent = segment.points[len(segment.points) // 2], graph.parent.get(segment.id)
            rows.append(
                (
                    segment.id,
                    segment.kind,
                    segment.width / scale,
                    segment.length / scale,
                    whole if len(vessel) == 1 else tortuosity((segment,)),
                    segment.id in counted,
                    counted.get(segment.id, np.nan),
                    segment.confidence,
                    vessel[0].id,
                    whole,
                    parent and parent.id,
                    zones.disc.radii(middle) if zones else np.nan,
                    *result.frame.to_photo(middle)[::-1],
                )
            )
    return pd.DataFrame(sorted(rows), columns=list(SEGMENT_COLUMNS)).astype(SEGMENT_COLUMNS)


def graph(result: "Analysis") -> "nx.MultiDiGraph":
    import networkx as nx

    network = nx.MultiDiGraph()
    for row in result.segments.to_dict("records"):
        segment = result.vessels.by_id[row["segment"]]
        points = result.frame.to_photo(segment.points)
        for junction, (y, x) in ((segment.start, points[0]), (segment.end, points[-1])):
            network.add_node(junction, x=float(x), y=float(y))
        known = {column: value for column, value in row.items() if pd.notna(value)}
        network.add_edge(segment.start, segment.end, segment.id, points=points, **known)
    return network
