import numpy as np
import pytest
from drawn_discs import DISC, RETINA, draw_disc, grey_of, marks_of
from scipy.special import ndtr
from skimage.feature import graycomatrix, graycoprops

from napari_retina.papilledema import features
from napari_retina.papilledema.boundary import CIRCLE
from napari_retina.papilledema.catalogue import FEATURES
from napari_retina.papilledema.region import DIAMETER, MIDDLE, RADII, SIZE

EVERYWHERE = np.ones((SIZE, SIZE), bool)


def measured(side=None, **drawing):
    values = marks_of(draw_disc(**drawing)).features(side)
    return {feature.key: value for feature, value in zip(FEATURES, values, strict=True)}


def test_the_groups_have_the_papers_sizes():
    groups = [feature.group for feature in FEATURES]
    assert groups == ["colour"] * 3 + ["texture"] * 9 + ["vessels"] * 6 + ["margin"] * 8


@pytest.mark.parametrize("diameter", [66, 94])
def test_a_soft_edge_is_found_to_a_twentieth_of_a_diameter(diameter):
    ellipse = marks_of(draw_disc(diameter=diameter, blur=(6, 6))).ellipse
    assert ellipse[2:4] == pytest.approx([diameter / 2] * 2, abs=4)


@pytest.mark.parametrize("blur", [1, 3])
def test_the_ellipse_follows_an_oval_under_vessels(blur):
    rgb = draw_disc(centre=(82, 76), diameter=76, aspect=1.15, blur=(blur, blur))
    ellipse = marks_of(rgb).ellipse
    assert ellipse[:2] == pytest.approx((82, 76), abs=1.5)
    assert sorted(ellipse[2:4]) == pytest.approx((38, 43.7), abs=2)


def test_colour_reads_the_eight_boundary_points():
    ramp = np.tile(np.arange(SIZE, dtype=float), (SIZE, 1))
    assert features.colour(ramp, CIRCLE) == pytest.approx([MIDDLE + 40, MIDDLE - 40, MIDDLE])


@pytest.mark.parametrize("blur", [2, 6])
def test_the_boundary_is_halfway_between_disc_and_retina(blur):
    found = measured(blur=(blur, blur), angles=())
    assert [found["F1"], found["F2"], found["F3"]] == pytest.approx(
        [grey_of((DISC + RETINA) / 2)] * 3, abs=12
    )


def test_texture_of_stripes_is_known():
    stripes = np.tile([0.0, 200.0], (SIZE, SIZE // 2))
    # Three of the four directions step between levels 0 and 31.
    shares = np.array([3, 3, 1, 1]) / 8
    entropy = -(shares * np.log2(shares)).sum()
    expected = [0.75 * 31**2, -0.5, (shares**2).sum(), 0.25 + 0.75 / 32, entropy, 0.75 * 31, 4, 0]
    assert features.texture(stripes, EVERYWHERE) == pytest.approx(expected, rel=0.01, abs=0.01)


def test_texture_agrees_with_scikit_image():
    levels = np.random.default_rng(0).integers(0, 32, (SIZE, SIZE)).astype(np.uint8)
    levels.sort(axis=1)
    matrix = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 32, symmetric=True)
    matrix = matrix.sum(axis=3, keepdims=True)
    names = ("contrast", "correlation", "ASM", "dissimilarity")
    found = np.array(features.texture(levels.astype(float), EVERYWHERE))[[0, 1, 2, 5]]
    assert found == pytest.approx([graycoprops(matrix, name).item() for name in names])


def test_texture_leaves_out_what_is_outside_the_field():
    grey = np.tile([0.0, 200.0], (SIZE, SIZE // 2))
    grey[:, :60] = 100
    seen = EVERYWHERE.copy()
    seen[:, :60] = False
    assert features.texture(grey, seen)[0] == pytest.approx(0.75 * 31**2, rel=0.01)


def test_a_blurred_disc_has_less_contrast():
    sharp, soft = measured(angles=()), measured(angles=(), blur=(6, 6))
    assert soft["F4"] < 0.4 * sharp["F4"]


@pytest.mark.parametrize("blur", [2, 4, 8])
def test_profile_steepness_is_that_of_a_gaussian_edge(blur):
    # Vessel removal and the slope each smooth by one pixel.
    slope = DIAMETER / np.sqrt(2 * np.pi * (blur**2 + 2))
    assert measured(blur=(blur, blur), angles=())["F12"] == pytest.approx(slope, rel=0.06)


def test_vascular_features_of_known_pieces():
    vessels = np.zeros((SIZE, SIZE), bool)
    vessels[70:74, 60:90] = vessels[20:22, 70:90] = True
    response = np.where(RADII < 0.5, 0.046, 0.096)
    percent = 100 / (np.pi * 40**2)
    expected = [120 * percent, 120 * percent, 80 * percent, 40 * percent, 0.5, 2]
    assert features.vascular(vessels, response, CIRCLE) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("blur", [1, 6])
def test_vessels_hidden_at_the_margin_break_in_two(blur):
    whole = measured(blur=(blur, blur))
    broken = measured(blur=(blur, blur), hidden=(0.45, 0.7))
    assert (whole["F18"], broken["F18"]) == (4, 8)
    # A whole vessel is 0.07 of a diameter wide and 0.8 long.
    assert whole["F15"] == pytest.approx(100 * 0.07 * 0.8 / (np.pi / 4), rel=0.2)
    assert broken["F13"] < whole["F13"] and broken["F15"] < 0.7 * whole["F15"]


@pytest.mark.parametrize("blur", [1, 6])
def test_the_edge_of_a_disc_is_no_vessel(blur):
    assert not marks_of(draw_disc(angles=(), blur=(blur, blur))).vessels.any()


@pytest.mark.parametrize("blur", [2, 5, 8])
def test_margin_is_the_mean_gradient_across_the_band(blur):
    half = 0.15 * DIAMETER / 2 * 13 / 12
    rise = 2 * ndtr(half / np.hypot(blur, 1)) - 1
    found = measured(blur=(blur, blur), angles=())
    for key in ("F19", "F20", "F21", "F22", "F23", "F24"):
        assert found[key] == pytest.approx(DIAMETER * rise / (2 * half), rel=0.05)
    assert (found["F25"], found["F26"]) == pytest.approx((1, 1), abs=0.02)


def test_the_soft_side_is_nasal_or_temporal_as_the_eye_says():
    left_eye, right_eye = (measured(side, blur=(8, 1)) for side in ("right", "left"))
    assert left_eye["F19"] == right_eye["F20"] < 0.7 * left_eye["F20"]
    assert left_eye["F25"] < 0.7 and right_eye["F25"] > 1.4


@pytest.mark.parametrize("seed", range(3))
def test_with_no_eye_a_mirror_image_has_the_same_features(seed):
    rng = np.random.default_rng(seed)
    rgb = draw_disc(blur=rng.uniform(1, 8, 2), angles=rng.uniform(0, 360, 5))
    mirrored = marks_of(rgb[:, ::-1].copy()).features()
    assert mirrored == pytest.approx(marks_of(rgb).features(), rel=0.02, abs=0.01)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("seen", [EVERYWHERE, ~EVERYWHERE])
def test_an_empty_region_has_finite_features(level, seen):
    assert np.isfinite(marks_of(np.full((SIZE, SIZE, 3), level, np.uint8), seen).features()).all()
