from pathlib import Path

import pytest
from drawn import Eye
from PIL import Image
from typer.testing import CliRunner

import napari_retina as nr
from napari_retina.cli import app


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def view(*arguments, **environment):
    return CliRunner().invoke(app, ["view", *arguments], env=environment)


def test_with_no_display_the_sample_is_printed_and_drawn():
    outcome = view(QT_QPA_PLATFORM="offscreen")
    assert outcome.exit_code == 0
    avr = next(line.split()[1] for line in outcome.stdout.splitlines() if line.startswith("avr "))
    assert 0.5 < float(avr) < 1
    overlay = Path("napari-retina-sample/overlay.jpg").absolute()
    assert str(overlay) in outcome.stdout and Image.open(overlay).width == 1024


@pytest.mark.parametrize(("name", "cause"), [("a.jpg", "text file"), ("a.retina", "a.retina")])
def test_a_bad_file_gets_a_sentence(name, cause):
    Path(name).write_text("hello")
    outcome = view(name)
    assert outcome.exit_code == 2 and cause in outcome.stderr


def test_a_saved_result_opens_in_napari(viewer, monkeypatch, qtbot):
    result = Eye().spokes([7, 8, 9], [10, 12, 11]).analyze()
    result.save("eye.retina")
    monkeypatch.setattr("napari.Viewer", lambda **_: viewer)
    monkeypatch.setattr("napari_retina.viewer.docks.ROOMY", 1366)
    monkeypatch.setattr("napari.run", lambda: None)
    assert view("eye.retina").exit_code == 0
    qtbot.wait(20)
    assert viewer.canvas.size[1] > 600 and viewer.layers["vessels (photograph)"].visible
    assert nr.shown(viewer).measurements == result.measurements
    headline = viewer.window.dock_widgets["AVR (napari-retina)"].headline
    assert headline.avr.text() == f"AVR {result.measurements['avr']:.3f}"
