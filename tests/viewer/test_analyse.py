"""The Analyse dock, with the real networks."""

import numpy as np
import pytest
from PIL import Image
from qtpy.QtWidgets import QDockWidget, QMenu, QScrollArea
from skimage import data

import napari_retina as nr
from napari_retina.viewer.docks import TABS

PATIENCE = 300_000


def choose(menu, *titles):
    """Trigger a menu entry as a person would find it."""
    for title in titles:
        if isinstance(menu, QMenu):
            menu.aboutToShow.emit()
        action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(title))
        menu = action.menu()
    action.trigger()


def run(analyse, hands, qtbot):
    hands.push(analyse.run)
    qtbot.waitUntil(lambda: not analyse.busy, timeout=PATIENCE)


def test_from_the_plugin_menu_to_the_numbers_in_the_docks(viewer, session, dock, hands, qtbot):
    menus, docks = viewer.window.main_menu, viewer.window.dock_widgets
    choose(menus, "Plugins", "napari-retina", "Analyse")
    analyse = docks["Analyse (napari-retina)"]
    hands.push(analyse.run)
    assert analyse.status.text().startswith("Open a photograph")
    choose(menus, "File", "Open Sample", "Fundus photograph")
    analyse.pixel_size.value = 9
    assert analyse.more.text == "Options: 9 µm"
    run(analyse, hands, qtbot)

    expected = nr.analyze(data.retina(), pixel_size_um=9)
    said, avr = expected.measurements, docks["AVR (napari-retina)"]
    assert 0.5 < said["avr"] < 1 and avr.in_front
    assert avr.headline.avr.text() == f"AVR {said['avr']:.3f}"
    assert avr.crve.text() == f"CRVE {said['crve_um']:.1f} µm"
    assert avr.photograph.text().startswith("Gradable, left eye")
    assert avr.table.rowCount() == 2 * said["avr_vessels"]
    assert np.array_equal(viewer.layers["vessels (retina)"].data, expected.artery_vein)
    assert viewer.layers["vessels (retina)"].visible
    assert dock("Tortuosity").value.text() == f"Tortuosity {said['tortuosity']:.3f}"

    assert viewer.window.geometry()[2:] == (1366, 768)
    assert viewer.canvas.size[1] > 600
    for name in TABS:
        widget = dock(name)
        assert isinstance(widget.parent(), QDockWidget) and widget.height() > 400
        assert widget.findChild(QScrollArea).horizontalScrollBar().maximum() == 0

    # A moved disc is judged again in the background, and analysing again keeps the edits.
    disc = said["disc_x"] + 5, said["disc_y"], said["disc_diameter_px"]
    session.edit(lambda result: result.relabel(result.avr_vessels[0].segment.id, "vein"))
    session.edit(lambda result: result.with_disc(*disc, judge=False))
    assert session.result.measurements["swelling"] is None
    qtbot.waitUntil(lambda: session.result.measurements["swelling"] is False, timeout=PATIENCE)
    corrected, layers = session.result.measurements["avr"], list(viewer.layers)
    analyse.pixel_size.value = 0
    run(analyse, hands, qtbot)
    assert list(viewer.layers) == layers
    assert session.result.measurements["avr"] == pytest.approx(corrected) != said["avr"]
    assert session.result.measurements["crae_um"] is None and session.case.unsaved


def test_cancelling_or_closing_the_photograph_adds_nothing(viewer, dock, hands, qtbot):
    analyse = dock("Analyse")
    image = viewer.add_image(np.zeros((300, 300, 3), np.uint8))
    hands.push(analyse.run)
    assert analyse.run.text == "Cancel"
    hands.push(analyse.run)
    assert (analyse.status.text(), analyse.run.text) == ("Cancelled.", "Analyse")
    hands.push(analyse.run)
    viewer.layers.remove(image)
    qtbot.waitUntil(lambda: not analyse.busy, timeout=PATIENCE)
    assert "closed" in analyse.status.text() and not viewer.layers


def test_unsaved_edits_outlive_a_removed_photograph(viewer, session, dock, hands, qtbot, notices):
    analyse = dock("Analyse")
    viewer.add_image(data.retina())
    run(analyse, hands, qtbot)
    session.edit(lambda result: result.relabel(result.avr_vessels[0].segment.id, "vein"))
    corrected = session.result.measurements["avr"]
    viewer.layers.clear()
    assert "unsaved edits" in notices[-1]
    viewer.add_image(data.retina())
    run(analyse, hands, qtbot)
    assert session.result.measurements["avr"] == corrected and session.case.unsaved
    session.undo()
    assert not session.result.edits and session.result.measurements["avr"] != corrected


def test_unsaved_edits_come_back_on_top_of_saved_ones(viewer, session, dock, hands, qtbot, notices):
    saved = nr.analyze(data.retina()).with_swelling(True)
    nr.show(saved, viewer, viewer.add_image(data.retina()))
    session.edit(lambda result: result.with_eye("right"))
    viewer.layers.clear()
    nr.show(saved, viewer, viewer.add_image(data.retina()))
    run(dock("Analyse"), hands, qtbot)
    assert [edit.action for edit in session.result.edits] == ["swelling", "eye"]


def test_bad_input_gets_a_sentence(viewer, dock, hands, qtbot, tmp_path):
    analyse = dock("Analyse")
    viewer.add_image(data.chelsea())
    for option in (analyse.weights, analyse.classifier):
        option.value = tmp_path / "nowhere"
        run(analyse, hands, qtbot)
        assert "nowhere" in analyse.status.text() and len(viewer.layers) == 1
        option.line_edit.value = ""
    run(analyse, hands, qtbot)
    headline = dock("AVR").headline
    assert headline.avr.text() == "No AVR" and "fundus photograph" in headline.reason.text()


def test_a_file_that_napari_misread_is_analysed_and_shown_upright(
    viewer, dock, hands, qtbot, tmp_path, notices
):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (300, 200)).save(tmp_path / "turned.jpg", exif=exif)
    analyse = dock("Analyse")
    assert viewer.open(tmp_path / "turned.jpg")[0].data.shape == (200, 300, 3)
    run(analyse, hands, qtbot)
    assert viewer.layers[0].data.shape == (300, 200, 3)
    assert viewer.layers["vessels (turned)"].data.shape == (300, 200)
    assert nr.shown(viewer).source.path == tmp_path / "turned.jpg"
    assert "misread" in notices[0]
