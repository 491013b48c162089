import cv2
import numpy as np
import pytest
from drawn_discs import draw_disc, landmarks_of

from napari_retina.papilledema.locate import bright_vascular_spot, candidate_discs
from napari_retina.photo.disc import Disc

FIELD = Disc(np.full(2, 255.5), 505).draw((512, 512)) > 127
DISC = Disc(np.array([240.0, 380.0]), 76)


def eye(centre=DISC.centre):
    return draw_disc(512, centre, 76, angles=(60, 100, 125, 235, 260, 300)) * FIELD[..., None]


@pytest.mark.parametrize("centre", [(240, 380), (270, 110), (256, 256)])
def test_the_disc_wins_over_a_brighter_patch_without_vessels(centre):
    rgb = eye(centre)
    cv2.circle(rgb, (60 if centre[1] > 200 else 440, 256), 36, (255, 245, 190), -1)
    assert bright_vascular_spot(rgb, FIELD, 80) == pytest.approx(centre, abs=19)


def test_the_two_methods_are_compared():
    def compare(disc):
        return candidate_discs(eye(), FIELD, landmarks_of(FIELD.shape, disc), close_up=False)

    places, disagree = compare(DISC)
    assert not disagree and places[0].diameter == pytest.approx(76, abs=1)
    assert compare(Disc(np.array([250.0, 150.0]), 76))[1]
    for doubtful in (None, Disc(np.array([250.0, 150.0]), 20)):
        places, disagree = compare(doubtful)
        assert disagree and DISC.radii(places[0].centre) < 0.25
