from dataclasses import replace

import cv2
import numpy as np
import pytest

from napari_retina.graph.gauged import FLOOR, read_widths, regauge
from napari_retina.graph.model import Segment, VesselGraph
from napari_retina.networks.run import Networks
from napari_retina.networks.sections import STEP, Track

WIDTHS = (4.0, 11.0, 6.0, 14.0, 8.5, 5.0)
FIELD = np.ones((420, 420), bool)
ROWS = 60.3 + 60 * np.arange(len(WIDTHS))
LINES = [np.column_stack([np.full(300, row), 60.0 + np.arange(300)]) for row in ROWS]


def photograph(blur=0.7, light=1.0, widths=WIDTHS):
    """Level tubes of blood, each as dark as it is thick."""
    rows = (np.arange(8 * len(FIELD)) + 0.5) / 8 - 0.5
    thick = sum(
        np.sqrt(np.maximum(width**2 - 4 * (rows - row) ** 2, 0))
        for width, row in zip(widths, ROWS, strict=True)
    )
    shade = np.exp(-np.outer(1 - np.exp(-thick / 8), (0.2, 0.5, 0.25))).reshape(-1, 8, 3).mean(1)
    image = np.repeat(shade[:, None] * (200, 105, 55), len(FIELD), axis=1)
    noise = np.random.default_rng(0).normal(0, 1, image.shape)
    return np.rint(light * cv2.GaussianBlur(image, (0, 0), blur) + noise).astype(np.uint8)


def read(rgb, lines=LINES):
    return np.array([np.median(w) for w in read_widths(rgb, FIELD, lines, Networks().widths)])


def segment(line, width, id=0):
    return Segment(id, 0, 1, line, np.full(len(line), width), np.ones(len(line), bool))


def test_the_network_reads_a_drawn_tube_where_it_is_half_as_thick():
    assert read(photograph()) == pytest.approx(np.sqrt(3) / 2 * np.array(WIDTHS), abs=0.4)


def test_thin_vessels_are_not_widened():
    drawn = (2.0, 11.0, 2.5, 8.5, 3.0, 4.0)
    truth = np.sqrt(3) / 2 * np.array(drawn)
    graph = VesselGraph(tuple(map(segment, LINES, truth, range(len(LINES)), strict=True)))
    found = regauge(graph, photograph(widths=drawn), FIELD, Networks().widths)
    assert [s.width for s in found.segments] == pytest.approx(truth, abs=0.3)


@pytest.mark.parametrize(("blur", "light"), [(1.8, 1.0), (0.7, 0.4), (1.5, 0.6)])
def test_focus_and_exposure_hardly_move_a_width(blur, light):
    moved = read(photograph(blur, light)) - read(photograph())
    assert abs(moved[np.greater(WIDTHS, 5)]).max() < 0.5 and abs(moved).max() < 1


def test_a_mirrored_vessel_is_as_wide():
    rgb = photograph()
    upturned = [np.column_stack([len(FIELD) - 1 - line[:, 0], line[:, 1]]) for line in LINES]
    assert read(rgb[::-1].copy(), upturned) == pytest.approx(read(rgb), rel=0.005)


@pytest.mark.parametrize("seed", range(5))
def test_a_track_holds_every_point_once_in_order_and_parts_the_vessels(seed):
    sizes = np.random.default_rng(seed).integers(2, 40, 12)
    track = Track.of(sizes)
    assert not (track.starts % STEP).any() and not len(track.point) % STEP
    held = [track.point[start : start + n] for start, n in zip(track.starts, sizes, strict=True)]
    assert np.array_equal(np.concatenate(held), np.arange(sizes.sum()))
    assert (track.point[track.starts - 1] == -1).all()


def reading(width):
    return lambda sections: np.full((1, sections.shape[1], 1), np.log(np.hypot(width, FLOOR)))


@pytest.mark.parametrize(("own", "blended"), [(4, 6), (24, 24)])
def test_the_network_has_its_share_in_a_width_unless_the_vessel_is_too_wide(own, blended):
    graph = VesselGraph((segment(LINES[0], own),))
    (found,) = regauge(graph, photograph(), FIELD, reading(9)).segments
    assert found.widths == pytest.approx(blended)


def test_readings_at_a_crossing_are_passed_over():
    def crossed(sections):
        logs = reading(9)(sections)
        logs[0, 100 // STEP : 120 // STEP] = np.log(20)
        return logs

    clear = abs(np.arange(300) - 110) > 12
    graph = VesselGraph((replace(segment(LINES[0], 9), clear=clear),))
    assert regauge(graph, photograph(), FIELD, crossed).segments[0].widths == pytest.approx(9)


def test_a_graph_with_no_vessels_stays_empty():
    assert not regauge(VesselGraph(), photograph(), FIELD, Networks().widths).segments
