import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import napari_retina as nr
from napari_retina.measures.tortuosity import FULL_SCALE, colour_scale

quick = settings(max_examples=40, deadline=None, derandomize=True)


def turned(points, degrees):
    z = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * np.radians(degrees))
    return np.column_stack([z.real, z.imag])


def arcs(count, radius, sweep, step=1.0):
    """Circular arcs that bend left and right in turn, each through `sweep` radians."""
    each = round(radius * sweep / step)
    heading = np.concatenate(
        [(-1) ** i * ((np.arange(each) + 0.5) / each - 0.5) * sweep for i in range(count)]
    )
    steps = (
        2 * radius * np.sin(sweep / each / 2) * np.column_stack([np.sin(heading), np.cos(heading)])
    )
    return np.vstack([[0, 0], steps.cumsum(axis=0)])


@quick
@given(st.floats(0, 360), st.integers(30, 600), st.booleans())
def test_a_straight_line_has_none_at_any_angle(degrees, length, on_pixels):
    line = turned(np.column_stack([np.zeros(length), np.arange(length)]), degrees)
    assert nr.tortuosity(np.rint(line) if on_pixels else line) == 0


@pytest.mark.parametrize("step", [1, 12], ids=["dense", "sparse"])
def test_every_method_on_circular_arcs(step):
    count, radius, sweep = 6, 60, 1.6
    points = arcs(count, radius, sweep, step)
    length, chord = count * radius * sweep, count * 2 * radius * np.sin(sweep / 2)
    excess = count * (length / chord - 1)
    assert nr.tortuosity(points) == pytest.approx((count - 1) / count * excess / length, rel=0.03)
    assert nr.tortuosity(points, "equation_1") == pytest.approx(
        (count - 1) * excess / chord, rel=0.03
    )
    assert nr.tortuosity(points, "arc_chord") == pytest.approx(length / chord, rel=0.005)
    assert nr.tortuosity(points, "curvature") == pytest.approx(1 / radius, rel=0.08)


def test_gentle_waves_are_measured_from_points_clicked_far_apart():
    count, radius, sweep = 6, 1200, 0.14
    excess = count * (sweep / 2 / np.sin(sweep / 2) - 1)
    points = np.rint(turned(arcs(count, radius, sweep, step=34), 25))
    expected = (count - 1) / count * excess / (count * radius * sweep)
    assert nr.tortuosity(points) == pytest.approx(expected, rel=0.2)


def test_one_bend_is_not_tortuous():
    assert nr.tortuosity(arcs(1, 100, 2.0)) == 0


@quick
@given(st.floats(0, 360), st.integers(2, 7), st.floats(0.6, 2.0))
def test_turning_mirroring_and_reversing_change_nothing_and_doubling_halves(degrees, count, sweep):
    points = arcs(count, 70, sweep)
    expected = nr.tortuosity(points)
    assert expected > 0
    assert nr.tortuosity(turned(points, degrees)[::-1, ::-1]) == pytest.approx(expected, rel=0.01)
    assert nr.tortuosity(2 * points) == pytest.approx(expected / 2, rel=0.05)


@pytest.mark.parametrize(
    "points", [[], [[1, 1], [1, 1]], [[0, 0], [np.nan, 1]], [1, 2, 3], [[0, 0], [0, 1e9]]]
)
def test_what_is_no_centreline_is_refused(points):
    with pytest.raises(ValueError, match="centreline"):
        nr.tortuosity(points)


def test_two_points_and_repeated_points():
    assert nr.tortuosity([[0, 0], [0, 0.5]]) == 0
    points = arcs(4, 50, 1.5, step=10)
    assert nr.tortuosity(np.repeat(points, 2, axis=0)) == nr.tortuosity(points)


def test_the_colour_scale_is_fixed():
    assert colour_scale([0, FULL_SCALE / 4, FULL_SCALE, 9]).tolist() == [0, 0.5, 1, 1]
