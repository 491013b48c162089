import cv2
import numpy as np
import pytest
from drawn_discs import draw_disc, marks_of

from napari_retina.papilledema.legibility import why_illegible


def test_a_soft_margin_with_clear_vessels_can_be_judged():
    assert why_illegible(marks_of(draw_disc(blur=(10, 10), hidden=(0.3, 0.6)))) is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 5), "blurred"),
        (lambda rgb: rgb // 25 + 150, "faint"),
        (lambda rgb: cv2.multiply(rgb, (2, 2, 2)), "washed out"),
    ],
)
def test_a_spoilt_disc_gets_its_cause(spoil, cause):
    assert cause in why_illegible(marks_of(spoil(draw_disc())))


def test_half_a_disc_is_out_of_view():
    seen = np.tile(np.arange(160) < 90, (160, 1))
    assert "out of view" in why_illegible(marks_of(draw_disc(), seen))
