from pathlib import Path

import numpy as np
import pytest

from napari_retina.evaluation.agreement import agreement, category_agreement, icc
from napari_retina.evaluation.agreement_tables import compare_tables
from napari_retina.study.tables import UnreadableTable

TABLE_III = Path(__file__).parent / "table_iii.csv"


def test_the_papers_table():
    (system,), _ = compare_tables(TABLE_III, TABLE_III, ["system"], ["reference"])
    (observer,), _ = compare_tables(TABLE_III, TABLE_III, ["Obs. 2"], ["Reference"])
    assert system.figures.n == 40
    assert system.figures.mean_error == pytest.approx(0.066, abs=0.0005)
    assert system.figures.constant_error == pytest.approx(0.0595)
    assert observer.figures.mean_error == pytest.approx(0.052, abs=0.0005)


def test_shrout_and_fleiss_example():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc(np.array(ratings)) == pytest.approx(0.29, abs=0.005)


def test_limits_of_agreement():
    figures = agreement(np.array([2.0, 4, 6]), np.array([1.0, 2, 3]))
    assert (figures.bias, figures.lower_limit, figures.upper_limit) == pytest.approx(
        (2, 0.04, 3.96)
    )
    assert (figures.pearson, figures.icc) == pytest.approx((1, 6 / 13))


def test_a_figure_without_a_value_is_none():
    figures = agreement(np.ones(3), np.ones(3))
    assert (figures.mean_error, figures.pearson, figures.icc) == (0, None, None)


def test_kappa():
    pairs = np.repeat([["y", "y"], ["y", "n"], ["n", "y"], ["n", "n"]], [20, 5, 10, 15], axis=0)
    figures = category_agreement(*pairs.T)
    assert (figures.agreed, figures.constant_agreed, figures.kappa) == pytest.approx(
        (0.7, 0.6, 0.4)
    )


@pytest.fixture
def compare(tmp_path):
    (results := tmp_path / "results.csv").write_text(
        "file,status,avr,swelling,eye\na.png,ok,0.6,False,left\nb.png,ok,0.7,True,right\n"
        "c.png,ok,0.8,False,left\nd.png,ungradable,,,\n"
    )

    def compare(text, *columns):
        (reference := tmp_path / "graders.csv").write_text(text)
        return compare_tables(results, reference, *columns)

    return compare


def test_rows_pair_by_name_and_every_shared_column_is_compared(compare):
    (avr, swelling, eye), notes = compare(
        "Image;AVR;Swelling;Eye\nC;0,7;no;OS\nx;0,1;no;L\nd;0,5;no;R\nb;0,7;1;OD\nA.PNG;0,6;Yes;L\n"
    )
    assert (avr.figures.n, avr.withheld, avr.figures.bias) == (3, 1, pytest.approx(0.1 / 3))
    assert (swelling.figures.agreed, eye.figures.agreed) == (pytest.approx(2 / 3), 1)
    assert notes == ["Rows of graders.csv that match no photograph (1): row 3 (x)."]


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("file,ratio\na,1", [], "share no column"),
        ("file,ratio\na,1", [["crae"]], 'no column "crae"'),
        ("file,avr\na,0.6\nb,0.7\nc,poor", [], 'Row 4 .* "poor"'),
        ("file,avr\na,0.6\nb,0.7\nc,0.7\na,0.7", [], "give each grader a column"),
        ("file,avr\na,0.6\nb,0.7\nd,0.7", [], "for 2 photographs"),
    ],
)
def test_what_cannot_be_compared_says_why(text, columns, cause, compare):
    with pytest.raises(UnreadableTable, match=cause):
        compare(text, *columns)
