import numpy as np
import pytest
from drawn_discs import draw_disc

from napari_retina.papilledema import gabor
from napari_retina.papilledema.region import DIAMETER, RADII


def test_a_vessel_answers_alike_at_any_angle_and_exposure():
    peaks = [
        gabor.enhance((draw_disc(angles=[angle]) * gain).astype(np.uint8), DIAMETER)[1][
            (RADII > 0.65) & (RADII < 0.85)
        ].max()
        for angle, gain in ((0, 1), (9, 1), (45, 0.7), (100, 1), (203, 0.7))
    ]
    assert peaks == pytest.approx([np.mean(peaks)] * 5, rel=0.15)


def test_faint_pieces_are_kept_only_if_attached_or_long():
    response = np.zeros((160, 160), np.float32)
    response[20:24, 5:155] = 1.0
    attached, long, short = np.s_[24:34, 50:53], np.s_[80:83, 20:100], np.s_[120:123, 20:32]
    for piece in (attached, long, short):
        response[piece] = 0.55
    found = gabor.multilayer_threshold(response, np.ones((160, 160), bool), DIAMETER)
    assert found[20:24, 5:155].all() and found[attached].all() and found[long].all()
    assert not found[short].any()
