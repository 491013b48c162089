"""Correcting a drawn eye with real mouse and key events."""

from dataclasses import replace

import numpy as np
import pytest
from drawn import ARTERY, VEIN, Eye, true_avr
from PIL import Image
from qtpy.QtWidgets import QFileDialog

import napari_retina as nr
from napari_retina.viewer import camera

ARTERIES, VEINS = [7, 8, 9, 6], [10, 12, 11, 9]
AT = Eye().at


@pytest.fixture
def correct(dock):
    return dock("Correct")


@pytest.fixture
def show(session, correct, qtbot):
    def show(result):
        case = session.show(result)
        qtbot.wait(20)
        session.look_at_all()
        return case

    return show


def avr_in(dock):
    return float(dock.headline.avr.text().removeprefix("AVR "))


def answer(monkeypatch, method, value):
    monkeypatch.setattr(QFileDialog, method, lambda *_: value)


def test_fix_a_mislabelled_vessel_undo_save_and_reopen(
    viewer, session, dock, correct, show, hands, tmp_path, monkeypatch, notices
):
    eye = Eye().spokes(ARTERIES, VEINS)
    eye.labels[(Eye().spoke(142, 12, VEIN).labels > 0)] = ARTERY
    Image.fromarray(eye.photo).save(tmp_path / "eye.png")
    case = show(nr.analyze(tmp_path / "eye.png", disc=eye.disc, artery_vein=eye.labels))
    vessels, place = case.drawing.vessels, AT(1.25, 142)
    pixel, wrong = tuple(place.astype(int)), avr_in(correct)
    assert wrong == pytest.approx(true_avr([*ARTERIES, 12], [10, 11, 9]), abs=0.02)

    hands.press("V")
    assert correct.advice.text() == "Click a vessel first."
    hands.click(place)
    assert correct.selection.text().startswith("Artery")
    hands.press("V")
    right = avr_in(correct)
    assert right == pytest.approx(true_avr(ARTERIES, VEINS), abs=0.02)
    assert vessels.visible and vessels.data[pixel] == VEIN
    assert f"automatic {wrong:.3f}" in correct.headline.beside.text()
    assert "relabel a segment as vein" in correct.log.item(0).text()

    hands.press("Ctrl+Z")
    assert (avr_in(correct), vessels.data[pixel]) == (wrong, ARTERY)
    hands.press("Ctrl+Shift+Z")
    assert avr_in(correct) == right and case.unsaved

    answer(monkeypatch, "getSaveFileName", (str(tmp_path / "no such folder" / "\0"), ""))
    hands.push(correct.save)
    assert "not saved" in notices[-1] and case.unsaved
    answer(monkeypatch, "getSaveFileName", (str(tmp_path / "fixed"), ""))
    hands.push(correct.save)
    assert not case.unsaved
    answer(monkeypatch, "getExistingDirectory", str(tmp_path))
    hands.push(correct.export)
    hands.push(correct.export)
    for folder in ("fixed export", "fixed export 2"):
        assert {".png", ".csv", ".graphml"} <= {p.suffix for p in (tmp_path / folder).iterdir()}

    viewer.layers.clear()
    assert correct.hint.isVisible()
    viewer.open(tmp_path / "fixed.retina", plugin="napari-retina")
    assert avr_in(correct) == avr_in(dock("AVR")) == right
    hands.press("Ctrl+Z")
    assert avr_in(dock("Correct")) == wrong
    assert viewer.layers["vessels (eye.png)"].data[pixel] == ARTERY


def test_split_relabel_a_tree_ignore_join_and_trace(session, show, hands):
    eye = Eye().spokes(ARTERIES, VEINS).stroke([AT(2, 7), AT(2.9, 22)], 5, ARTERY)
    eye.spoke(118, 6, VEIN, 1.7, 2.2).spoke(118, 6, VEIN, 2.5, 3)
    case = show(eye.analyze())

    def labels(*places):
        return [case.drawing.vessels.data[tuple(AT(*p).astype(int))] for p in places]

    hands.click(AT(1.2, 7))
    hands.press("Shift+V")
    assert labels((1.2, 7), (2.8, 7), (2.85, 21.4)) == [VEIN] * 3
    hands.press("Ctrl+Z")

    count = case.drawing.graph.nshapes
    hands.press("S")
    hands.click(AT(2, 97))
    assert case.drawing.graph.nshapes == count + 1
    hands.click(AT(2.6, 97))
    hands.press("X")
    assert labels((1.5, 97), (2.6, 97)) == [ARTERY, 0]
    hands.press("T")
    hands.click(AT(2, 97))
    hands.click(AT(2.9, 97))
    assert case.result.edits[-1].action == "trace"
    assert labels((2.6, 97)) == [ARTERY]

    hands.click(AT(1.9, 118))
    hands.press("J")
    hands.click(AT(2.8, 118))
    ends = [case.result.segment_at(*AT(radius, 118)[::-1]) for radius in (1.9, 2.35, 2.8)]
    assert len(set(ends)) == 1


