"""Analyse a folder of labelled photographs, and score each against its labels."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from napari_retina.evaluation.masks import artery_vein_scores
from napari_retina.photo.labels import dice, read_labels
from napari_retina.photo.read import Photo
from napari_retina.study import task
from napari_retina.study.progress import Progress
from napari_retina.study.settings import Settings, model
from napari_retina.study.tables import UnreadableTable, column_key, read_table, some
from napari_retina.study.workers import LOST, LocalPool, WorkerLost, default_workers, run_jobs

LABELS = ("vessels", "artery_vein", "disc")
SCORES = (
    *("vessel_dice", "disc_dice"),
    *("av_sensitivity", "av_specificity", "av_balanced_accuracy", "av_coverage"),
)
REACH = 0.003
"""How far a found vessel may lie from a labelled centreline, in field widths; 2 pixels at least."""


def labelled_rows(
    folder: Path, split: str | None = None, sets: Sequence[str] = ()
) -> tuple[pd.DataFrame, str]:
    """Return the rows of `index.csv` to score, and the split that they are.

    By default that is "test" where the index has any such row, and else "all".
    """
    path = folder / "index.csv"
    index = read_table(path, lambda heading: column_key(heading) == "image")
    wanted = {column_key(name): name for name in ("image", "set", "split", *LABELS)}
    index = index.rename(columns=lambda name: wanted.get(column_key(name), name))
    index = index.reindex(columns=list(wanted.values()), fill_value="")
    index = index[(index["image"] != "") & (index[list(LABELS)] != "").any(axis=1)]
    if index.empty:
        raise UnreadableTable(f"{path} has no row with an image and one of {some(LABELS)}.")
    if unknown := [name for name in sets if name.lower() not in set(index["set"].str.lower())]:
        known = some(index["set"].unique(), 20)
        raise UnreadableTable(f"{path} has no masks in a set {some(unknown)}, only in {known}.")
    if sets:
        index = index[index["set"].str.lower().isin([name.lower() for name in sets])]
    splits = index["split"].str.lower()
    split = (split or ("test" if (splits == "test").any() else "all")).lower()
    if split != "all" and (index := index[splits == split]).empty:
        raise UnreadableTable(f'{path} has no masks in the split "{split}".')
    return index, split


def score_folder(
    folder: Path,
    rows: pd.DataFrame,
    settings: Settings,
    workers: int | None = None,
    progress: Callable[[Progress], None] = lambda progress: None,
) -> pd.DataFrame:
    """Return `file`, `set`, `status`, `reason` and `SCORES` for each of `labelled_rows`.

    A photograph that the analysis refuses is scored on what it found, which may be nothing.
    """
    used, scored = model(settings), {}

    def located(cell: str) -> Path:
        return folder.absolute() / cell.replace("\\", "/")

    jobs = (
        (
            task.Job(str(number), located(row["image"]), settings, model=used),
            {name: located(row[name]) for name in LABELS if row[name]},
        )
        for number, row in rows.iterrows()
    )
    progress(Progress(0, len(rows)))
    with contextlib.closing(LocalPool(min(workers or default_workers(), len(rows)))) as pool:
        for (job, _), outcome in run_jobs(pool, _work, jobs, threading.Event()):
            row = (task.Outcome.failed(LOST) if isinstance(outcome, WorkerLost) else outcome).row
            scored[int(job.name)] = row
            progress(Progress(len(scored), len(rows), row))
    scores = pd.DataFrame.from_dict(scored, orient="index")
    names = rows[["image", "set"]].rename(columns={"image": "file"})
    return names.join(scores.reindex(columns=["status", "reason", *SCORES])).reset_index(drop=True)


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Return `set`, `score`, `photographs` and `mean`: each set's scores, then those of all."""
    groups = list(scores.groupby("set")) if scores["set"].nunique() > 1 else []
    rows = [
        (name or "(none)", score, int(group[score].count()), group[score].mean())
        for name, group in [*groups, ("all", scores)]
        for score in SCORES
        if group[score].count()
    ]
    return pd.DataFrame(rows, columns=["set", "score", "photographs", "mean"])


def _work(job: tuple[task.Job, dict[str, Path]]) -> task.Outcome:
    return task.work(partial(_score, job[1]), job[0])


def _score(files: dict[str, Path], job: task.Job, photo: Photo) -> task.Outcome:
    try:
        truth = {name: read_labels(path, name, photo.rgb.shape[:2]) for name, path in files.items()}
    except ValueError as error:
        return task.Outcome.failed(str(error))
    result = task.analyse(job, photo)
    row: dict[str, Any] = {"status": result.status, "reason": result.reason}
    if (vessels := truth.get("vessels", truth.get("artery_vein"))) is not None:
        row["vessel_dice"] = dice(vessels > 0, result.vessel_mask)
    if "disc" in truth:
        row["disc_dice"] = dice(truth["disc"] > 0, result.disc_mask)
    if "artery_vein" in truth:
        reach = max(2.0, REACH * max(result.frame.shape) / result.frame.scale)
        row |= artery_vein_scores(truth["artery_vein"], result.artery_vein, reach)
    return task.Outcome(row)
