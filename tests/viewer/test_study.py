"""The Study dock, by real keys and clicks, on drawn eyes."""

import pandas as pd
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog
from studies import EYE, NAMES, Model, relabel, stand_in, write_photos

from napari_retina.study.curation import Study
from napari_retina.study.logbook import Logbook

FIRST, SECOND, THIRD = NAMES
LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


@pytest.fixture
def photos(tmp_path, monkeypatch):
    stand_in(monkeypatch)
    return write_photos(tmp_path / "photos")


@pytest.fixture
def settle(qtbot):
    def wait(widget, name=None):
        qtbot.waitUntil(lambda: widget.job is None and bool(widget.form.card), timeout=PATIENCE)
        assert name in (None, widget.form.card.name)

    return wait


@pytest.fixture
def open_study(dock, hands, settle, photos, monkeypatch, qtbot):
    threads = []

    def opened():
        widget = dock("Study")
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(photos))
        hands.push(widget.open_button)
        settle(widget)
        widget.window().activateWindow()
        hands.canvas.setFocus()
        qtbot.waitUntil(widget.window().isActiveWindow)
        threads.append(widget)
        return widget

    yield opened
    for widget in threads[-1:]:
        widget.ahead.close(wait=True)


def click_row(widget, place):
    view = widget.table.view
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(20, view.rowViewportPosition(place) + 5))


def type_in(line, words):
    QTest.mouseClick(line, LEFT)
    line.setFocus()
    QTest.keyClicks(line, words)


def test_review_a_folder_and_come_back_to_it(open_study, viewer, session, hands, settle, photos):
    widget = open_study()
    before = session.result.measurements["avr"]
    hands.click(EYE.at(2, 7))
    hands.press("V")
    after = session.result.measurements["avr"]
    assert widget.table.rows.index(0, 2).data() == f"{after:.3f}" != f"{before:.3f}"
    assert not session.case.unsaved

    type_in(widget.form.note, "rare <b>x")
    QTest.keyClick(widget.form.note, Qt.Key.Key_Return)
    assert widget.name == FIRST  # Neither the R nor the Enter was a verdict.
    hands.press("Return")
    settle(widget, SECOND)
    hands.press("R")
    QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_1)
    settle(widget, THIRD)
    assert len(session.cases) == 1 and Model.calls == 3

    viewer.window.remove_dock_widget(widget)
    assert not viewer.layers
    table = Study(photos).table()
    assert list(table["verdict"]) == ["accepted", "rejected", ""]
    assert (table["note"][0], table["reject_reason"][1]) == ("rare <b>x", "poor image quality")
    settle(widget := open_study(), THIRD)
    QTest.qWait(100)
    assert widget.height() > 500 and widget.window().height() <= 768
    click_row(widget, 0)
    settle(widget, FIRST)
    assert session.result.measurements["avr"] == after
    hands.press("Ctrl+Z")
    assert Study(photos).table()["avr"][0] == before


def test_set_up_grade_plot_and_export(open_study, session, hands, settle, tmp_path, monkeypatch):
    widget = open_study()
    setup = widget.setup
    widget.tabs.setCurrentIndex(2)
    type_in(setup.pixel_size, "5,0")
    QTest.keyClick(setup.pixel_size, Qt.Key.Key_Return)
    settle(widget)
    (tmp_path / "lab.csv").write_text("file,eye\neye2.png,left\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "lab.csv"), ""))
    for control in (setup.metadata, setup.analyse):
        hands.push(control)
        settle(widget)
    assert widget.message.text() == "Analysed: 3 ok."
    assert session.result.measurements["pixel_size_um"] == 5

    type_in(setup.field, "Frisen")
    type_in(setup.choices, "0-5")
    hands.push(setup.add)
    hands.press("3", "7")
    assert widget.plot.up.findText("swelling_probability") >= 0
    setup.hide_finding.click()
    assert session.hide_finding and widget.table.filter.findData("swelling") < 0
    assert widget.plot.up.findText("swelling_probability") < 0

    widget.tabs.setCurrentIndex(1)
    plot, roster = widget.plot, widget.study.roster
    plot.canvas.draw()
    x, y = plot.axes.transData.transform((roster["avr"][2], roster["tortuosity"][2]))
    QTest.mouseClick(plot.canvas, LEFT, pos=QPoint(round(x), round(plot.canvas.height() - y)))
    settle(widget, THIRD)

    chosen = (str(tmp_path / "table"), "Excel (*.xlsx)")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: chosen)
    hands.push(setup.exports["Table"])
    settle(widget)
    table = pd.read_excel(tmp_path / "table.xlsx")
    assert (table["Frisen"][0], table["eye"][1]) == (3, "left")
    assert list(table["pixel_size_um"]) == [5] * 3


def test_keys_follow_the_order_of_the_table(open_study, hands, settle):
    widget = open_study()
    widget.setup.analyse_all()
    settle(widget)
    header = widget.table.view.horizontalHeader()
    for _ in range(2):
        header.sectionClicked.emit(2)
    assert [widget.table.rows.name(place) for place in range(3)] == NAMES[::-1]
    hands.press("PgUp")
    settle(widget, SECOND)


def test_a_colleagues_work_appears_and_a_conflict_can_be_settled(
    open_study, session, hands, settle, photos, monkeypatch, qtbot
):
    widget = open_study()
    with monkeypatch.context() as patch:
        patch.setenv("NAPARI_RETINA_USER", "Bob")
        theirs = relabel(Study(photos).card(FIRST), 2, "uncertain").result
    session.edit(lambda result: result.with_eye("left"))
    assert "People differ" in widget.form.warning.text()
    hands.push(widget.form.settle)
    (bobs,) = [action for action in widget.form.menu.actions() if "Bob" in action.text()]
    widget.form.menu.close()
    bobs.trigger()
    settle(widget, FIRST)
    assert session.result.edits == theirs.edits and not widget.form.settle.isVisible()


def test_a_verdict_that_cannot_be_saved_does_not_advance(open_study, hands, notices, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    widget = open_study()
    monkeypatch.setattr(Logbook, "append", full)
    hands.press("Return")
    assert widget.name == FIRST and "No space left" in notices[0]
    assert widget.form.standing.text() == "Not reviewed"
