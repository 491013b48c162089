import numpy as np

from napari_retina.study.roster import Roster


def roster(**columns):
    made = Roster([f"{number}.png" for number in range(len(next(iter(columns.values()))))])
    for column, cells in columns.items():
        made[column][:] = cells
    return made


def test_empty_cells_sort_last_both_ways():
    made = roster(avr=[0.7, np.nan, 0.5], note=["10", "", "9"])
    for column in ("avr", "note"):
        assert list(made.rows(by=column)) == [2, 0, 1]
        assert list(made.rows(by=column, descending=True)) == [0, 2, 1]


def test_filters_and_search():
    made = roster(
        status=["ok", "ungradable", "error", "ok"],
        verdict=["accepted", "", "", "rejected"],
        tags=["", "Drusen", "", "drusen"],
        duplicate_of=["", "", "", "0.png"],
        avr=[0.7, np.nan, np.nan, 0.7],
        avr_low=[0.65, np.nan, np.nan, 0.5],
        avr_high=[0.75, np.nan, np.nan, 0.9],
        swelling=[1, np.nan, np.nan, 0],
    )
    expected = {"unreviewed": [1, 2], "ungradable": [1, 2], "duplicates": [0, 3], "swelling": [0]}
    for only, rows in (expected | {"doubtful": [3]}).items():
        assert list(made.rows(only)) == rows
    assert list(made.rows("unreviewed", " DRUS")) == [1]
    assert not len(made.rows("edited", "x"))


def test_an_outlier_is_an_odd_eye_and_not_another_camera():
    rng = np.random.default_rng(0)
    avr, size = rng.normal(0.7, 0.04, 50), np.r_[np.full(48, 100.0), 400, 400]
    avr[7] = 1.1
    made = roster(avr=avr, zone_diameter_px=size, crae_px=size * rng.normal(0.1, 0.005, 50))
    assert list(made.rows("outliers")) == [7]
