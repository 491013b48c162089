"""The commands from end to end, with the real networks."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dicom_files import PATIENT, write_dicom
from PIL import Image
from skimage import data
from typer.testing import CliRunner

import napari_retina as nr
from napari_retina.cli import app
from napari_retina.study import task
from napari_retina.study.output import Output
from napari_retina.study.settings import Settings

TABLE_III = Path(__file__).parents[1] / "evaluation" / "table_iii.csv"


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    (photos := home / "photos").mkdir()
    Image.fromarray(data.retina()).save(photos / "eye.png", compress_level=1)
    write_dicom(photos / "scan", data.retina(), PixelSpacing=[0.009, 0.009])
    Image.fromarray(data.chelsea()).save(photos / "cat.jpg")
    (photos / "notes.jpg").write_text("not a picture")
    return home, command(
        "analyze", photos, "--out", home / "out", "--workers", 2, "--device", "cpu"
    )


@pytest.fixture(scope="module")
def sample():
    return nr.analyze(data.retina(), device="cpu")


def test_analyze_gives_the_consoles_numbers(study, sample):
    home, ran = study
    assert (ran.exit_code, "2 ok, 1 ungradable, 1 failed." in ran.stdout) == (1, True)
    assert "notes.jpg: This is a text file" in ran.stderr
    table = pd.read_csv(home / "out/results.csv", index_col="file")
    assert list(table.columns[: 2 + len(sample.measurements)]) == [
        "status",
        "reason",
        *sample.measurements,
    ]
    numbers = {key: value for key, value in sample.measurements.items() if type(value) is float}
    for name in ("eye.png", "scan"):
        assert dict(table.loc[name, list(numbers)]) == pytest.approx(numbers, rel=0.01, abs=1e-3)
    assert table.loc["scan", "crae_um"] == pytest.approx(9 * table.loc["scan", "crae_px"])
    assert table.loc["cat.jpg", list(numbers)].isna().all()
    assert "fundus" in table.loc["cat.jpg", "reason"]
    assert "pixel size" in table.loc["eye.png", "withheld"]

    out = Output(home / "out")
    assert nr.load(out.analysis("scan")).measurements["avr"] == out.table()["avr"].iloc[-1]
    with Image.open(out.overlay("eye.png")) as overlay:
        assert overlay.width == 1024
    written = b"".join(path.read_bytes() for path in out.folder.rglob("*") if path.is_file())
    assert not any(value.encode() in written for value in PATIENT.values())


def test_one_worker_gives_the_table_of_two(study):
    home, _ = study
    alone = nr.analyze_many(home / "photos", workers=1, device="cpu", progress=False)
    pd.testing.assert_frame_equal(alone, Output(home / "out").table(), check_exact=True)


def test_a_calibration_is_applied_without_analysing_again(study, tmp_path, monkeypatch):
    home, _ = study
    out = Output(shutil.copytree(home / "out", tmp_path / "out"))
    refused = command("calibrate", out.folder)
    assert (refused.exit_code, "too few unswollen discs (2)" in refused.stdout) == (1, True)
    assert command("calibrate", out.results, "--min-discs", 1).exit_code == 0

    calibration = out.folder / "calibration.csv"
    command(
        "analyze",
        home / "photos",
        "--out",
        out.folder,
        "--calibration",
        calibration,
        "--workers",
        1,
    )
    table = out.table().set_index("file")
    assert list(table.loc[["eye.png", "scan"], "scale_source"]) == ["calibration", "dicom"]
    assert table.loc["eye.png", "disc_diameter_um"] == pytest.approx(1800, abs=0.1)
    fresh = task.analyze_one(home / "photos/eye.png", Settings(calibration=calibration))
    assert table.loc["eye.png", "crve_um"] == pytest.approx(fresh.measurements["crve_um"], rel=0.01)

    monkeypatch.setattr(task, "analyse", None)
    saved = out.analysis("eye.png")
    job = task.Job(
        "eye.png",
        home / "photos/eye.png",
        Settings(),
        scale=task.Scale(5, "given"),
        destination=saved,
        reusable=task.file_sha256(saved),
    )
    row = task.measure(job, task.read_photo(job.path)).row
    assert row["crae_um"] == pytest.approx(5 * table.loc["eye.png", "crae_px"])


def test_a_bad_setting_stops_the_run_and_blames_no_photograph(study, tmp_path):
    ran = command("analyze", study[0] / "photos/eye.png", "--out", tmp_path, "--device", "abacus")
    assert (ran.exit_code, "no device 'abacus'" in ran.stderr) == (2, True)
    assert not (tmp_path / "results.csv").exists()


def test_agree(tmp_path):
    ran = command(
        "agree",
        TABLE_III,
        TABLE_III,
        "--column",
        "System",
        "--against",
        "Reference",
        "--out",
        tmp_path,
    )
    assert "Mean error 0.066" in " ".join(ran.stdout.split())
    assert pd.read_csv(tmp_path / "agreement.csv")["n"].tolist() == [40]
    with Image.open(tmp_path / "plots/System-against-Reference.png") as plot:
        assert np.ptp(plot) == 255
    missing = command("agree", tmp_path / "nowhere.csv", TABLE_III)
    assert (missing.exit_code, "cannot be opened" in missing.stderr) == (2, True)


def test_evaluate(study, sample, tmp_path):
    shutil.copy(study[0] / "photos/eye.png", tmp_path)
    swapped = np.uint8([0, 2, 1, 3, 4])[sample.artery_vein]
    Image.fromarray(swapped).save(tmp_path / "swapped.png")
    Image.fromarray(sample.disc_mask).save(tmp_path / "disc.png")
    (tmp_path / "index.csv").write_text(
        "image,artery_vein,disc\neye.png,swapped.png,disc.png\neye.png,,gone.png\n"
    )
    ran = command("evaluate", tmp_path, "--out", tmp_path / "scores.csv", "--workers", 1)
    assert (ran.exit_code, "gone.png is missing" in ran.stderr) == (1, True)
    scores = pd.read_csv(tmp_path / "scores.csv").iloc[0]
    columns = ["vessel_dice", "disc_dice", "av_balanced_accuracy", "av_coverage"]
    assert list(scores[columns]) == pytest.approx([1, 1, 0, 1], abs=0.01)
