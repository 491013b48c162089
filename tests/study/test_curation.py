import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from studies import NAMES, Model, relabel, stand_in, write_photo, write_photos

from napari_retina.study import cells
from napari_retina.study.batch import run_batch
from napari_retina.study.curation import Study
from napari_retina.study.reviews import StudyError
from napari_retina.study.settings import Settings

FIRST, SECOND, THIRD = NAMES


@pytest.fixture
def photos(tmp_path, monkeypatch):
    stand_in(monkeypatch)
    return write_photos(tmp_path / "lab/photos")


def row(study, name):
    return study.table().set_index("file").loc[name]


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_everything_said_is_there_after_reopening_and_moving(photos, tmp_path):
    before, study = files(photos), Study(photos)
    assert study.names == NAMES
    study.add_field("Frisén", range(6))
    card = relabel(study.card(FIRST))
    card.accept()
    card.note(" <b>x ")
    card.tag("drusen; myopia, drusen")
    card.grade("Frisén", 0)
    study.card(SECOND).reject("blurred")
    study.bookmark = {"name": THIRD}
    assert files(photos) == before

    moved = Path(shutil.move(photos.parent, tmp_path / "moved"))
    for path in (moved / "photos", moved / "photos-study"):
        again = Study(path)
        said = row(again, FIRST)
        expected = ["accepted", "Ada", "<b>x", "drusen, myopia", "0", 1, "Ada", ""]
        columns = "verdict reviewed_by note tags Frisén edits edited_by attention"
        assert list(said[columns.split()]) == expected
        assert said["avr"] == card.result.measurements["avr"] != said["avr_automatic"]
        assert row(again, SECOND)["reject_reason"] == "blurred"
        assert row(again, THIRD)["status"] == "not analysed"
        assert again.card(FIRST).result.edits == card.result.edits
        assert again.bookmark == {"name": THIRD}
    assert Model.calls == 2


def test_a_study_follows_its_renamed_folder(photos):
    study = Study(photos)
    study.card(FIRST).accept()
    photos.rename(renamed := photos.with_name("clinic"))
    with pytest.raises(StudyError, match="no longer in"):
        Study(study.folder)
    study.folder.rename(folder := photos.with_name("clinic-study"))
    assert [row(Study(path), FIRST)["verdict"] for path in (renamed, folder)] == ["accepted"] * 2


def test_a_run_on_another_folder_lends_no_numbers_to_a_photograph_of_the_same_name(photos):
    write_photo(photos / "eye2.png", 7)
    run_batch(photos / "b", Study(photos).folder)
    study = Study(photos)
    assert "another folder" in study.notes[0] and row(study, "eye2.png")["status"] == "not analysed"


def test_the_cache_can_be_deleted(photos):
    card = relabel(Study(photos).card(FIRST))
    shutil.rmtree(card.study.cache.folder)
    assert row(Study(photos), FIRST)["avr"] == card.result.measurements["avr"]


def test_undoing_every_edit_brings_back_the_runs_row(photos, tmp_path):
    run_batch(photos, tmp_path / "out")
    study = Study(tmp_path / "out")
    automatic, card = study.table(), relabel(study.card(FIRST))
    card.correct(card.result.undo())
    for opened in (study, Study(tmp_path / "out")):
        pd.testing.assert_frame_equal(opened.table(), automatic)
    assert Model.calls == 3


def test_new_weights_keep_verdicts_and_edits_and_flag_what_lapses(photos):
    study = Study(photos)
    relabel(study.card(FIRST), 0).accept()
    relabel(study.card(SECOND), 1, "artery").accept()
    study.analyze_all()
    assert list(study.table()["attention"]) == [""] * 3

    Model.missed = 0
    study.analyze_all()
    assert study.roster.get(FIRST, "avr") is None  # Not a number that is out of date.
    table = study.table()
    assert list(table["verdict"]) == ["accepted", "accepted", ""]
    assert list(table["edits_not_applied"]) == [1, 0, 0]
    assert list(table["attention"]) == [f"{cells.LAPSED} {cells.REANALYSED}", cells.REANALYSED, ""]
    assert list(study.card(FIRST).result.segments["kind"]).count("vein") == 4
    assert list(study.card(SECOND).result.segments["kind"]).count("vein") == 3
    study.card(FIRST).accept()
    assert row(study, FIRST)["attention"] == ""

    Model.missed = None
    study.analyze_all()
    assert list(study.card(FIRST).result.segments["kind"]).count("vein") == 5


def test_a_changed_photograph_does_not_inherit_its_review(photos):
    relabel(Study(photos).card(FIRST)).accept()
    write_photo(photos / FIRST, 8)
    study = Study(photos)
    result = study.card(FIRST).result
    assert result.measurements == result.automatic.measurements and result.edits[0].problem
    assert row(study, FIRST)["attention"] == cells.CHANGED


def test_a_renamed_photograph_keeps_its_review(photos):
    relabel(Study(photos).card(FIRST)).accept()
    (photos / FIRST).rename(photos / "renamed.png")
    study = Study(photos)
    assert FIRST in study.notes[0]
    study.analyze_all()
    assert not study.notes
    relabel(study.card("renamed.png"), 2, "uncertain")
    assert list(row(Study(photos), "renamed.png")[["verdict", "edits"]]) == ["accepted", 2]


