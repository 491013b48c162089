from dataclasses import replace

import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye

import napari_retina as nr
from napari_retina.analysis.inputs import Overrides
from napari_retina.measures.geometry import fractal_dimension
from napari_retina.measures.zones import Zones
from napari_retina.photo.disc import Disc


def test_fractal_dimension_of_a_line_and_of_a_filled_square():
    line = np.column_stack([np.zeros(512), np.arange(512.0)])
    assert fractal_dimension(line) == pytest.approx(1)
    assert fractal_dimension(np.argwhere(np.ones((256, 256)))) == pytest.approx(2)


def test_calibre_and_density_by_kind_and_region():
    said = Eye().spokes([6, 6, 8, 8], [10, 10, 14, 14]).analyze().measurements
    assert said["calibre_artery_px"] == pytest.approx(7, abs=0.1)
    assert said["calibre_vein_superior_px"] == pytest.approx(10, abs=0.1)
    assert said["calibre_inferior_px"] == pytest.approx(11, abs=0.1)
    ring = np.pi * (180**2 - 120**2)
    assert said["density_artery_zone_b"] == pytest.approx(28 * 60 / ring, rel=0.03)
    assert said["density_zone_c"] == pytest.approx(76 * 180 / (np.pi * (300**2 - 120**2)), rel=0.03)
    assert said["arc_chord"] == pytest.approx(1, abs=1e-3)
    assert (said["branches"], said["crossings"], said["bifurcation_angle"]) == (0, 0, None)


def test_forks_are_counted_where_they_are_with_their_angles():
    eye = Eye()
    for direction, radius, opening, kind in ((80, 1.25, 70, ARTERY), (260, 2.0, 50, VEIN)):
        eye.spoke(direction, 10, kind, outer=radius)
        for side in (-0.5, 0.5):
            onward = eye.at(0.9, direction + side * opening) - eye.centre
            eye.stroke([eye.at(radius, direction), eye.at(radius, direction) + onward], 7, kind)
    said = eye.analyze().measurements
    assert [said[f"branches{where}"] for where in ("", "_zone_b", "_vein", "_superior")] == [
        2,
        1,
        1,
        1,
    ]
    assert said["bifurcation_angle_artery"] == pytest.approx(70, abs=3)
    assert said["bifurcation_angle_inferior"] == pytest.approx(50, abs=3)


@pytest.mark.parametrize("zoom", [1, 2])
def test_tortuosity_is_per_disc_diameter_and_kept_apart_by_kind(zoom):
    eye = Eye(800 * zoom, 120 * zoom).spoke(200, 10 * zoom, VEIN)
    along = np.arange(0, 300.0)
    wave = eye.at(0.6, 0) + zoom * np.column_stack([12 * np.sin(2 * np.pi * along / 100), along])
    result = eye.stroke(wave, 7 * zoom, ARTERY).analyze()
    said = result.measurements
    for name, method in (
        ("tortuosity", "grisan"),
        ("tortuosity_eq1", "equation_1"),
        ("curvature", "curvature"),
    ):
        assert said[f"{name}_artery"] == pytest.approx(
            nr.tortuosity(wave, method) * eye.diameter, rel=0.08
        )
    assert said["tortuosity_vein"] == 0 < said["tortuosity"] < said["tortuosity_artery"]
    assert 0 < said["tortuosity_artery_outer"] < said["tortuosity_artery"]
    assert result.segments.tortuosity.max() == pytest.approx(said["tortuosity_artery"])


def test_the_fovea_gives_the_eye_the_distance_and_the_arcades():
    eye = Eye()
    for degrees, width, kind in (
        (55, 12, VEIN),
        (-65, 12, VEIN),
        (25, 6, VEIN),
        (40, 8, ARTERY),
        (-45, 8, ARTERY),
    ):
        eye.spoke(degrees, width, kind)
    result = eye.analyze()
    fovea = result.frame.to_frame(eye.at(2.5, 0))
    said = result.changed(overrides=Overrides(result.overrides.disc, fovea)).measurements
    assert said["arcade_angle_vein"] == pytest.approx(120, abs=1)
    assert said["arcade_angle_artery"] == pytest.approx(85, abs=1)
    assert said["disc_fovea_diameters"] == pytest.approx(2.5, abs=0.02)
    assert said["disc_fovea_px"] == pytest.approx(300, abs=0.5)
    assert (said["eye"], said["centring"]) == ("left", "disc")


def test_a_ring_that_the_field_cuts_reports_its_coverage():
    field = np.ones((1024, 1024), bool)
    assert Zones(Disc(np.array([500.0, 500.0]), 140), field).coverage("zone_c") == 1
    assert Zones(Disc(np.array([500.0, 0.0]), 140), field).coverage("zone_b") == pytest.approx(
        0.5, abs=0.01
    )


def test_cup_size_and_vertical_ratio():
    result = Eye().spoke(10, 8, VEIN).analyze()
    rows, columns = np.indices(result.frame.shape) - result.disc.centre[:, None, None]
    radius = result.disc.diameter / 2
    cup = (np.hypot(rows / 0.6, columns / 0.4) < radius).astype(np.uint8) * 255
    maps = replace(result.maps, landmarks=replace(result.maps.landmarks, cup=cup))
    said = result.changed(maps=maps).measurements
    assert said["cup_disc_ratio"] == pytest.approx(0.6, abs=0.015)
    assert said["cup_diameter_px"] == pytest.approx(120 * (0.6 * 0.4) ** 0.5, rel=0.01)


def test_a_sharp_turn_at_a_fork_is_not_a_bend_of_one_vessel():
    eye = Eye().spoke(0, 11, VEIN, outer=2)
    eye.stroke([eye.at(2, 0), eye.at(3, 0)], 7, VEIN).stroke(
        [eye.at(2, 0), eye.at(2.3, 35)], 9, VEIN
    )
    assert eye.analyze().measurements["arc_chord"] == pytest.approx(1, abs=0.01)
