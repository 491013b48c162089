import cv2
import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye

from napari_retina.training import augment
from napari_retina.training.crowding import crowd


@pytest.mark.parametrize("seed", range(3))
def test_a_drawn_reflex_brightens_the_middle_of_a_wide_vessel_alone(seed):
    vessels = np.zeros((64, 64), np.uint8)
    vessels[15:26], vessels[45:47] = 255, 255
    contrast = np.dstack([vessels / np.float32(-100)] * 3)
    before = contrast.copy()
    augment.add_reflex(contrast, vessels, np.random.default_rng(seed))
    gain = (contrast - before).mean(axis=(1, 2))
    assert abs(gain.argmax() - 20) <= 1 and gain.max() > 0.3
    assert gain[[15, 25, 45, 46]].max() < 0.1 * gain.max()


@pytest.mark.parametrize("seed", range(4))
def test_a_view_is_centred_on_its_spot(seed):
    image = np.zeros((200, 200, 1), np.float32)
    image[58:63, 128:133] = 1
    view = augment.random_view(np.array([60.0, 130.0]), 0.8, 41, np.random.default_rng(seed))
    assert np.argwhere(augment.cut(image, view, 41)[..., 0] > 0.5).mean(axis=0) == pytest.approx(
        [20, 20], abs=0.3
    )


@pytest.mark.parametrize("seed", range(3))
def test_crowding_lays_vessels_beside_the_other_kind_in_their_own_colour(seed):
    eye = Eye().spokes([7, 8, 7], [10, 9, 10])
    colours = np.array([(200, 110, 60), (180, 80, 50), (130, 45, 40)], np.uint8)
    masks = np.dstack([eye.labels == ARTERY, eye.labels == VEIN]).astype(np.uint8) * 255
    rgb, crowded = crowd(colours[eye.labels], masks, eye.centre, np.random.default_rng(seed))
    assert (crowded >= masks).all()
    for index, kind in enumerate((ARTERY, VEIN)):
        added = (crowded[..., index] > 240) & (eye.labels == 0) & (crowded[..., 1 - index] == 0)
        beside = cv2.dilate(masks[..., 1 - index], np.ones((25, 25), np.uint8)) > 0
        assert added.sum() > 1000 and beside[added].mean() > 0.5
        assert np.median(rgb[added], axis=0) == pytest.approx(colours[kind], abs=6)
    untouched = cv2.dilate(crowded.max(axis=2), np.ones((9, 9), np.uint8)) == 0
    assert np.percentile(abs(rgb[untouched].astype(int) - colours[0]), 99.5) <= 1


@pytest.mark.parametrize("seed", range(4))
def test_the_moved_edge_passes_near_the_disc_and_keeps_it_in_view(seed):
    rgb, field = np.full((400, 400, 3), 120, np.uint8), np.ones((400, 400), bool)
    _, cut = augment.near_the_edge(rgb, field, np.array([200, 190]), np.random.default_rng(seed))
    assert 23 < cv2.distanceTransform(cut.view(np.uint8), cv2.DIST_L2, 5)[200, 190] < 92


def test_a_hidden_macula_is_no_darker_than_the_retina_around_it():
    distance = np.hypot(*np.mgrid[-128:128, -128:128]) / 35
    rgb = ((1 - 0.4 * np.exp(-((distance / 0.4) ** 2)))[..., None] * (200, 110, 60)).astype(
        np.uint8
    )
    views = [augment.hide_macula(rgb, distance, np.random.default_rng(seed)) for seed in range(15)]
    usual = np.median(views, axis=0)[..., 1]
    assert usual[distance < 0.2].mean() > 0.9 * usual[abs(distance - 1) < 0.1].mean()