def test_two_people_at_once_lose_nothing_and_are_told(photos, monkeypatch):
    ours, theirs = Study(photos), Study(photos)
    ada, bob = ours.card(FIRST), theirs.card(FIRST)
    relabel(ada, 0).accept()
    monkeypatch.setenv("NAPARI_RETINA_USER", "Bob")
    theirs.refresh()  # His table knows, but his screen still shows the photograph as it was.
    relabel(bob, 2, "uncertain").reject("blurred")
    relabel(bob, 4, "uncertain")
    for study in (ours, theirs):
        assert row(study, FIRST)["verdict"] == "conflict"
        assert "edits" in row(study, FIRST)["attention"]
    assert ada.outdated

    for key, statements in bob.conflicts.items():
        assert {s.who for s in statements} == {"Ada", "Bob"}, key
        bob.settle(next(s for s in statements if s.who == "Ada"))
    said = row(ours, FIRST)
    assert list(said[["verdict", "attention", "edited_by"]]) == ["accepted", "", "Ada"]


def test_a_second_grader_builds_on_edits_but_never_overrules_a_verdict(photos, monkeypatch):
    relabel(Study(photos).card(FIRST)).accept()
    monkeypatch.setenv("NAPARI_RETINA_USER", "Bob")
    card = relabel((study := Study(photos)).card(FIRST), 2, "uncertain")
    card.accept()
    assert list(row(study, FIRST)[["reviewed_by", "edited_by"]]) == ["Ada, Bob"] * 2
    card.reject("blurred")
    assert list(card.conflicts) == ["verdict"]
    card.withdraw()
    assert row(study, FIRST)["verdict"] == "accepted"


def test_a_pixel_size_and_a_table_reach_every_row_without_analysing_again(photos, tmp_path):
    run_batch(photos, tmp_path / "out", Settings(pixel_size_um=9))
    study = Study(tmp_path / "out")
    relabel(study.card(FIRST))
    (tmp_path / "lab.csv").write_text(
        "Image;Pixel size (µm);Eye;Subject\nEYE2;4,5;OS;007\n", "utf-8"
    )
    study.set_scale(6, tmp_path / "lab.csv")
    assert study.roster.get(THIRD, "crae_um") is None
    for opened in (study, Study(tmp_path / "out")):
        table = opened.table()
        assert list(table["crae_um"] / table["crae_px"]) == pytest.approx([6, 4.5, 6])
        assert list(row(opened, SECOND)[["eye", "participant"]]) == ["left", "007"]
    assert Model.calls == 3
    study.set_scale(None)
    assert study.table()["crae_um"].isna().all()
    run_batch(photos, tmp_path / "out", Settings(pixel_size_um=3))
    assert list(Study(tmp_path / "out").table()["pixel_size_um"]) == [3] * 3


def test_bad_input_gets_a_sentence_and_changes_nothing(photos, tmp_path):
    (photos / "broken.jpg").write_text("not a picture")
    (tmp_path / "empty").mkdir()
    study = Study(photos)
    study.add_field("grade", "abc")
    card = study.card("broken.jpg")
    assert card.result is None and row(study, "broken.jpg")["reason"] == card.error != ""
    for attempt, words in (
        (lambda: Study(tmp_path / "empty"), "No photographs"),
        (lambda: Study(tmp_path / "none"), "not a folder"),
        (lambda: Study(photos / "b", study.folder), "other photographs"),
        (lambda: Study(photos, photos / FIRST / "x"), "cannot be saved"),
        (lambda: study.card("none.png"), "no photograph"),
        (lambda: study.add_field("AVR"), "no column has"),
        (lambda: study.set_scale(-1), "pixel size"),
        (lambda: card.grade("grade", "d"), "one of a, b, c"),
        (lambda: card.reject(" "), "needs a reason"),
        (lambda: study.card(FIRST).correct(study.card(SECOND).result), "not of"),
    ):
        with pytest.raises(StudyError, match=words):
            attempt()
    assert not study.reviews.names


def test_half_a_line_or_a_damaged_one_costs_only_itself(photos):
    card = Study(photos).card(FIRST)
    card.accept()
    card.note("kept")
    (log,) = card.study.reviews.log.folder.iterdir()
    first, second = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(first + b"\0\0\n" + second + first[:30])
    study = Study(photos)
    assert list(row(study, FIRST)[["verdict", "note"]]) == ["accepted", "kept"]
    assert "Damaged" in study.notes[0]


GRADER = """
import itertools, sys
from napari_retina.study.curation import Study

study = Study(sys.argv[1])
cards = [study.card(name) for name in study.names]
for step in itertools.count(int(sys.argv[2])):
    card = cards[step % 3]
    study.bookmark = {"step": step}
    card.correct(card.result.with_width(0, 5 + step))
    card.reject(str(step))
    print(step, flush=True)
"""


def test_after_kill_9_every_finished_step_is_there(photos):
    study = Study(photos)
    for name in NAMES:
        study.card(name)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for first, steps in ((0, 4), (21, 7)):
        command = [sys.executable, "-c", GRADER, photos, str(first)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as grader:
            finished = [int(grader.stdout.readline()) for _ in range(steps)]
            grader.kill()
            finished += map(int, grader.stdout.read().split())
        study = Study(photos)
        assert study.bookmark["step"] - finished[-1] in (0, 1) and not study.notes
        for step in finished:
            result = study.card(NAMES[step % 3]).result
            assert 5 + step in [edit.details["width_px"] for edit in result.edits]
            assert int(row(study, NAMES[step % 3])["reject_reason"]) >= step
            assert row(study, NAMES[step % 3])["avr"] == result.measurements["avr"]
