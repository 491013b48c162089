import numpy as np
import pytest

from napari_retina.evaluation.masks import artery_vein_scores
from napari_retina.evaluation.masks_folder import labelled_rows
from napari_retina.photo.labels import dice


def test_dice():
    a, b = np.arange(10) < 4, np.arange(10) < 6
    assert (dice(a, b), dice(a, a), dice(a, ~a)) == (0.8, 1, 0)


def test_artery_vein_is_scored_on_centrelines_whatever_the_widths():
    truth = np.zeros((60, 100), np.uint8)
    truth[10], truth[30], truth[50] = 1, 2, 2
    found = np.zeros_like(truth)
    found[5:16, :75], found[5:16, 75:], found[32], found[50] = 1, 2, 2, 4
    assert artery_vein_scores(truth, found, reach=2) == pytest.approx(
        {
            "av_sensitivity": 0.75,
            "av_specificity": 1,
            "av_balanced_accuracy": 0.875,
            "av_coverage": 2 / 3,
        }
    )
    assert artery_vein_scores(truth, found * 0, reach=2) == {"av_coverage": 0}


def test_test_rows_are_the_default_where_there_are_any(tmp_path):
    (tmp_path / "index.csv").write_text(
        "Image;Set;Split;Vessels\na;one;train;m\nb;one;Test;m\nc;two;train;m\nd;two;test;\n"
    )

    def chosen(*options):
        rows, split = labelled_rows(tmp_path, *options)
        return "".join(rows["image"]), split

    assert [chosen(), chosen("all"), chosen(None, ["TWO"])] == [
        ("b", "test"),
        ("abc", "all"),
        ("c", "all"),
    ]
    with pytest.raises(ValueError, match="only in one, two"):
        chosen(None, ["three"])
