import cv2
import numpy as np
import pandas as pd
import pytest
import skimage.data
from drawn_discs import landmarks_of
from PIL import Image
from typer.testing import CliRunner

from napari_retina.cli import app
from napari_retina.evaluation import papilledema
from napari_retina.networks.run import Networks
from napari_retina.papilledema.classifier import load
from napari_retina.photo.disc import Disc
from napari_retina.training import swelling_set


def run(*words):
    return CliRunner().invoke(app, ["papilledema", *map(str, words)])


@pytest.fixture
def labels(tmp_path, monkeypatch):
    """Close-ups of the sample's disc. The "swollen" ones have blurred vessels on the disc."""
    disc = Disc(np.full(2, 511.5), 480)
    monkeypatch.setattr(
        Networks, "landmarks", lambda _, rgb, field: landmarks_of(field.shape, disc)
    )
    monkeypatch.setattr(swelling_set, "VIEWS_A_CLASS", 0)
    crop = skimage.data.retina()[424:864, 30:470][::2, ::2].astype(float)
    ring = cv2.GaussianBlur(Disc(np.full(2, 109.5), 140).draw((220, 220)) / 255, (0, 0), 10)
    soft = crop + ring[..., None] * (cv2.GaussianBlur(crop, (0, 0), 4) - crop) * 0.8
    for state, picture in (("normal", crop), ("swollen", soft)):
        (tmp_path / "set" / state).mkdir(parents=True)
        for number in range(6):
            dimmed = Image.fromarray((picture * (1 - 0.03 * number)).astype(np.uint8))
            dimmed.save(tmp_path / "set" / state / f"{number}.png")
    return tmp_path / "set"


def test_train_leaves_out_what_it_cannot_use(labels, tmp_path):
    (labels / "normal" / "notes.jpg").write_text("not a picture")
    (labels / "normal" / "twin.png").write_bytes((labels / "normal" / "0.png").read_bytes())
    done = run("train", labels, "--out", tmp_path / "own.safetensors")
    assert "6 normal, 0 pseudo, 6 swollen" in done.output and "2 left out" in done.output
    assert "twin.png: It is a copy of normal/0.png" in done.output
    normal, swollen = load(tmp_path / "own.safetensors").spread[16, :, 2]  # F17
    assert swollen < normal

    again = run("train", labels, "--out", tmp_path / "own.safetensors")
    assert again.exit_code == 1 and "already there" in again.output


def test_evaluate(labels, tmp_path, monkeypatch):
    monkeypatch.setattr(papilledema, "FOLDS", 2)
    done = run("evaluate", labels, "--paper", "--out", tmp_path / "report")
    assert "12 of 12" in done.output
    assert len(pd.read_csv(tmp_path / "report" / "predictions.csv")) == 12


def test_stress(labels, tmp_path):
    assert run("stress", labels, "--each", 1, "--out", tmp_path / "report").exit_code == 0
    normal = pd.read_csv(tmp_path / "report" / "stress.csv").query("label == 'normal'")
    assert len(normal) == 7 and (normal["probability"][:5] < 0.5).all()


def test_too_few_discs_is_a_sentence(labels, tmp_path):
    for number in range(2):
        (labels / "swollen" / f"{number}.png").unlink()
    done = run("evaluate", labels, "--out", tmp_path / "report")
    assert done.exit_code == 1 and "swollen discs from at least 5 groups" in done.output
