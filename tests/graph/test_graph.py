from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye
from scipy import ndimage
from skimage import morphology

from napari_retina.graph.build import build, trace
from napari_retina.graph.labels import label
from napari_retina.photo.disc import Disc
from napari_retina.photo.thinning import thin

SHAPE = (200, 300)
DISC = Disc(np.array([100.0, 0.0]), 30.0)


def strokes(*lines):
    """A soft likelihood from (start, end, width, peak) lines, with points as (x, y)."""
    likelihood = np.zeros(SHAPE, np.uint8)
    for start, end, width, peak in lines:
        cv2.line(likelihood, start, end, peak, width)
    return cv2.GaussianBlur(likelihood, (0, 0), 0.8)


def neutral():
    return np.zeros(SHAPE, np.float32)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_agrees_with_scikit_image(seed):
    blobs = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 90)), 3) > 0
    assert np.array_equal(thin(blobs), morphology.thin(blobs))


@pytest.mark.parametrize("width", [2.5, 4.3, 7.7, 15.2])
@pytest.mark.parametrize("degrees", [0, 17, 45])
def test_widths_and_centres_are_right_to_a_fraction_of_a_pixel(width, degrees):
    normal = np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    offset = (np.moveaxis(np.indices(SHAPE), 0, -1) - (100.3, 150)) @ normal
    likelihood = np.rint(255 * np.clip(width / 2 - abs(offset) + 0.5, 0, 1)).astype(np.uint8)
    segment = max(trace(likelihood, neutral()).segments, key=lambda s: s.length)
    assert segment.width == pytest.approx(width, abs=0.2)
    assert abs((segment.points[25:-25] - (100.3, 150)) @ normal).max() < 0.2


def test_a_trunk_that_runs_on_into_a_longer_thin_branch_keeps_its_width():
    likelihood = np.zeros(SHAPE, np.uint8)
    likelihood[94:106, 10:110] = likelihood[98:102, 110:290] = 255
    segment = max(trace(likelihood, neutral()).segments, key=lambda s: s.length)
    for column, width in ((60, 12), (200, 4)):
        assert segment.widths[abs(segment.points[:, 1] - column) < 20] == pytest.approx(width, 0.02)


def test_a_faint_stretch_stays_connected_where_one_threshold_breaks_it():
    likelihood = strokes(
        ((20, 100), (280, 100), 3, 70),
        ((20, 100), (110, 100), 3, 250),
        ((180, 100), (280, 100), 3, 250),
    )
    assert len(trace(likelihood, neutral()).segments) == 1
    assert len(trace(likelihood, neutral(), thresholds=(127,)).segments) == 2


def test_close_vessels_stay_apart_where_a_low_threshold_would_merge_them():
    likelihood = strokes(
        ((60, 103), (240, 103), 9, 70),
        ((20, 99), (280, 99), 3, 255),
        ((20, 107), (280, 107), 3, 255),
    )
    rows = sorted(
        np.median(s.points[:, 0]) for s in trace(likelihood, neutral()).segments if s.length > 200
    )
    assert rows == pytest.approx([99, 107], abs=0.6)


def test_a_central_light_reflex_does_not_split_a_vessel():
    likelihood = strokes(((20, 100), (280, 100), 9, 255), ((60, 100), (240, 100), 1, 20))
    (segment,) = trace(likelihood, neutral()).segments
    assert segment.width == pytest.approx(11, abs=0.5)


def test_a_short_gap_is_bridged_and_a_faint_speck_dropped():
    likelihood = strokes(
        ((20, 100), (140, 100), 5, 255),
        ((155, 100), (280, 100), 5, 255),
        ((50, 30), (90, 30), 3, 70),
    )
    (segment,) = trace(likelihood, neutral()).segments
    assert segment.length == pytest.approx(260, abs=6)


