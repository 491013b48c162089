import numpy as np
import pandas as pd
import pytest

from napari_retina.study.calibration import Calibration, calibrate
from napari_retina.study.tables import UnreadableTable, write_table


def cohort(*groups):
    shared = {"status": "ok", "swelling": False, "photo_width_px": 2000, "photo_height_px": 1500}
    table = pd.concat(pd.DataFrame(shared | group) for group in groups).reset_index(drop=True)
    return table.assign(file=table.index.map("{}.png".format))


DISCS = {"disc_diameter_px": np.linspace(250, 350, 11)}
HUGE = {"disc_diameter_px": [600.0] * 20}


def test_only_sound_discs_count():
    unsound = [{"swelling": True}, {"swelling": None}, {"status": "ungradable"}]
    (row,) = calibrate(cohort(DISCS, *(HUGE | fault for fault in unsound))).itertuples()
    assert (row.pixel_size_um, row.discs, row.photographs) == (6, 11, 71)
    assert (row.low_um, row.high_um) == pytest.approx((1800 / 340, 1800 / 260), abs=1e-4)


@pytest.mark.parametrize("same", ["sha256", "participant"])
def test_one_eye_counts_once(same):
    (row,) = calibrate(cohort(DISCS, HUGE | {same: "x"})).itertuples()
    assert (row.discs, row.median_disc_px) == (12, 305)


def test_cameras_and_picture_sizes_are_calibrated_apart(tmp_path):
    table = cohort(
        DISCS | {"camera": "Canon CR-2"},
        HUGE | {"camera": "canon cr2", "photo_width_px": 4000},
        HUGE | {"camera": "Topcon"},
        {"disc_diameter_px": [300] * 9},
    )
    write_table(calibrate(table), path := tmp_path / "calibration.csv")
    saved = Calibration.read(path)
    assert saved.sizes({"camera": "Canon CR-2"}) == {(2000, 1500): 6, (4000, 1500): 3}
    assert saved.sizes({"camera": "topcon"}) == {(2000, 1500): 3}
    assert saved.sizes({}) == {}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (",2.000,1.500,6", "whole pixels"),
        ("a,20,15,6\nA,20,15,7", "second"),
        (",20,15,NA", "no pix"),
    ],
)
def test_a_doubtful_calibration_is_refused(rows, cause, tmp_path):
    (path := tmp_path / "c.csv").write_text(
        f"camera,photo_width_px,photo_height_px,pixel_size_um\n{rows}"
    )
    with pytest.raises(UnreadableTable, match=cause):
        Calibration.read(path)


def test_another_kind_of_table_is_refused():
    with pytest.raises(UnreadableTable, match="disc_diameter_px"):
        calibrate(pd.DataFrame({"file": ["a.png"]}))
