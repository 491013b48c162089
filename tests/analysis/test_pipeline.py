import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data
from drawn import Eye
from PIL import Image

import napari_retina as nr
from napari_retina.analysis import pipeline
from napari_retina.analysis.inputs import Overrides
from napari_retina.networks.run import Networks
from napari_retina.photo.labels import dice

SAMPLE = skimage.data.retina()


@pytest.fixture(scope="module")
def sample():
    return nr.analyze(SAMPLE, pixel_size_um=9.0)


def assert_whole(result, shape):
    """What every result promises, whatever the picture."""
    assert list(result.measurements) == list(nr.CATALOGUE)
    for name, value in result.measurements.items():
        if value is None:
            assert result.reasons[name].endswith("."), name
        else:
            assert type(value) is nr.CATALOGUE[name].type, name
            assert not isinstance(value, float) or np.isfinite(value), name
    assert result.vessel_mask.shape == result.disc_mask.shape == result.artery_vein.shape == shape
    assert (result.vessel_mask.dtype, result.disc_mask.dtype, result.artery_vein.dtype) == (
        bool,
        bool,
        np.uint8,
    )
    assert list(result.nodes) == ["x", "y", "width_px", "kind", "segment"]
    assert set(result.nodes.segment) == set(result.segments.segment)
    assert result.graph.number_of_edges() == len(result.segments)


def numbers(result):
    return {name for name, value in result.measurements.items() if type(value) in (int, float)}


def test_the_sample_is_measured(sample):
    said = sample.measurements
    assert_whole(sample, SAMPLE.shape[:2])
    assert (sample.status, sample.reason) == ("ok", "")
    assert (said["eye"], said["centring"], said["gradable"], said["swelling"]) == (
        "left",
        "macula",
        True,
        False,
    )
    assert (said["disc_x"], said["disc_y"]) == pytest.approx((220, 645), abs=25)
    assert (said["fovea_x"], said["fovea_y"]) == pytest.approx((700, 700), abs=30)
    assert 0.5 < said["avr_low"] < said["avr"] < said["avr_high"] < 1
    assert said["crae_um"] == pytest.approx(9 * said["crae_px"])
    assert 0.6 < said["coverage_zone_b"] < 0.9
    assert sample.segments.in_avr.sum() == 2 * said["avr_vessels"]
    assert (
        sample.vessel_mask[
            sample.nodes.y.round().astype(int), sample.nodes.x.round().astype(int)
        ].mean()
        > 0.97
    )


def test_two_runs_give_identical_numbers(sample):
    assert nr.analyze(SAMPLE, pixel_size_um=9.0).measurements == sample.measurements


def test_mirroring_swaps_the_eye(sample):
    said = nr.analyze(SAMPLE[:, ::-1]).measurements
    assert said["eye"] == "right"
    assert said["disc_x"] == pytest.approx(1410 - sample.measurements["disc_x"], abs=3)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.zeros((400, 500, 3), np.uint8), "black"),
        (np.full((400, 500, 3), (200, 90, 40), np.uint8), "blank"),
        (SAMPLE[::40, ::40], "under 64 pixels"),
        (SAMPLE[700:701], "under 64 pixels"),
        (skimage.data.chelsea(), "does not look like a retina"),
        (
            np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8),
            "does not look like a retina",
        ),
        (
            np.random.default_rng(1).integers(0, 256, SAMPLE.shape, np.uint8)
            * (SAMPLE[..., :1] > 20),
            "all grain",
        ),
        ((255 - SAMPLE[..., 1]) * (SAMPLE[..., 0] > 20), "not a"),
    ],
    ids=["black", "blank", "thumbnail", "one row", "cat", "noise", "round noise", "angiogram"],
)
def test_what_is_no_fundus_photograph_gets_a_reason_and_no_number(picture, cause):
    result = nr.analyze(picture)
    assert_whole(result, picture.shape[:2])
    assert not numbers(result)
    assert result.status == "ungradable"
    assert cause in result.reasons["avr"] == result.reasons["swelling"]