def test_a_branch_takes_its_trunks_kind_and_points_away_from_the_disc():
    likelihood = strokes(((10, 100), (280, 100), 7, 255), ((140, 100), (200, 20), 3, 255))
    logit = neutral()
    logit[94:107] = 4
    logit[:90] = -0.1
    alone = build(likelihood, logit, DISC, doubt=False)
    graph = build(likelihood, logit, DISC)
    assert sorted(s.kind for s in alone.segments) == ["artery", "artery", "uncertain"]
    assert {s.kind for s in graph.segments} == {"artery"}
    assert all(s.points[0, 1] < s.points[-1, 1] for s in graph.segments)
    trunk = min(graph.segments, key=lambda s: s.points[0, 1])
    assert len(graph.beyond(trunk.id)) == 3
    assert sorted(map(len, graph.vessels)) == [1, 2]


def test_what_crosses_an_artery_is_a_vein():
    likelihood = strokes(((10, 100), (280, 100), 7, 255), ((110, 10), (190, 190), 5, 255))
    graph = trace(likelihood, neutral())
    assert len(graph.segments) == 2
    assert graph.crossings == pytest.approx(np.array([[100, 150]]), abs=3)
    known = graph.with_segments(replace(s, evidence=8.0 * (s.length > 250)) for s in graph.segments)
    assert [s.kind for s in sorted(label(known, DISC).segments, key=lambda s: s.length)] == [
        "vein",
        "artery",
    ]


def test_links_between_an_artery_and_a_vein_beside_it_are_no_forks():
    rungs = [((x, 94), (x, 106), 2, 255) for x in (90, 130, 200)]
    likelihood = strokes(((10, 94), (280, 94), 6, 255), ((10, 106), (280, 106), 6, 255), *rungs)
    logit = np.where(np.arange(SHAPE[0]) < 100, 5, -5)[:, None] + neutral()
    graph = build(likelihood, logit.astype(np.float32), DISC)
    assert sorted(s.kind for s in graph.segments) == ["artery", "vein"]


@pytest.mark.parametrize("reach", [0, 30, 60])
def test_a_branch_that_comes_out_from_under_an_artery_belongs_to_the_vein_beyond(reach):
    artery = strokes(((10, 100), (280, 100), 8, 255))
    vein = strokes(((10, 88), (280, 88), 8, 255), ((140, 88), (140 + reach, 190), 5, 255))
    logit = np.where(artery > 100, 5, -5).astype(np.float32)
    graph = build(np.maximum(artery, vein), logit, DISC)
    assert sorted(s.kind for s in graph.segments) == ["artery", "vein", "vein", "vein"]
    branch = max(graph.segments, key=lambda s: s.points[:, 0].max())
    assert graph.parent[branch.id].kind == "vein" and len(graph.crossings) == 1


def test_a_line_that_joins_an_artery_to_a_vein_is_cut():
    logit = np.where(np.arange(SHAPE[1]) < 150, 5, -5) + neutral()
    graph = build(strokes(((10, 100), (280, 100), 5, 255)), logit.astype(np.float32), DISC)
    assert sorted(s.kind for s in graph.segments) == ["artery", "vein"]


@pytest.mark.parametrize("seed", range(6))
def test_any_likelihood_gives_a_sound_graph(seed):
    rng = np.random.default_rng(seed)
    noise, logit = (ndimage.gaussian_filter(rng.normal(size=SHAPE), 1 + seed) for _ in range(2))
    likelihood = np.clip(300 * noise / noise.std() - 50, 0, 255).astype(np.uint8)
    graph = build(
        likelihood, (4 * logit / logit.std()).astype(np.float32), DISC if seed % 2 else None
    )
    assert graph.segments
    for segment in graph.segments:
        assert len(segment.points) == len(segment.widths) >= 2
        assert np.isfinite(segment.points).all() and (segment.widths > 0).all()
    assert sorted(s.id for vessel in graph.vessels for s in vessel) == sorted(graph.by_id)


def test_the_labels_drawn_back_are_the_labels_given():
    eye = Eye().spokes([7, 8, 9], [10, 12, 11])
    eye.stroke([eye.at(2, -25), eye.at(2.4, 30)], 9, VEIN).spoke(95, 5, ARTERY)
    result = eye.analyze()
    assert np.array_equal(result.vessel_mask, eye.labels > 0)
    assert (result.artery_vein == eye.labels)[eye.labels > 0].mean() > 0.995
    assert (result.artery_vein[eye.labels == 3] == 3).mean() > 0.6
