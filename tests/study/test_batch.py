"""What a run writes and redoes. Faults that need real processes are in test_batch_faults.py."""

import csv
import errno
import os
import shutil
import sqlite3
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import cheap
import numpy as np
import pytest
from cheap import take_calls, write_photo, write_photos
from dicom_files import PATIENT, write_dicom
from PIL import Image

import napari_retina as nr
from napari_retina.study import batch, journal
from napari_retina.study.batch import BatchError, run_batch
from napari_retina.study.output import Output
from napari_retina.study.settings import Settings

PIXELS = np.full((12, 16, 3), (200, 90, 20), np.uint8)


class InlinePool:
    def __init__(self, size):
        pass

    def room(self):
        return 1

    def submit(self, function, job):
        future = Future()
        future.set_result(function(job))
        return future

    def result(self, future):
        return future.result()

    def close(self):
        pass


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "LocalPool", InlinePool)
    monkeypatch.setattr("cv2.setNumThreads", lambda count: None)
    return write_photos(tmp_path / "photos", 4)


@pytest.fixture
def out(tmp_path):
    return Output(tmp_path / "out")


@pytest.fixture
def run(photos, out):
    def run(inputs=photos, folder=out.folder, *, hooks=None, **settings):
        hooks = {"measure": cheap.measure, "workers": 1} | (hooks or {})
        return run_batch(inputs, folder, Settings(**settings), **hooks)

    return run


def column(out, name):
    table = out.table()
    return dict(zip(table["file"], table[name], strict=True))


def test_every_input_has_one_row_and_a_bad_file_costs_only_its_own(photos, out, run):
    (photos / "text.jpg").write_text("not a picture")
    write_photo(photos / "raises.png")
    Image.new("L", (9, 9), 90).save(photos / "grey.png")
    summary = run([photos, photos / "01.png", photos / "gone.png"])

    with out.results.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:3] == ["file", "status", "reason"]
    assert [row[:3] for row in rows] == [
        *([f"0{n}.png", "ok", ""] for n in range(4)),
        ["gone.png", "error", "The file gone.png is missing."],
        ["grey.png", "ungradable", "No colour."],
        ["raises.png", "error", "The analysis failed (ZeroDivisionError: a bug)."],
        ["text.jpg", "error", "This is a text file, not an image."],
    ]
    assert [row[header.index("avr")] for row in rows[:5]] == ["0.0", "0.005", "0.01", "0.015", ""]
    assert summary.counts == {"ok": 4, "error": 3, "ungradable": 1}
    with (out.folder / "data_dictionary.csv").open(encoding="utf-8-sig") as file:
        assert [row["column"] for row in csv.DictReader(file) if row["meaning"]] == header
    assert {"torch", "napari-retina"} < set(out.run()["versions"])
    assert len(out.run()["model"]["vessels"]) == 64


def test_similar_and_strange_names_are_kept_apart(photos, out, run):
    names = ["eye.1.png", "eye.2.png", "eye.1.jpg", "b/eye.1.png", "=1+1.png", "-a, b.PNG"]
    names += ["глаз 眼.TIF", "007.png"] + ([] if os.name == "nt" else ["x" * 250 + ".png"])
    for shade, name in enumerate(names):
        write_photo(photos / "odd" / name, shade * 20)
    run(photos / "odd")
    assert list(out.table()["file"]) == sorted(names)
    assert b"\n'=1+1.png," in out.results.read_bytes()
    for name in names:
        assert repr(name) in out.overlay(name).read_text(encoding="utf-8")
        assert repr(name) in out.analysis(name).read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode(photos, run):
    write_photo(photos / os.fsdecode(b"M\xfcller.png"))
    assert run().counts == {"ok": 5}
    assert run().analysed == 0


def test_output_among_the_photographs_is_not_input(photos, run):
    for folder in (photos, photos / "out", photos):
        assert run(photos, folder).counts == {"ok": 4}


def test_only_what_changed_is_redone(photos, out, run):
    run()
    first = out.results.read_bytes()
    assert len(take_calls(photos)) == 4
    os.utime(photos / "00.png", (1, 1))
    assert run().analysed == 0
    assert out.results.read_bytes() == first

    bitmap = write_photo(photos / "new.bmp", 50)
    run()
    assert take_calls(photos) == ["new.bmp"]

    before = bitmap.stat()
    write_photo(photos / "other.bmp", 60).replace(bitmap)
    os.utime(bitmap, ns=(before.st_atime_ns, before.st_mtime_ns))
    out.overlay("02.png").unlink()
    (photos / "03.png").unlink()
    run()
    assert take_calls(photos) == ["02.png", "new.bmp"]
    assert column(out, "avr") == {"00.png": 0, "01.png": 0.005, "02.png": 0.01, "new.bmp": 0.3}


