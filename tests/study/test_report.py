"""What leaves a study: the table, the reports and the training set."""

import csv
import re
import shutil

import numpy as np
import openpyxl
import pytest
from PIL import Image
from studies import NAMES, relabel, stand_in, write_photo, write_photos

from napari_retina.study import report
from napari_retina.study.curation import Study
from napari_retina.study.reviews import StudyError
from napari_retina.study.training_set import export_training_set
from napari_retina.training.data import training_examples

FIRST, SECOND, THIRD = NAMES


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    photos = write_photos(tmp_path_factory.mktemp("lab") / "photos")
    shutil.copy(photos / SECOND, photos / "copy.png")
    write_photo(photos / "later.png", 6, seed=1)
    (photos / "text.png").write_text("text")
    with pytest.MonkeyPatch.context() as patch:
        stand_in(patch)
        study = Study(photos)
        study.analyze_all()
        study.add_field("<i>grade")
        card = relabel(study.card(FIRST))
        card.correct(card.result.with_fovea(700, 410))
        card.note("<b>x")
        card.grade("<i>grade", "@SUM(1)")
        for name in (FIRST, SECOND, "copy.png"):
            study.card(name).accept()
        study.card(THIRD).reject("<script>")
        yield study


def test_the_table_keeps_text_as_text_and_says_what_is_excluded(study, tmp_path):
    with report.export_table(study, tmp_path / "t").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [rows[0][key] for key in ("file", "<i>grade")] == ["'=1+1.png", "'@SUM(1)"]
    assert float(rows[0]["avr"]) == study.card(FIRST).result.measurements["avr"]
    causes = ["", "", "rejected: <script>", "duplicate", "not reviewed", "unreadable"]
    assert [row["excluded"] for row in rows] == causes
    cell = openpyxl.load_workbook(report.export_table(study, tmp_path / "t.xlsx")).active["A2"]
    assert (cell.value, cell.data_type) == (FIRST, "s")


def test_reports_stand_alone_and_keep_text_as_text(study, tmp_path):
    whole = report.study_report(study, tmp_path / "study").read_text("utf-8")
    one = report.photograph_report(study, FIRST, tmp_path / "one").read_text("utf-8")
    numbers = study.table().set_index("file")
    for page in (whole, one):
        assert "&lt;b&gt;x" in page and "&lt;i&gt;grade" in page and "Knudtson" in page
        assert not re.search(r"<script|<b>x|<i>|(src|href)=\"(?!data:)", page)
        assert all(f"{numbers[c][FIRST]:.3f}" in page for c in ("avr", "avr_automatic"))
    words = " ".join(re.sub("<[^>]*>", " ", whole).split())
    assert "Of 6 photographs, 4 were excluded and 2 included, 1 of them" in words
    assert "Excluded, duplicate 1" in words
    assert f" 2 {numbers['avr'][[FIRST, SECOND]].mean():.3f} " in words


def test_the_training_set_is_what_training_reads(study, tmp_path):
    assert export_training_set(study, tmp_path / "set") == {"written": 2, "duplicate": 1}
    example, result = training_examples(tmp_path / "set")[0], study.card(FIRST).result
    frame, rgb = example.framed()
    assert np.array_equal(example.labels("artery_vein", frame), result.artery_vein)
    assert np.array_equal(example.labels("disc", frame), result.disc_mask)
    assert np.array_equal(rgb, frame.take(np.asarray(Image.open(study.photograph(FIRST)))))
    assert frame.to_photo(example.point("fovea", frame)) == pytest.approx((410, 700))
    assert example["eye"] == "left"
    assert ",'=1+1.png" in (tmp_path / "set/index.csv").read_text("utf-8")

    study.card(FIRST).reject("on second thoughts")
    export_training_set(study, tmp_path / "set")
    study.card(FIRST).accept()
    assert len(list((tmp_path / "set").rglob("*.png"))) == 3
    with pytest.raises(StudyError, match="not empty"):
        export_training_set(study, study.home.photographs)
