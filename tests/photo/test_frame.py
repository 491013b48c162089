import cv2
import numpy as np
import pytest

from napari_retina.photo.disc import Disc
from napari_retina.photo.field import find_field
from napari_retina.photo.frame import Frame


def photograph(border=0, shape=(600, 900), radius=280):
    rgb = np.full((*shape, 3), border, np.uint8)
    return cv2.circle(rgb, (shape[1] // 2, shape[0] // 2), radius, (190, 90, 40), -1)


def extent(rgb):
    outline = find_field(rgb)
    return [*outline.min(axis=0), *outline.max(axis=0)]


@pytest.mark.parametrize("border", [0, 25, 255], ids=["black", "film", "white"])
def test_the_field_is_found_in_any_border(border):
    assert extent(photograph(border)) == pytest.approx([20, 170, 580, 730], abs=3)


def test_a_grey_border_inside_a_black_one_is_not_field():
    scanned = np.pad(photograph(border=25), [(40, 40), (40, 40), (0, 0)])
    assert extent(scanned) == pytest.approx([60, 210, 620, 770], abs=3)


def test_a_dim_halo_around_the_field_is_not_field():
    halo = photograph(radius=295) // 9
    assert extent(np.maximum(halo, photograph())) == pytest.approx([20, 170, 580, 730], abs=3)


def test_a_burnt_in_date_is_not_field():
    rgb = cv2.putText(photograph(), "2026-03-14", (5, 585), 0, 1.5, (255, 255, 255), 4)
    assert extent(rgb) == pytest.approx([20, 170, 580, 730], abs=3)


def test_a_dark_side_is_still_field():
    rgb = (photograph() * np.clip(np.linspace(-0.3, 1.6, 900), 0.12, 1)[:, None]).astype(np.uint8)
    assert extent(rgb) == pytest.approx([20, 170, 580, 730], abs=3)


def test_a_picture_without_a_border_is_all_field():
    assert extent(photograph(radius=2000)) == [0, 0, 599, 899]


@pytest.mark.parametrize("shape", [(300, 420), (2400, 3100)])
def test_points_and_masks_come_back_from_the_frame_where_they_were(shape):
    frame = Frame(shape, find_field(photograph(shape=shape, radius=shape[0] * 4 // 7)))
    centre = np.array(shape) * 0.43
    mask = Disc(centre, shape[0] / 5).draw(shape) > 127
    framed = Disc.of(frame.take_mask(mask))
    assert max(frame.shape) == 1024
    assert frame.to_photo(framed.centre) == pytest.approx(centre, abs=0.3)
    assert frame.to_frame(centre) == pytest.approx(framed.centre, abs=0.3)
    assert framed.diameter / frame.scale == pytest.approx(shape[0] / 5, rel=0.005)
    assert ((frame.put(frame.take_mask(mask)) > 127) != mask).sum() < 0.005 * mask.sum()