def test_a_changed_setting_or_model_is_redone(photos, run, tmp_path, monkeypatch):
    (weights := tmp_path / "weights").mkdir()
    (own := weights / "vessels.safetensors").write_bytes(b"first")
    (classifier := tmp_path / "mine.safetensors").write_bytes(b"mine")
    settings = {}
    for change in (
        {},
        {"pixel_size_um": 6},
        {"framing": "disc"},
        {"classifier": classifier},
        {"weights": weights},
    ):
        settings |= change
        assert [run(**settings).analysed for _ in range(2)] == [4, 0]
    own.write_bytes(b"second")
    assert run(**settings).analysed == 4
    monkeypatch.setattr(batch, "code_digest", lambda: "another release")
    assert run(**settings).analysed == 4


def test_weights_that_change_midway_stop_the_run(photos, run, tmp_path):
    (own := tmp_path / "vessels.safetensors").write_bytes(b"first")

    def retrain(progress):
        if progress.done == 1:
            own.write_bytes(b"second")

    with pytest.raises(BatchError, match="other weights"):
        run(weights=tmp_path, hooks={"progress": retrain})


def test_a_photograph_that_goes_bad_loses_its_numbers_and_pictures_until_mended(photos, out, run):
    run()
    (photos / "01.png").write_bytes(b"")
    run()
    assert np.isnan(column(out, "avr")["01.png"])
    assert not out.overlay("01.png").exists()
    assert not out.analysis("01.png").exists()
    write_photo(photos / "01.png", 100)
    assert run().analysed == 1
    assert column(out, "avr")["01.png"] == 0.5


def test_a_moved_study_is_found_and_not_redone(photos, out, run, tmp_path):
    run()
    shutil.copytree(out.folder, tmp_path / "alone" / "out")
    assert Output(tmp_path / "alone" / "out").photographs() == photos
    for name in ("photos", "out"):
        shutil.move(tmp_path / name, tmp_path / "moved" / name)
    assert Output(tmp_path / "moved/out").photographs() == (tmp_path / "moved/photos").resolve()
    assert run(tmp_path / "moved/photos", tmp_path / "moved/out").analysed == 0


def test_a_smaller_run_keeps_the_others_results(photos, out, run):
    run()
    assert "table: 3." in run(photos / "00.png").notes[0]
    assert list(out.table()["file"]) == ["00.png"]
    assert run().analysed == 0


def test_the_scale_comes_from_the_nearest_source(photos, out, run, tmp_path):
    write_dicom(photos / "a.dcm", PIXELS, PixelSpacing=[0.007, 0.007], ImageLaterality="R")
    write_photo(photos / "wide.png", size=(20, 12))
    (lab := tmp_path / "lab.csv").write_text("file,pixel size,eye,camera\n00,5,OS,\n01,,,Canon\n")
    (sizes := tmp_path / "sizes.csv").write_text(
        "camera,photo_width_px,photo_height_px,pixel_size_um\n,16,12,8\ncanon,16,12,9\n"
    )
    run(metadata=lab, calibration=sizes)
    table = out.table().set_index("file").astype(object).fillna("")
    rows = table.loc[["00.png", "01.png", "02.png", "a.dcm", "wide.png"]]
    assert list(rows["pixel_size_um"]) == [5, 9, 8, 7, ""]
    assert list(rows["scale_source"]) == ["metadata", "calibration", "calibration", "dicom", ""]
    assert list(rows["eye"]) == ["left", "", "", "right", ""]

    assert run(metadata=lab, calibration=sizes, pixel_size_um=6).analysed == 5
    assert list(out.table()["scale_source"]) == ["metadata"] + ["given"] * 5
    assert Settings.of_run(out.run()) == Settings(6, metadata=lab, calibration=sizes)


def test_joined_columns_change_without_analysis_and_never_replace_ours(photos, out, run, tmp_path):
    run()
    (lab := tmp_path / "lab.csv").write_text("file,Subject ID,avr,status\n01.png,007,0.9,=A1\n")
    assert run(metadata=lab, keep=("AVR", "status")).analysed == 0
    row = out.table().iloc[1]
    assert list(row[:6]) == ["01.png", "ok", "", "007", "0.9", "=A1"]
    assert list(row.index[3:6]) == ["participant", "avr (metadata)", "status (metadata)"]
    assert row["avr"] == 0.005


def test_the_patient_reaches_no_file_unless_asked_for(photos, out, run, tmp_path):
    write_dicom(photos / "scan", PIXELS)
    (lab := tmp_path / "lab.csv").write_text("file,Patient name,DOB\nscan,Quill^Marisol,19570312\n")
    run(metadata=lab)
    written = b"".join(path.read_bytes() for path in out.folder.rglob("*") if path.is_file())
    assert not any(value.encode() in written for value in PATIENT.values())
    run(dicom_tags=["PatientID"])
    assert list(out.table()["PatientID"]) == [""] * 4 + [PATIENT["PatientID"]]


