"""The shipped classifier, on the sample photograph. Its disc is given, so no U-Net runs."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from drawn_discs import landmarks_of
from made_up_discs import made_up

from napari_retina.evaluation.papilledema_stress import ALTERATIONS
from napari_retina.networks.run import Networks
from napari_retina.papilledema.finding import assess, is_close_up
from napari_retina.photo.disc import Disc
from napari_retina.photo.frame import resize, square_crop
from napari_retina.photo.read import read_photo
from napari_retina.training import swelling
from napari_retina.training.swelling_labels import read_labels
from napari_retina.training.swelling_set import framed

INDEX = Path(__file__).parents[3] / "shared" / "data" / "index.csv"
RGB = resize(skimage.data.retina(), (1024, 1024))
FIELD = Disc(np.full(2, 511.5), 1000).draw((1024, 1024)) > 127
ALL = np.ones((1024, 1024), bool)
DISC = Disc(np.array([467.0, 165.0]), 150)
MACULA = Disc(np.array([500.0, 520.0]), 150)
TO_THE_RIGHT = np.array([0.0, 1.0])


def judge(rgb=RGB, field=FIELD, outlined=DISC, temporal=TO_THE_RIGHT, close_up=False, **options):
    landmarks = landmarks_of(field.shape, outlined, temporal)
    return assess(rgb, field, landmarks, close_up=close_up, **options)


def test_a_normal_disc():
    finding = judge()
    assert (finding.swollen, finding.reason, finding.needs_review) == (False, None, False)
    assert finding.probability + finding.pseudo_probability < 0.2
    assert list(finding.features) == [f"F{n}" for n in range(1, 27)]


def test_a_mirror_image_is_the_other_eye_with_the_same_finding():
    left = judge()
    mirrored = Disc(np.array([467.0, 1023 - 165]), 150)
    right = judge(RGB[:, ::-1].copy(), FIELD, mirrored, -TO_THE_RIGHT)
    assert (left.temporal_side, right.temporal_side) == ("right", "left")
    assert np.log(right.probability) == pytest.approx(np.log(left.probability), abs=0.15)
    assert right.features["F20"] == pytest.approx(left.features["F20"], rel=0.03)
    assert left.for_eye("left").features == left.features
    assert left.for_eye("right").features["F19"] == left.features["F20"]


@pytest.mark.parametrize("name", ["blurred", "sharpened", "hazy orange", "cool"])
def test_another_camera_does_not_make_it_swollen(name):
    assert judge(ALTERATIONS[name](RGB, FIELD, DISC, False)).swollen is False


@pytest.mark.parametrize("sigma", [4, 6, 9, 14])
def test_more_blur_ends_in_no_finding_not_in_swelling(sigma):
    finding = judge(cv2.GaussianBlur(RGB, (0, 0), sigma))
    assert not finding.swollen
    if sigma >= 9:
        assert finding.probability is None and "blurred" in finding.reason


@pytest.mark.parametrize("outlined", [True, False])
def test_a_close_up_is_recognised_and_judged_alike(outlined):
    crop = square_crop(RGB, DISC.centre + np.array([0, 60]), 360, 1024)
    disc = Disc(np.array([511.5, 511.5 - 60 * 1024 / 360]), 150 * 1024 / 360) if outlined else None
    assert is_close_up(crop, ALL, landmarks_of(ALL.shape, disc))
    finding = judge(crop, ALL, disc, close_up=True)
    assert (finding.swollen, finding.temporal_side) == (False, None)
    assert finding.needs_review is not outlined


def test_a_whole_field_is_no_close_up_even_without_its_border():
    assert not is_close_up(RGB, FIELD, landmarks_of(FIELD.shape, DISC))
    square = square_crop(RGB, np.array([511.5, 440]), 760, 1024)
    disc = Disc((DISC.centre - (511.5, 440)) * 1024 / 760 + 511.5, 150 * 1024 / 760)
    assert not is_close_up(square, ALL, landmarks_of(ALL.shape, disc))


def test_a_wrong_outline_is_passed_over_and_flagged():
    finding = judge(outlined=MACULA)
    assert finding.needs_review and DISC.radii(finding.centre) < 0.4


@pytest.mark.parametrize("outlined", [None, MACULA])
def test_no_disc_in_view_is_never_normal(outlined):
    finding = judge(field=FIELD & (np.arange(1024) > 380), outlined=outlined)
    assert finding.swollen is finding.probability is finding.pseudo_probability is None
    assert "No optic disc" in finding.reason


def test_a_given_disc_is_used_as_given():
    given = Disc(DISC.centre + 5, 140)
    finding = judge(outlined=MACULA, disc=given)
    assert (list(finding.centre), finding.diameter) == (list(given.centre), 140)
    assert not finding.needs_review


@pytest.mark.parametrize("centre", [(0, 0), (512, 5), (1023, 1023)])
def test_a_given_disc_outside_the_field_gets_a_reason(centre):
    assert "out of view" in judge(disc=Disc(np.array(centre, float), 150)).reason


def test_a_labs_own_classifier_is_the_one_that_judges(tmp_path):
    # To this lab, a bright boundary (F1 to F3) is swelling.
    discs = made_up({"normal": dict.fromkeys(range(3), 0), "swollen": dict.fromkeys(range(3), 170)})
    for sample in discs.samples:
        sample.plain[:, 3:26] += list(judge_once().features.values())[3:]
    swelling.train(discs, paper=True).save(tmp_path / "own.safetensors")
    finding = judge(classifier=tmp_path / "own.safetensors")
    assert finding.swollen and finding.pseudo_probability is None


@cache
def judge_once():
    return judge()


def test_judging_needs_no_scikit_learn():
    code = "import sys, napari_retina.papilledema.finding; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif(not INDEX.exists(), reason="The labelled photographs are not here.")
def test_swollen_discs_stay_swollen_when_sharpened_or_set_in_a_whole_field():
    networks, said = Networks("cpu"), []
    cases = [c for c in read_labels(INDEX) if c.state == "swollen" and not c.test]
    for case in cases[::45]:
        rgb, field, landmarks = framed(read_photo(case.path).rgb, networks)
        first = assess(rgb, field, landmarks, close_up=True)
        for name, close_up in (("sharpened", True), ("other framing", False)):
            altered = ALTERATIONS[name](rgb, field, Disc(first.centre, first.diameter), True)
            said.append(assess(*framed(altered, networks), close_up=close_up).swollen)
    assert said.count(True) >= len(said) - 1 == 7
