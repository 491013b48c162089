from dataclasses import replace

import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye, knudtson, true_avr

import napari_retina as nr
from napari_retina.measures import equivalents

ARTERIES, VEINS = [7, 8, 9, 6], [10, 12, 11, 9]


def test_knudtson_sorts_again_after_each_round():
    # 10 with 2 and 9 with 3 give 8.974 and 8.348; the carried 8 pairs with the former.
    expected = 0.88 * np.hypot(0.88 * np.hypot(8.974, 8), 8.348)
    assert equivalents.knudtson([9, 2, 8, 10, 3], "artery") == pytest.approx(expected, abs=1e-3)


def test_parr_hubbard_of_one_pair():
    assert equivalents.parr_hubbard([100, 80], "artery") == pytest.approx(13897.24**0.5)
    assert equivalents.parr_hubbard([100, 80], "vein") == pytest.approx(14158.05**0.5)


@pytest.mark.parametrize("seed", range(8))
def test_avr_of_three_to_eight_vessels_at_any_angle(seed):
    rng = np.random.default_rng(seed)
    arteries, veins = rng.uniform(4, 10, 3 + seed % 6), rng.uniform(6, 14, rng.integers(3, 9))
    said = Eye().spokes(arteries, veins, turn=rng.uniform(0, 360)).analyze().measurements
    assert said["avr"] == pytest.approx(true_avr(arteries, veins), abs=0.02)
    assert said["avr_vessels"] == min(len(arteries), len(veins), 6)
    assert said["avr_low"] < said["avr"] < said["avr_high"]


@pytest.mark.parametrize("turn", [3, 27, 41])
@pytest.mark.parametrize(
    ("radius", "counted"), [(0.8, [7, 8]), (1.1, [7, 8]), (1.42, [10]), (1.8, [10])]
)
def test_a_fork_gives_its_trunk_or_its_branches(radius, counted, turn):
    eye = Eye()
    for place, width in enumerate([10, 12, 11, 9, 13]):
        eye.spoke(turn + 50 + 65 * place, width, VEIN)
    for place, width in enumerate([7, 6, 8]):
        eye.spoke(turn + 82 + 65 * place, width, ARTERY)
    eye.spoke(turn, 10, ARTERY, outer=radius)
    for side, width in ((-1, 7), (1, 8)):
        eye.stroke([eye.at(radius, turn), eye.at(radius + 1.2, turn + side * 16)], width, ARTERY)
    said = eye.analyze().measurements
    assert said["avr_vessels"] == 3 + len(counted)
    assert said["avr"] == pytest.approx(
        true_avr([7, 6, 8, *counted], [10, 12, 11, 9, 13]), abs=0.02
    )


@pytest.mark.parametrize("slant", [6, 10, 18])
@pytest.mark.parametrize("turn", [5, 38])
def test_vessels_that_cross_in_the_ring_keep_their_widths(slant, turn):
    eye = Eye()
    for place, (artery, vein) in enumerate(zip(ARTERIES, VEINS, strict=True)):
        angle = turn + 90 * place
        eye.stroke([eye.at(0.6, angle - 2 * slant), eye.at(2.4, angle + slant)], artery, ARTERY)
        eye.stroke([eye.at(0.6, angle + 2 * slant), eye.at(2.4, angle - slant)], vein, VEIN)
    said = eye.analyze().measurements
    assert said["avr"] == pytest.approx(true_avr(ARTERIES, VEINS), abs=0.02)
    assert (said["avr_vessels"], said["crossings"], said["branches"]) == (4, 4, 0)


def test_an_artery_that_touches_a_vein_all_along_is_measured_apart():
    eye = Eye().spokes(ARTERIES, VEINS, turn=22)
    eye.stroke(
        [eye.at(0.6, 0) + np.array([10.5, 0]), eye.at(3, 0) + np.array([10.5, 0])], 8, ARTERY
    ).spoke(0, 12, VEIN)
    eye.labels[406, 480:750] = ARTERY
    said = eye.analyze().measurements
    assert said["avr_vessels"] == 5
    assert said["avr"] == pytest.approx(true_avr([*ARTERIES, 8], [*VEINS, 12]), abs=0.02)


def test_a_vessel_that_stops_inside_the_ring_is_not_counted():
    eye = (
        Eye()
        .spokes(ARTERIES, VEINS)
        .spoke(30, 14, ARTERY, outer=1.3)
        .spoke(75, 14, ARTERY, inner=1.2)
    )
    assert eye.analyze().measurements["avr"] == pytest.approx(true_avr(ARTERIES, VEINS), abs=0.01)


def cropped(eye, radius):
    """Analyse an eye whose picture ends this many disc diameters to the left of the disc."""
    kept = np.s_[:, round(eye.at(radius, 180)[1]) :]
    return nr.analyze(eye.photo[kept], disc=eye.disc[kept], artery_vein=eye.labels[kept])


@pytest.mark.parametrize("radius", [0.75, 0.9, 1.1, 1.3])
@pytest.mark.parametrize("turn", [3, 20])
def test_vessels_that_leave_the_field_early_still_count(radius, turn):
    arteries, veins = [7, 6, 9, 8, 5], [8, 12, 13, 9, 7]
    result = cropped(Eye().spokes(arteries, veins, turn), radius)
    said = result.measurements
    assert said["coverage_zone_b"] < 0.97
    for place in ("", "_zone_c"):
        assert said[f"avr_vessels{place}"] == 5
        assert said[f"crae{place}_px"] == pytest.approx(knudtson(arteries, 0.88), rel=0.025)
        assert said[f"crve{place}_px"] == pytest.approx(knudtson(veins, 0.95), rel=0.025)


