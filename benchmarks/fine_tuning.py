"""Correct a few photographs of one camera, fine-tune on the export, and score others from it.

The corrections are the set's own expert labels, painted onto each result.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from cohort import COMMAND
from PIL import Image

import napari_retina as nr
from napari_retina.study.training_set import export_training_set


def command(*arguments: object) -> None:
    subprocess.run([*COMMAND[:-1], *map(str, arguments)], check=True)


def main(data: Path, rows: pd.DataFrame, corrected: int, scratch: Path) -> None:
    (scratch / "photos").mkdir()
    for image in rows.image[:corrected]:
        shutil.copy(data / image, scratch / "photos")
    study = nr.Study(scratch / "photos")
    for row in rows[:corrected].itertuples():
        card = study.card(Path(row.image).name)
        card.correct(card.result.paint(np.asarray(Image.open(data / row.artery_vein))))
        card.accept()
    export_training_set(study, scratch / "export")
    command("train", "vessels", scratch / "export", "--out", scratch / "weights")

    others = rows[corrected:][["image", "artery_vein"]].map(lambda path: data / path)
    others.to_csv(scratch / "index.csv", index=False)
    command("evaluate", scratch)
    command("evaluate", scratch, "--weights", scratch / "weights")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with an index.csv")
    parser.add_argument("--set", default="gave")
    parser.add_argument("--corrected", type=int, default=5)
    parser.add_argument("--others", type=int, default=10)
    options = parser.parse_args()
    index = pd.read_csv(options.data / "index.csv").query(
        "set == @options.set and split == 'train'"
    )
    with tempfile.TemporaryDirectory() as folder:
        main(
            options.data.resolve(),
            index[: options.corrected + options.others],
            options.corrected,
            Path(folder),
        )
