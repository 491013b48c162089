"""A real napari window for the viewer tests: one for the whole run, emptied after each test."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

_SETTINGS = tempfile.TemporaryDirectory()
os.environ["NAPARI_CONFIG"] = os.path.join(_SETTINGS.name, "settings.yaml")


@pytest.fixture(scope="session")
def display():
    """The screen there is, or else a virtual one."""
    if sys.platform != "linux" or os.environ.get("DISPLAY"):
        yield
        return
    if not shutil.which("Xvfb"):
        pytest.skip("Viewer tests need a display, or Xvfb.")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1200x24"]
    server = subprocess.Popen([*command, "-terminate"], stdout=subprocess.PIPE, text=True)
    os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
    server.stdout.close()
    # It ends when this process lets go of it; ended sooner, it would take Qt down with it.
    yield server


@pytest.fixture(scope="session")
def qapp_args(display):
    return ["napari"]


@pytest.fixture(scope="session")
def _window(qapp):
    import napari

    # Training's optimiser loads Triton, whose LLVM crashes if Mesa has loaded its own first.
    import torch._dynamo  # noqa: F401

    viewer = napari.Viewer()
    viewer.window.set_geometry(0, 0, 1366, 768)
    yield viewer
    viewer.close()


@pytest.fixture
def viewer(_window, qtbot):
    from qtpy.QtCore import QThreadPool

    from napari_retina.viewer.session import Session

    yield _window
    QThreadPool.globalInstance().waitForDone()
    qtbot.wait(5)
    for widget in list(_window.window.dock_widgets.values()):
        _window.window.remove_dock_widget(getattr(widget, "native", widget))
    _window.layers.clear()
    Session.of(_window).hide_finding = False
    Session.of(_window).rescued.clear()
    qtbot.wait(5)


@pytest.fixture
def dock(viewer, qtbot):
    """Open one of our docks by name, bring it to the front, and return its widget."""

    def open_dock(name):
        frame, widget = viewer.window.add_plugin_dock_widget("napari-retina", name)
        frame.show()
        frame.raise_()
        qtbot.wait(5)
        return widget

    return open_dock


@pytest.fixture
def notices(monkeypatch):
    """The messages that napari would pop up."""
    from napari.utils.notifications import notification_manager

    said = []
    monkeypatch.setattr(notification_manager, "dispatch", lambda note: said.append(note.message))
    return said
