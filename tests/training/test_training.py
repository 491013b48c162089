from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from drawn import Eye
from PIL import Image
from typer.testing import CliRunner

import napari_retina as nr
from napari_retina.cli import app
from napari_retina.networks import store
from napari_retina.networks.run import Networks
from napari_retina.training.data import Example, training_examples
from napari_retina.training.loop import Schedule
from napari_retina.training.patches import VesselTask
from napari_retina.training.run import NOTHING, Run, train, validation_cuts
from napari_retina.training.teaching import Teacher, label_by_model, mark_foveas


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Three drawn eyes to train on, and a test row whose files do not exist."""
    root, rows = tmp_path_factory.mktemp("data"), ["Image;Split;artery_vein;disc;eye"]
    for index in range(3):
        eye = Eye(400, 60).spokes([4, 5, 3, 4], [6, 7, 5, 6], turn=20 * index)
        colours = np.array([(200, 110, 60), (180, 70, 45), (130, 45, 40), (130, 45, 40)], np.uint8)
        Image.fromarray(
            np.where(eye.disc[..., None], np.uint8([250, 220, 150]), colours[eye.labels])
        ).save(root / f"{index}.png")
        Image.fromarray(eye.labels).save(root / f"{index}-av.png")
        Image.fromarray(eye.disc).save(root / f"{index}-disc.png")
        rows.append(f"{index}.png;Train;{index}-av.png;{index}-disc.png;left")
    (root / "index.csv").write_text("\n".join([*rows, "unseen.png;test;unseen.png;;"]))
    return root


@pytest.fixture
def unlabelled(tmp_path):
    Image.fromarray(skimage.data.retina()).save(tmp_path / "eye.png")
    Image.fromarray(skimage.data.coffee()).save(tmp_path / "cup.png")
    return [Example(tmp_path, {"image": name}) for name in ("cup.png", "eye.png")]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(VesselTask, "batch", 3)
    monkeypatch.setattr(VesselTask, "patch", 64)


def test_test_rows_are_never_read(data):
    assert [example["image"] for example in training_examples(data)] == ["0.png", "1.png", "2.png"]


def test_a_network_learns_from_nothing_and_resumes(data, tmp_path, small_batches):
    class Stopped(Exception):
        pass

    def stop(line):
        if line.startswith("Step 40"):
            raise Stopped

    run, lines = Run("vessels", Schedule(80, check_every=40), NOTHING, validation=0.34), []
    with pytest.raises(Stopped):
        train(run, [data], tmp_path, stop)
    (dice,) = train(run, [data], tmp_path, lines.append)
    assert "Resuming at step 40." in lines
    assert dice > 0.7


def test_training_that_only_harms_stops_early_and_keeps_the_start(data, tmp_path, small_batches):
    lines = []
    train(
        Run("vessels", Schedule(50, 2000, check_every=2, patience=1), validation=0.34),
        [data],
        tmp_path,
        lines.append,
    )
    assert "Stopped early" in lines[-2] and "gained nothing" in lines[-1]
    kept, shipped = (store.load("vessels", folder).head[0].weight for folder in (tmp_path, None))
    assert torch.equal(kept, shipped)


@pytest.mark.parametrize("network", ["artery_vein", "disc"])
def test_the_command_fine_tunes_the_shipped_weights(network, data, tmp_path):
    arguments = [
        "train",
        network,
        str(data),
        "--out",
        str(tmp_path),
        "--steps",
        "2",
        "--validation",
        "0",
    ]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    tuned, shipped = (
        store.load(network, folder).encoder.conv1.weight for folder in (tmp_path, None)
    )
    assert 0 < (tuned - shipped).norm() < 0.01 * shipped.norm()


def test_the_width_network_learns_from_nothing(data, tmp_path):
    run = Run("widths", Schedule(60, check_every=60, patience=1), NOTHING, validation=0.34)
    lines = []
    (trained,) = train(run, [data], tmp_path, lines.append)
    assert 1 - trained < 0.7 * (1 - float(lines[1].removeprefix("Before training: validation")))


def test_model_labels_are_a_training_folder_that_agrees_with_the_analysis(unlabelled, tmp_path):
    label_by_model(unlabelled, Teacher(), tmp_path / "taught")
    (taught,) = training_examples(tmp_path / "taught")
    labels = taught.labels("artery_vein", taught.framed()[0])
    found = nr.analyze(tmp_path / "eye.png").artery_vein
    named = np.isin(labels, (1, 2))
    assert taught["set"] == "model-labelled" and named.sum() > 0.6 * (found > 0).sum()
    assert (labels == found)[named].mean() > 0.9


def test_model_labelled_foveas_are_where_the_analysis_puts_them(unlabelled, tmp_path):
    mark_foveas(unlabelled, Networks(), tmp_path / "taught")
    (taught,) = training_examples(tmp_path / "taught")
    said = nr.analyze(tmp_path / "eye.png").measurements
    for name in ("disc_x", "disc_y", "fovea_x", "fovea_y"):
        assert float(taught[name]) == pytest.approx(said[name], abs=11)


def test_a_folder_without_an_index_is_refused(tmp_path):
    outcome = CliRunner().invoke(app, ["train", "vessels", str(tmp_path), "--out", str(tmp_path)])
    assert outcome.exit_code == 2
    assert "index.csv" in outcome.output


@pytest.mark.parametrize("folds", [2, 3, 5])
def test_each_group_is_validated_once_and_whole(folds):
    examples = [Example(Path(), {"image": f"{i}.png", "group": str(i % 7)}) for i in range(30)]
    cuts = np.array(validation_cuts(examples, Run("disc", Schedule(1), folds=folds)))
    assert (cuts.sum(axis=0) == 1).all() and cuts.any(axis=1).all()
    assert (cuts[:, :7] == cuts[:, 7:14]).all()
