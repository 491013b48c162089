import numpy as np
import pandas as pd
import pytest
from made_up_discs import made_up

from napari_retina.evaluation import papilledema, papilledema_report


@pytest.fixture(scope="module")
def experiments():
    """Only F15 and F16 tell the classes apart, and every eye has three near copies."""
    discs = made_up({"swollen": {14: 5, 15: -5}}, ("normal", "swollen", "pseudo"), 24, copies=3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(papilledema, "FOLDS", 2)
        return papilledema.run_experiments(discs)


def test_the_signal_is_found(experiments):
    top = experiments.ranking.head(2).set_index("feature")["score"]
    # Two sets of 72 that do not overlap.
    assert dict(top) == pytest.approx({"F15": 10.36, "F16": -10.36}, abs=0.05)
    assert list(experiments.top_k["top"]) == list(range(1, 27))
    assert experiments.top_k["accuracy"][1] > 0.95
    assert len(experiments.groups) == 15
    assert experiments.groups.set_index("groups")["accuracy"]["vessels"] > 0.93


def test_copies_of_an_eye_do_not_leak_across_folds(experiments):
    eyes = experiments.predictions["file"].str[:-2]
    assert (experiments.predictions.groupby(eyes)["fold"].nunique() == 1).all()
    noise = experiments.groups[~experiments.groups["groups"].str.contains("vessels")]
    assert noise["accuracy"].mean() == pytest.approx(0.5, abs=0.13)


def test_counts_and_wilson_intervals():
    states = np.array(["swollen"] * 6 + ["normal"] * 10 + ["pseudo"] * 2)
    found = papilledema.performance(states, np.array([1] * 7 + [-1] * 10 + [1]))
    assert (found["accuracy"], found["specificity"]) == (15 / 16, 0.9)
    assert (found["pseudo_specificity_count"], found["pseudo_specificity_of"]) == (1, 2)
    assert found["sensitivity_low"] == pytest.approx(6 / (6 + 1.96**2), abs=1e-3)


def test_the_report(experiments, tmp_path):
    papilledema_report.write_report(experiments, {"x.png": "Blurred."}, tmp_path)
    assert list(pd.read_csv(tmp_path / "summary.csv")["sensitivity_of"]) == [72, 72]
    assert pd.read_csv(tmp_path / "left_out.csv").to_numpy().tolist() == [["x.png", "Blurred."]]
    assert len(list(tmp_path.glob("plots/*.png"))) == 4
    assert "of 144" in papilledema_report.describe(experiments)