def test_a_width_is_set_by_a_drag_or_a_number_and_its_edges_are_shown(
    viewer, session, correct, show, hands, drawn
):
    case, middle = show(drawn), AT(1.25, 7)
    camera.look_at(session.viewer, session.case, middle, 100)
    across, along = (AT(1, 97) - AT(0, 0)) / 120, (AT(1, 7) - AT(0, 0)) / 120
    centre = viewer.scene.camera.center
    hands.press("W")
    hands.drag(middle - 6 * across - 4 * along, middle, middle + 6 * across + 4 * along)
    assert correct.width_px.value() == pytest.approx(12, abs=0.3)
    assert viewer.scene.camera.center == centre and viewer.scene.camera.mouse_pan
    correct.width_px.setValue(8)
    assert avr_in(correct) == pytest.approx(true_avr([8, 8, 9, 6], VEINS), abs=0.02)
    offsets = (case.drawing.marks.data[-1] - middle) @ across
    assert np.abs(offsets) == pytest.approx(4, abs=0.8)


def test_move_and_resize_the_disc_and_place_the_fovea(session, correct, show, hands, drawn):
    case, centre = show(drawn), AT(0, 0)

    def disc():
        return [case.result.measurements[f"disc_{name}"] for name in ("y", "x", "diameter_px")]

    hands.press("D")
    hands.drag(centre + 10, centre + 15, centre + np.array([10, 30]))
    centre = centre + np.array([0, 20])
    assert disc() == pytest.approx([*centre, 120], abs=2)
    hands.press("D")
    hands.drag(centre + np.array([0, 60]), centre + np.array([0, 55]), centre + np.array([0, 50]))
    assert disc() == pytest.approx([*centre, 100], abs=4)
    assert np.ptp(case.drawing.rings.data[0][:, 0]) == pytest.approx(2 * disc()[2], rel=0.01)
    assert np.array_equal(case.drawing.disc.data, case.result.disc_mask)
    hands.press("F")
    hands.click((400, 130))
    assert case.result.measurements["eye"] == "right"
    assert case.result.measurements["fovea_x"] == pytest.approx(130, abs=2)


def test_painting_is_an_edit(viewer, correct, show, hands, drawn, notices, qtbot):
    case = show(drawn)
    vessels = case.drawing.vessels
    hands.press("P", "V")
    vessels.brush_size = 20
    hands.drag(AT(0.5, 7), AT(1.7, 7), AT(3.1, 7))
    assert [edit.action for edit in case.result.edits] == ["paint"]
    assert case.result.segments.kind.value_counts()["artery"] == 3
    assert np.array_equal(vessels.data, case.result.artery_vein)
    hands.press("Escape", "Ctrl+Z")
    assert vessels.mode == "pan_zoom"
    assert np.array_equal(vessels.data, drawn.artery_vein)

    vessels.paint((50, 50), 9)
    qtbot.waitUntil(lambda: bool(notices))
    assert "Paint with" in notices[0] and case.result is drawn
    assert np.array_equal(vessels.data, drawn.artery_vein)


def test_check_next_goes_to_the_weightiest_doubt_first(viewer, correct, show, hands, drawn):
    first, second = (drawn.segment_at(*AT(1.25, angle)[::-1]) for angle in (142, 277))
    chances = {first: 0.45, second: 0.8}
    segments = (
        replace(s, artery_chance=chances.get(s.id, float(s.kind == "artery")))
        for s in drawn.vessels.segments
    )
    case = show(drawn.changed(vessels=drawn.vessels.with_segments(segments)))
    assert "2 left" in correct.check.text()
    hands.press("N")
    assert case.selected == first
    assert viewer.scene.camera.center[-2:] == pytest.approx(AT(1.25, 142), abs=2)
    hands.press("V", "N")
    assert case.selected == second
    hands.press("N")
    assert case.selected is None and "No other" in correct.advice.text()
    assert "1 left" in correct.check.text()


def test_overrides_peeking_and_giving_the_keys_back(viewer, correct, show, hands, drawn):
    case = show(drawn)
    box = correct.overrides["gradable"]
    box.activated.emit(box.findText("no"))
    assert correct.headline.avr.text() == "No AVR"
    assert "ungradable" in correct.headline.reason.text()
    hands.push(correct.undo)
    assert box.currentText() == "as found" and case.result is drawn

    visible = [layer.visible for layer in case.layers]
    hands.press("H")
    assert not case.drawing.vessels.visible
    hands.press("H")
    assert [layer.visible for layer in case.layers] == visible

    hands.drag(AT(1.2, 7), AT(1.3, 20), AT(1.4, 30))
    assert case.selected is None, "A drag pans."
    hands.click(AT(1.2, 7))
    viewer.window.remove_dock_widget(correct)
    hands.press("V")
    assert case.result is drawn and not case.drawing.vessels.visible
