import cv2
import numpy as np
import pytest

from napari_retina.quality import grading

FIELD = np.ones((1000, 1000), bool)


def vessels(count, likelihood=255):
    drawn = np.zeros(FIELD.shape, np.uint8)
    for row in np.linspace(50, 950, count).astype(int):
        cv2.line(drawn, (0, row), (999, row), likelihood, 5)
    return drawn


def test_the_clear_length_is_that_of_the_centrelines():
    assert grading.clear_length(vessels(10), FIELD) == pytest.approx(10, rel=0.01)
    assert grading.clear_length(vessels(10, likelihood=120), FIELD) == 0


@pytest.mark.parametrize(
    ("green", "cause"), [(8, "underexposed"), (245, "overexposed"), (90, "blurred")]
)
def test_a_photograph_fails_by_its_vessels_and_the_light_names_the_cause(green, cause):
    rgb = np.full((*FIELD.shape, 3), green, np.uint8)
    assert cause in grading.grade(rgb, FIELD, vessels(1), 1).reason
    assert grading.grade(rgb, FIELD, vessels(12), 1).reason is None


def test_a_ring_cut_in_part_is_kept():
    assert grading.ring_out_of_view(0.6) is None
    assert "30%" in grading.ring_out_of_view(0.3)
    assert "56%" in grading.ring_out_of_view(0.569)


@pytest.mark.parametrize(("diameter", "refused"), [(140, False), (220, False), (290, True)])
def test_a_disc_must_fit_its_vessels(diameter, refused):
    assert bool(grading.disc_too_large(diameter, [3, 9, 8, 5])) == refused
