"""The accepted photographs with their corrected masks, as `napari-retina train` reads them."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from napari_retina.analysis.exports import write_mask
from napari_retina.analysis.recorded import Png
from napari_retina.atomic import replacing
from napari_retina.study import cells
from napari_retina.study.card import Card
from napari_retina.study.curation import Report, Study
from napari_retina.study.exclusions import exclusions
from napari_retina.study.inputs import mark_as_output
from napari_retina.study.progress import Progress
from napari_retina.study.reviews import ACCEPTED, StudyError
from napari_retina.study.tables import write_table

MARK = ".napari-retina-training-set"
FILES = ("image", "artery_vein", "disc")
COLUMNS = ("set", "split", *FILES, "fovea_x", "fovea_y", "eye", "group", "framing", "source")
WRITTEN = "written"


def export_training_set(
    study: Study, folder: str | Path, progress: Report = lambda progress: None
) -> Counter[str]:
    """Write to an empty folder, or renew an earlier export there.

    Returns how many accepted photographs were `WRITTEN`, and how many left out for each cause.
    """
    folder = Path(folder).expanduser()
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise StudyError(f"{folder} is not empty. Choose a new folder for the training set.")
    study.update(progress)
    table = study.table()
    accepted = table[table["verdict"] == ACCEPTED]
    if accepted.empty:
        raise StudyError("No photograph has been accepted yet, so there is no training set.")
    mark_as_output(folder)
    (folder / MARK).touch()
    rows, counts, causes = [], Counter[str](), exclusions(table)
    for done, row in enumerate(accepted.to_dict("index").items()):
        progress(Progress(done, len(accepted)))
        number, said = row
        if not (cause := causes[number]):
            card = study.card(said["file"])
            changed = cells.CHANGED in study.roster.get(card.name, "attention")
            cause = "unreadable" if card.result is None else "changed since its review" * changed
            if not cause:
                rows.append(_write(card, folder, said.get("participant")))
        counts[cause or WRITTEN] += 1
    write_table(pd.DataFrame(rows, columns=COLUMNS), folder / "index.csv")
    listed = {folder / row[kind] for row in rows for kind in FILES if kind in row}
    for kind in FILES:
        for stale in set((folder / kind).glob("?" * 16 + ".png")) - listed:
            stale.unlink()
    return counts


def _write(card: Card, folder: Path, participant: str | None) -> dict[str, Any]:
    """Pictures are written as they were analysed: upright, and without the file's header."""
    assert card.result and card.photo
    result, stem = card.result, card.photo.sha256[:16]
    row = {name: result.measurements[name] for name in ("fovea_x", "fovea_y", "eye", "framing")}
    row |= {"set": "study", "split": "train", "group": participant or stem, "source": card.name}

    def path(kind: str) -> Path:
        row[kind] = f"{kind}/{stem}.png"
        (folder / kind).mkdir(exist_ok=True)
        return folder / row[kind]

    with replacing(path("image")) as file:
        file.write(Png.of(card.photo.rgb).content)
    if not result.maps.close_up:
        write_mask(result.artery_vein, path("artery_vein"))
    if result.disc:
        write_mask(result.disc_mask, path("disc"))
    return row