@pytest.mark.parametrize(
    ("inputs", "settings", "cause"),
    [
        ("typo", {}, "no such file or folder"),
        ("empty", {}, "No photographs"),
        ("photos", {"weights": "nowhere"}, "not a folder of weights"),
        ("photos", {"classifier": "nowhere"}, "is missing"),
        ("photos", {"metadata": "nowhere.csv"}, "cannot be opened"),
        ("photos", {"keep": ["age"]}, "needs --metadata"),
        ("photos", {"dicom_tags": ["Nonsense"]}, "not a DICOM keyword"),
    ],
)
def test_a_mistaken_command_leaves_the_table_alone(inputs, settings, cause, out, run, tmp_path):
    run()
    before = out.results.read_bytes()
    (tmp_path / "empty").mkdir()
    with pytest.raises(BatchError, match=cause):
        run(tmp_path / inputs, **settings)
    assert out.results.read_bytes() == before


def test_a_stopped_run_marks_what_is_left_and_mixes_in_nothing_old(photos, out, run):
    run(pixel_size_um=5)
    stop = threading.Event()
    hooks = {"stop": stop, "progress": lambda progress: progress.done == 2 and stop.set()}
    assert run(pixel_size_um=6, hooks=hooks).unfinished == 2
    table = out.table()
    assert list(table["status"]) == ["ok", "ok", "error", "error"]
    assert list(table["pixel_size_um"].dropna()) == [6, 6]
    assert run(pixel_size_um=6).analysed == 2


@pytest.mark.parametrize("writes", range(11))
def test_a_disk_that_fills_at_any_write_resumes_to_the_same_files(
    writes, photos, out, run, tmp_path, monkeypatch
):
    def contents(folder):
        files = (path for path in folder.rglob("*") if path.is_file() and path.name != "run.json")
        return {
            p.relative_to(folder): p.read_bytes() for p in files if ".napari-retina" not in p.parts
        }

    run(folder=tmp_path / "clean")
    left, finished = iter(range(writes)), []

    def fsync(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(BatchError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        run(hooks={"progress": lambda progress: finished.append(progress.done)})
    assert run().analysed == 4 - finished[-1]
    assert contents(out.folder) == contents(tmp_path / "clean")


def test_a_journal_that_cannot_grow(photos, out, run, monkeypatch):
    write_photos(photos, 40)
    connect = sqlite3.connect

    def cramped(path):
        connection = connect(path)
        connection.execute("PRAGMA max_page_count = 4")
        return connection

    with monkeypatch.context() as patch, pytest.raises(BatchError, match="disk is full"):
        patch.setattr(journal.sqlite3, "connect", cramped)
        run()
    summary = run()
    assert summary.counts == {"ok": 40}
    assert 0 < summary.analysed < 40


def test_a_table_held_open_loses_nothing(photos, out, run, monkeypatch):
    run()
    before, replace = out.results.read_bytes(), Path.replace
    write_photo(photos / "new.png")

    def as_on_windows(self, target):
        if target == out.results:
            raise PermissionError(errno.EACCES, "in use")
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        for _ in range(2):
            summary = run()
            assert summary.table.name == "results-new.csv"
    assert "open in another program" in summary.notes[0]
    assert out.results.read_bytes() == before
    assert len(out.table()) == 5
    complete = summary.table.read_bytes()
    assert run().analysed == 0
    assert out.results.read_bytes() == complete
    assert not summary.table.exists()


def test_what_a_person_saved_over_our_files_is_set_aside(photos, out, run):
    run()
    typed = b"file;status;avr;swelling;note\n00.png;ok;0,5;FALSCH;mine\n"
    out.results.write_bytes(typed)
    assert list(out.table().iloc[0]) == ["00.png", "ok", 0.5, False, "mine"]
    out.analysis("01.png").write_bytes(b"an hour's corrections")
    assert len(run(pixel_size_um=6).notes) == 2
    kept = sorted(path.read_bytes() for path in out.folder.rglob("*-edited-*"))
    assert kept == [b"an hour's corrections", typed]
    assert len(out.table()) == 4


def test_a_pixel_size_in_millimetres_is_refused_before_anything_is_written(tmp_path):
    (photo := tmp_path / "eye.png").touch()
    with pytest.raises(BatchError, match="micrometres"):
        nr.analyze_many(photo, tmp_path / "out", pixel_size_um=0.009)
    with pytest.raises(ValueError, match="micrometres"):
        nr.analyze(photo, pixel_size_um=0.009)
    assert not (tmp_path / "out").exists()