def test_a_line_along_the_edge_of_the_field_is_not_counted():
    eye = Eye()
    for place, (artery, vein) in enumerate(zip(ARTERIES, VEINS, strict=True)):
        eye.spoke(-90 + 50 * place, artery, ARTERY).spoke(-65 + 50 * place, vein, VEIN)
    expected = cropped(eye, 0.92).measurements["avr"]
    eye.stroke([eye.at(0.78, 190), eye.at(0.82, 175), eye.at(1.0, 156)], 11, VEIN)
    assert cropped(eye, 0.92).measurements["avr"] == pytest.approx(expected, abs=0.002)


def test_a_vessel_that_parts_in_two_around_the_middle_circle_counts_once():
    eye = Eye(1000, 200).spokes([7, 8, 9], [10, 12, 11, 9, 9])
    eye.spoke(30, 10, ARTERY, outer=1.17).spoke(30, 10, ARTERY, inner=1.33)
    for side in (27, 33):
        eye.stroke([eye.at(1.17, 30), eye.at(1.25, side), eye.at(1.33, 30)], 9, ARTERY)
    said = eye.analyze().measurements
    assert said["avr_vessels"] == 4
    assert said["avr"] == pytest.approx(true_avr([7, 8, 9, 10], [10, 12, 11, 9, 9]), abs=0.02)


def test_a_corrected_width_is_not_outvoted_by_the_circles_beyond_its_fork():
    eye = Eye(1000, 200).spokes([7, 8, 9], [10, 12, 11, 9, 9])
    eye.spoke(30, 10, ARTERY, outer=1.3)
    for side in (22, 38):
        eye.stroke([eye.at(1.3, 30), eye.at(2.2, side)], 7, ARTERY)
    result = eye.analyze()
    widened = result.with_width(result.segment_at(*eye.at(1.1, 30)[::-1]), 16)
    expected = true_avr([7, 8, 9, 16], [10, 12, 11, 9, 9])
    assert widened.measurements["avr"] == pytest.approx(expected, abs=0.02)


def test_two_arteries_give_no_avr_and_say_why():
    result = Eye().spokes([7, 8], VEINS).analyze()
    for name in ("avr", "crae_px", "crve_px", "avr_low", "avr_vessels"):
        assert result.measurements[name] is None
        assert "Fewer than three arteries or veins" in result.reasons[name]
    assert not result.segments.in_avr.any()
    assert result.measurements["tortuosity"] == 0


def test_micrometres_zone_c_and_halves():
    said = Eye().spokes(ARTERIES, VEINS).analyze(pixel_size_um=10).measurements
    for place in ("", "_zone_c"):
        assert said[f"crae{place}_px"] == pytest.approx(knudtson(ARTERIES, 0.88), rel=0.01)
        assert said[f"crve{place}_um"] == pytest.approx(10 * knudtson(VEINS, 0.95), rel=0.01)
    assert said["avr_superior"] == pytest.approx(true_avr(ARTERIES[:2], VEINS[:2]), abs=0.01)
    assert said["avr_inferior"] == pytest.approx(true_avr(ARTERIES[2:], VEINS[2:]), abs=0.01)
    hubbard = equivalents.parr_hubbard(10 * np.array(VEINS), "vein")
    assert said["crve_hubbard_um"] == pytest.approx(hubbard, rel=0.01)


@pytest.mark.parametrize("size", [500, 2000])
def test_the_size_of_the_photograph_changes_pixels_only(size):
    zoom = size / 800
    eye = Eye(size, 120 * zoom).spokes(np.multiply(ARTERIES, zoom), np.multiply(VEINS, zoom))
    result = eye.analyze()
    assert result.measurements["avr"] == pytest.approx(true_avr(ARTERIES, VEINS), abs=0.02)
    assert result.measurements["crae_px"] == pytest.approx(
        zoom * knudtson(ARTERIES, 0.88), rel=0.02
    )
    assert result.measurements["disc_diameter_px"] == pytest.approx(120 * zoom, rel=0.005)
    assert result.measurements["disc_x"] == pytest.approx(eye.centre[1], abs=0.2)
    assert result.measurements["crae_um"] is None


@pytest.mark.parametrize("opening", [60, 180])
def test_a_line_that_runs_in_to_the_disc_and_out_again_is_two_vessels(opening):
    eye = Eye().spokes(ARTERIES, VEINS, turn=22).spoke(280, 12, VEIN).spoke(315, 12, VEIN)
    eye.stroke([eye.at(3, 0), eye.centre, eye.at(3, opening - 10)], 9, ARTERY)
    said = eye.analyze().measurements
    assert said["avr_vessels"] == 6
    assert said["avr"] == pytest.approx(true_avr([*ARTERIES, 9, 9], [*VEINS, 12, 12]), abs=0.02)


def test_a_doubtful_kind_widens_the_interval_and_is_checked_first():
    sure = Eye().spokes(ARTERIES, VEINS).spoke(30, 6, VEIN).spoke(75, 5, ARTERY).analyze()
    widest = sure.ring[0].segment
    doubted = (replace(s, artery_chance=0.28) if s is widest else s for s in sure.vessels.segments)
    unsure = sure.changed(vessels=sure.vessels.with_segments(doubted))
    assert unsure.measurements["avr"] == sure.measurements["avr"]
    assert unsure.measurements["avr_high"] > sure.measurements["avr_high"] + 0.1
    assert unsure.doubts[0][0].segment.id == widest.id
