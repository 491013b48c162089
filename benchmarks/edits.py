"""How long each edit takes on a 12-megapixel photograph, and a study of 50,000 rows.

An edit is timed until its measurements and full-size labels are ready. The figures are CPU
time; benchmarks/viewer.py adds the drawing. Run: python benchmarks/edits.py [--rows N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import skimage.data

import napari_retina as nr
from napari_retina.graph import surgery
from napari_retina.study.batch import run_batch
from napari_retina.study.output import Output
from napari_retina.study.reviews import ACCEPTED, VERDICT, Statement
from napari_retina.study.roster import FILTERS
from napari_retina.study.tables import write_table

SIDE = 3464


def timed(name: str, action: Callable[[], Any], repeats: int = 5) -> Any:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        outcome = action()
        seconds.append(time.process_time() - start)
    print(f"{name:32}{1000 * np.median(seconds):8.0f} ms")
    return outcome


def shown(edit: Callable[[], Any]) -> Any:
    result = edit()
    _ = result.measurements, result.artery_vein
    return result


def edits(folder: Path) -> None:
    cv2.imwrite(str(folder / "eye.jpg"), cv2.resize(skimage.data.retina(), (SIDE,) * 2)[..., ::-1])
    result = shown(lambda: nr.analyze(folder / "eye.jpg"))
    trunk = result.avr_vessels[-1].segment.id
    longest = max(result.vessels.segments, key=lambda segment: segment.length)
    start, middle, end = result.frame.to_photo(longest.points[[0, len(longest.points) // 2, -1]])
    without = shown(lambda: result.ignore(longest.id))
    graph, (gap,) = surgery.isolate(result.vessels, [(longest.id, 30, 50)])
    beyond = next(s.id for s in graph.segments if s.start == graph.by_id[gap].end)
    broken = shown(lambda: result.changed(vessels=surgery.update(graph, [gap], ignored=True)))
    labels = cv2.line(result.artery_vein.copy(), (1500, 1500), (2100, 1700), (1,), 20)
    x, y, size = (result.measurements[f"disc_{name}"] for name in ("x", "y", "diameter_px"))
    for name, edit in {
        "relabel": lambda: result.relabel(trunk, "artery"),
        "relabel the tree beyond": lambda: result.relabel(trunk, "artery", beyond=True),
        "ignore": lambda: result.ignore(trunk),
        "split": lambda: result.split(longest.id, *middle[::-1]),
        "join": lambda: broken.join(longest.id, beyond),
        "trace": lambda: without.trace(*start[::-1], *end[::-1]),
        "width": lambda: result.with_width(trunk, 30),
        "paint": lambda: result.paint(labels),
        "disc, before it is judged": lambda: result.with_disc(x + 9, y, size, judge=False),
        "fovea": lambda: result.with_fovea(SIDE / 2, SIDE / 2),
    }.items():
        timed(name, partial(shown, edit))
    timed("the table of segments", lambda: result.changed().segments)
    path = timed("save", lambda: result.save(folder / "eye"))
    timed(f"load ({path.stat().st_size / 1e6:.1f} MB)", lambda: nr.load(path))


def study(folder: Path, rows: int) -> None:
    """One photograph's row is repeated with noise, and half of the rows get a verdict."""
    output, rng = Output(folder / "out"), np.random.default_rng(0)
    run_batch(folder / "eye.jpg", output.folder, workers=1)
    table = output.table().iloc[np.zeros(rows, int)].reset_index(drop=True)
    numbers = table.select_dtypes(float).columns
    table[numbers] *= rng.normal(1, 0.05, (rows, len(numbers)))
    table["file"] = table["sha256"] = ["eye.jpg", *(f"{n}.jpg" for n in range(1, rows))]
    with output.locked():
        output.put_table("results.csv", list(table), table.itertuples(index=False))
    log = nr.Study(output.folder).reviews.log
    for name in table["file"][1::2]:
        log.append(vars(Statement(name, VERDICT, ACCEPTED)), sync=False)
    opened = timed(f"open a study of {rows} rows", lambda: nr.Study(output.folder), 1)
    roster, card = opened.roster, opened.card("eye.jpg")
    timed("sort by AVR", lambda: roster.rows(by="avr"))
    timed("count every filter", lambda: [only(roster).sum() for only in FILTERS.values()])
    timed("search", lambda: roster.rows(search="123"))
    timed("save a verdict", card.accept)
    timed("export the table", lambda: write_table(opened.table(), folder / "table.csv"), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="0 leaves the study out")
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        edits(Path(scratch))
        if rows:
            study(Path(scratch), rows)