def test_a_file_that_cannot_be_read_raises(tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    Image.fromarray(SAMPLE).save(whole := tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes(whole.read_bytes()[:20_000])
    for name, cause in (("notes.png", "text"), ("cut.jpg", "truncated|cut short")):
        with pytest.raises(nr.UnreadablePhoto, match=cause):
            nr.analyze(tmp_path / name)


def test_a_blurred_photograph_has_no_vascular_numbers_until_a_person_says_so():
    result = nr.analyze(cv2.GaussianBlur(SAMPLE, (0, 0), 16))
    assert result.measurements["gradable"] is False
    assert "blurred" in result.reasons["gradable"] == result.reasons["tortuosity"]
    assert not {
        name
        for name in numbers(result)
        if nr.CATALOGUE[name].group in ("calibre", "tortuosity", "geometry")
    }
    assert "blurred" not in result.with_gradable(True).reasons.get("avr", "")


def test_a_field_without_the_disc_says_so():
    macula = (
        cv2.circle(np.zeros((900, 900), np.uint8), (450, 450), 450, 1, -1)[..., None]
        * SAMPLE[255:1155, 440:1340]
    )
    result = nr.analyze(macula)
    assert result.reasons["avr"] == result.reasons["disc_x"] == "No optic disc is in view."
    assert result.measurements["swelling"] is None
    assert result.vessel_mask.any() and not result.disc_mask.any()


def test_a_red_free_photograph_gets_what_needs_no_colour(sample):
    result = nr.analyze(SAMPLE[..., 1])
    assert "without colour" in result.reasons["avr"] == result.reasons["tortuosity_vein"]
    assert dice(result.vessel_mask, sample.vessel_mask) > 0.8
    assert result.measurements["tortuosity"] == pytest.approx(
        sample.measurements["tortuosity"], rel=0.3
    )
    assert set(result.segments.kind) == {"uncertain"}


@pytest.mark.parametrize("framing", [None, "disc"])
def test_a_close_up_gets_the_swelling_finding_alone(framing):
    result = nr.analyze(SAMPLE[450:850, 40:440], framing=framing)
    assert (result.status, result.measurements["framing"], result.measurements["swelling"]) == (
        "ok",
        "disc",
        False,
    )
    assert {nr.CATALOGUE[name].group for name in numbers(result)} == {"swelling"}


def test_a_swollen_disc_does_not_set_the_rings(sample):
    said = sample.with_swelling(True).measurements
    assert (sample.measurements["zone_source"], said["zone_source"]) == ("disc", "fovea")
    assert said["zone_diameter_px"] == pytest.approx(said["disc_fovea_px"] / 2.55)
    assert said["crve_px"] is not None and said["cup_disc_ratio"] is None
    given = sample.changed(overrides=Overrides(disc=sample.disc_map, swelling=True)).measurements
    assert (given["zone_source"], given["zone_diameter_px"]) == ("given", given["disc_diameter_px"])


def test_a_swollen_disc_that_the_network_misses_is_still_measured_around(sample, monkeypatch):
    lost = replace(sample.maps.landmarks, disc=np.zeros_like(sample.disc_map))
    monkeypatch.setattr(Networks, "landmarks", lambda *_: lost)
    monkeypatch.setattr(pipeline, "judge_disc", lambda _: replace(sample.finding, swollen=True))
    said = nr.analyze(SAMPLE).measurements
    assert said["zone_source"] == "fovea"
    assert said["disc_x"] == pytest.approx(sample.measurements["disc_x"], abs=10)
    assert said["crve_px"] == pytest.approx(sample.measurements["crve_px"], rel=0.15)


def test_masks_are_measured_whatever_the_photograph_shows():
    eye = Eye().spokes([7, 8, 9], [10, 12, 11])
    spot = cv2.circle(eye.photo, (150, 150), 120, (200, 120, 60), -1)
    for photo in (cv2.resize(skimage.data.chelsea(), (800, 800)), spot):
        result = nr.analyze(photo, disc=eye.disc, artery_vein=eye.labels)
        assert_whole(result, (800, 800))
        assert result.measurements["avr"] == pytest.approx(
            eye.analyze().measurements["avr"], abs=0.005
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"disc": np.ones((5, 5))}, "shape"),
        ({"artery_vein": np.full((80, 80), 255)}, "1 artery"),
        ({"pixel_size_um": 0}, "micrometres"),
        ({"framing": "macula"}, "framing"),
        ({"weights": "no such folder"}, "weights"),
    ],
)
def test_a_wrong_argument_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        nr.analyze(np.zeros((80, 80, 3), np.uint8), **options)


def test_importing_the_package_and_the_command_loads_nothing_heavy():
    code = "import sys, napari_retina, napari_retina.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "napari", "qtpy", "pandas", "scipy", "numpy"} & set(loaded.stdout.split())


def test_a_thumbnail_gets_no_calibres_until_a_person_says_so():
    small, enough = (
        nr.analyze(cv2.resize(skimage.data.retina(), (side, side), interpolation=cv2.INTER_AREA))
        for side in (200, 330)
    )
    assert small.measurements["avr"] is None and small.measurements["gradable_score"] < 0.5
    assert "too small" in small.reasons["avr"]
    assert small.with_gradable(True).measurements["avr"] > 0
    assert enough.measurements["gradable"]
