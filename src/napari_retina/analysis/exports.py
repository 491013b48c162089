"""A result in formats that other programs read."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import pandas as pd
from PIL import Image

from napari_retina.atomic import replacing
from napari_retina.measures.catalogue import CATALOGUE

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

PALETTE = (0, 0, 0, 255, 0, 0, 0, 0, 255, 0, 255, 0, 255, 255, 255)
"""None, artery, vein, crossing and uncertain, in the colours of the RITE data set."""


def export(result: "Analysis", folder: str | Path, stem: str | None = None) -> list[Path]:
    """Write files whose names begin with `stem`, by default the photograph's, and return them."""
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    home = result.source.path or result.lost_photograph
    stem = stem or (home.name if home else result.source.sha256[:12])
    written = []

    def path(ending: str) -> Path:
        written.append(folder / f"{stem}-{ending}")
        return written[-1]

    write_mask(result.vessel_mask, path("vessels.png"))
    write_mask(result.artery_vein, path("artery_vein.png"))
    write_mask(result.disc_mask, path("disc.png"))
    with replacing(path("graph.graphml")) as file:
        nx.write_graphml(_plain_graph(result), file, named_key_ids=True)
    tables = {
        "measurements": comparison(result),
        "segments": result.segments,
        "nodes": result.nodes,
    }
    for name, table in tables.items():
        with replacing(path(f"{name}.csv")) as file:
            table.to_csv(file, index=False, encoding="utf-8-sig")
    with replacing(path("edits.json")) as file:
        file.write(json.dumps([asdict(edit) for edit in result.edits]).encode())
    return written


def write_mask(mask: np.ndarray, path: Path) -> None:
    """Write a bool mask as a 1-bit PNG, and artery/vein labels as one with a palette."""
    picture = Image.fromarray(mask)
    if mask.dtype != bool:
        picture.putpalette(PALETTE)
    with replacing(path) as file:
        picture.save(file, "PNG")


def comparison(result: "Analysis") -> pd.DataFrame:
    """Return a row a measurement, with the corrected value beside the automatic one."""
    automatic = result.automatic.measurements
    rows = [
        (name, value, automatic.get(name), known and known.unit, result.reasons.get(name))
        for name, value in result.measurements.items()
        for known in [CATALOGUE.get(name)]
    ]
    columns = ["measurement", "value", "automatic", "unit", "reason"]
    return pd.DataFrame(rows, columns=columns, dtype=object)


def _plain_graph(result: "Analysis") -> nx.MultiDiGraph:
    """GraphML has no arrays, so a centreline becomes text: "x,y x,y ..."."""
    graph = result.graph.copy()
    for *_, attributes in graph.edges(data=True):
        attributes["points"] = " ".join(f"{x:.2f},{y:.2f}" for y, x in attributes["points"])
    return graph
