import numpy as np
import pytest
from drawn import ARTERY, Eye
from qtpy.QtCore import Qt
from qtpy.QtGui import QOpenGLContext
from qtpy.QtTest import QTest

import napari_retina as nr
from napari_retina.measures.tortuosity import colour_scale
from napari_retina.viewer.tortuosity import colours


def column(table, number):
    return [table.item(row, number).text() for row in range(table.rowCount())]


def test_the_avr_dock_lists_the_vessels_and_a_row_highlights_one(session, dock, drawn):
    avr = dock("AVR")
    assert avr.hint.isVisible()
    case = session.show(drawn.with_pixel_size(10))
    assert avr.crae.text() == f"CRAE {10 * drawn.measurements['crae_px']:.1f} µm"
    widths = [float(cell.removesuffix(" µm")) for cell in column(avr.table, 1)]
    assert widths == pytest.approx([90, 80, 70, 60, 120, 110, 100, 90], abs=4)
    assert "Knudtson" in avr.crae.toolTip()

    cell = avr.table.visualItemRect(avr.table.item(4, 0)).center()
    QTest.mouseClick(avr.table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    outline = case.drawing.marks.data[-1]
    assert np.hypot(*(outline - Eye().at(1.25, 142)).T).min() == pytest.approx(6, abs=1)
    session.select(None)
    assert not avr.table.selectedItems()


def test_layers_are_freed_in_the_canvas_context(viewer, session, hands, drawn, qtbot):
    session.show(drawn)
    qtbot.wait(50)
    hands.canvas.doneCurrent()
    contexts = []

    def note():
        contexts.append(QOpenGLContext.currentContext())

    viewer.layers.events.removed.connect(note, position="first")
    viewer.layers.clear()
    viewer.layers.events.removed.disconnect(note)
    assert contexts[0] is hands.canvas.context()


def test_a_withheld_avr_shows_its_reason_and_no_number(session, dock):
    avr = dock("AVR")
    result = session.show(Eye().spokes([7, 8], [10, 12, 11]).analyze()).result
    assert avr.headline.avr.text() == "No AVR"
    assert avr.headline.reason.text() == result.reasons["avr"]
    assert (avr.crae.text(), avr.table.rowCount()) == ("CRAE –", 0)


def test_every_measurement_is_a_click_away(session, dock, hands, drawn):
    avr = dock("AVR")
    session.show(drawn.with_swelling(False).ignore(drawn.avr_vessels[0].segment.id))
    hands.push(avr.everything)
    window, names = avr.window_of_all, list(nr.CATALOGUE)
    table = window.table
    assert column(table, 0) == names
    row = names.index("avr")
    assert column(table, 1)[row] == f"{session.result.measurements['avr']:.3f}"
    assert column(table, 2)[row] == f"{drawn.measurements['avr']:.3f}"
    assert column(table, 4)[names.index("crae_um")] == drawn.reasons["crae_um"]
    assert column(table, 1)[names.index("swelling")] == "no"
    session.hide_finding = True
    assert column(table, 1)[names.index("swelling")] == "–"
    window.search.setText("Hubbard crae")
    assert [n for i, n in enumerate(names) if not table.isRowHidden(i)] == ["crae_hubbard_um"]
    window.close()


def test_tortuosity_colours_and_filters(viewer, session, dock, qtbot):
    eye, radii = Eye().spokes([7, 8, 9], [10, 12, 11]), np.linspace(1.7, 3, 200)
    eye.stroke(eye.at(radii, 37 + 8 * np.sin(radii * 12) / radii), 4, ARTERY)
    result = eye.analyze()
    case, _ = session.show(result), dock("AVR")
    tortuosity = dock("Tortuosity")
    qtbot.waitUntil(lambda: not case.drawing.vessels.visible)
    layer = viewer.layers[f"tortuosity ({case.name})"]
    assert layer.visible
    assert tortuosity.value.text() == f"Tortuosity {result.measurements['tortuosity']:.3f}"
    wavy = result.segment_at(*eye.at(2.1, 37)[::-1])
    scale = colour_scale(result.segments.set_index("segment").vessel_tortuosity)
    assert scale[wavy] > 0.5 and np.delete(scale, wavy).max() < 0.05
    assert np.allclose(layer.edge_color, colours(scale), atol=1e-3)
    assert (tortuosity.histogram.counts[0], tortuosity.histogram.counts.sum()) == (6, 7)

    def shown():
        return list(layer.features.segment[layer.edge_color[:, 3] > 0])

    tortuosity.kind.setCurrentText("arteries")
    assert len(shown()) == 4 and tortuosity.count.text() == "4 of 7 vessels shown"
    tortuosity.widest.setValue(5)
    assert shown() == [wavy]
    tortuosity.widest.setValue(0)
    tortuosity.zone.setCurrentIndex(tortuosity.zone.findData("zone_b"))
    assert len(shown()) == 3 and wavy not in shown()

    dock("AVR")
    assert case.drawing.vessels.visible and not (
        layer in viewer.layers or case.drawing.nodes.visible
    )
