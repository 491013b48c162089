"""Edits carried to another analysis of the same photograph."""

from dataclasses import replace

import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye
from edited import at, eight_spokes, spoke_at, xy

import napari_retina as nr


def kind_at(result, place):
    return result.vessels.by_id[result.segment_at(*place)].kind


def test_edits_find_their_vessels_when_the_numbers_and_the_forks_differ():
    eye = eight_spokes()
    old = eye.analyze()
    edited = old.relabel(spoke_at(old, eye, 0), "vein").with_width(spoke_at(old, eye, 3), 15)
    eye.labels = np.roll(eye.labels, 1, axis=0)
    eye.stroke([eye.at(2, 7), eye.at(2.8, 25)], 5, ARTERY).spoke(75, 5, VEIN, 2, 3.2)
    new = eye.analyze()
    assert spoke_at(new, eye, 0) != spoke_at(old, eye, 0)
    replayed = new.replay(edited.edits)
    assert replayed.edits == edited.edits and not replayed.notes
    assert [kind_at(replayed, at(eye, 0, radius)) for radius in (1, 2.7)] == ["vein"] * 2
    assert kind_at(replayed, xy(eye.at(2.8, 25))) == "artery"
    assert replayed.measurements["avr"] == pytest.approx(edited.measurements["avr"], abs=0.01)


def test_an_edit_to_a_part_changes_only_that_part():
    eye = eight_spokes()
    result = eye.analyze()
    split = result.split(spoke_at(result, eye, 0), *at(eye, 0, 2))
    edited = split.relabel(split.segment_at(*at(eye, 0, 2.5)), "vein")
    replayed = result.replay(edited.edits[1:])
    assert [kind_at(replayed, at(eye, 0, r)) for r in (1.9, 2.1)] == ["artery", "vein"]


@pytest.mark.parametrize(
    "instead",
    [
        [[(407, 480), (407, 740)]],
        [[(300, 600), (500, 600)], [(300, 640), (500, 640)]],
        [[(400, 480), (400, 560)]],
    ],
    ids=["a touching neighbour", "vessels that cross", "a short remnant"],
)
def test_an_edit_whose_vessel_is_gone_is_flagged_and_moves_to_no_other(instead):
    old = Eye().stroke([(400, 480), (400, 740)], 7, ARTERY).analyze()
    eye = Eye()
    for corners in instead:
        eye.stroke(corners, 7, ARTERY)
    new = eye.analyze()
    replayed = new.replay(old.relabel(0, "vein").with_eye("left").edits)
    assert [bool(edit.problem) for edit in replayed.edits] == [True, False]
    assert replayed.vessels is new.vessels and replayed.eye == "left"
    assert "no longer applies" in replayed.notes[0]
    assert set(old.replay(replayed.edits).segments["kind"]) == {"vein"}


def test_a_join_that_the_new_analysis_made_itself_changes_nothing():
    eye = eight_spokes()
    whole = eye.analyze()
    eye.labels[Eye().spoke(7, 12, ARTERY, 1.1, 1.4).labels > 0] = 0
    broken = eye.analyze()
    joined = broken.join(*(broken.segment_at(*at(eye, 0, radius)) for radius in (2, 0.8)))
    replayed = whole.replay(joined.edits)
    assert replayed.vessels is whole.vessels and not replayed.notes


def test_edits_of_another_photograph_or_a_newer_release_are_kept_but_not_made():
    eye = eight_spokes()
    result = eye.analyze()
    (edit,) = result.relabel(0, "uncertain").edits
    other = nr.analyze(eye.photo + 1, disc=eye.disc, artery_vein=eye.labels)
    assert "another photograph" in other.replay([edit]).edits[0].problem
    assert "newer release" in result.replay([replace(edit, action="twist")]).edits[0].problem
