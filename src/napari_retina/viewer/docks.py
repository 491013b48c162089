"""Open the docks, and lay them out for a small screen."""

from collections.abc import Iterator
from typing import Any

from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QGuiApplication

from napari_retina.viewer.placement import bare

PLUGIN = "napari-retina"
TABS = ("AVR", "Tortuosity", "Papilledema", "Correct")
WIDTH, ROOMY = 350, 1600
"""The widths of the docks, and of a window with room to spare."""
TITLE_BAR = 32


def open_docks(viewer: Any, close_up: bool = False) -> None:
    for _ in opening_docks(viewer, close_up):
        pass


def opening_docks(viewer: Any, close_up: bool) -> Iterator[None]:
    """Put Analyse above the result's tabs, pausing after each. Docks that are open stay put."""
    window = bare(viewer).window
    names = ("Analyse", *TABS)
    missing = [name for name in names if f"{name} ({PLUGIN})" not in window.dock_widgets]
    if not missing:
        return
    docks: dict[str, Any] = {}
    for name in names:
        docks[name] = window.add_plugin_dock_widget(PLUGIN, name, tabify=False)[0]
        main = docks[name].parent()
        if name in TABS[1:] and name in missing:
            main.tabifyDockWidget(docks[TABS[0]], docks[name])
            docks[name].show()
            docks[TABS[0]].raise_()
        yield
    top, front = docks["Analyse"], docks["Papilledema" if close_up else TABS[0]]
    main.resizeDocks([top, front], [1, main.height()], Qt.Orientation.Vertical)
    main.resizeDocks([top], [WIDTH], Qt.Orientation.Horizontal)
    # Qt settles which tab is in front when it next lays the window out.
    QTimer.singleShot(0, front.raise_)
    yield


def fill_screen(viewer: Any) -> None:
    """Enlarge a small window, in which the docks would leave little room for the photograph."""
    screen: Any = QGuiApplication.primaryScreen()
    room = screen.availableGeometry()
    if viewer.window.geometry()[2] < min(0.9 * room.width(), ROOMY):
        room = room.adjusted(0, TITLE_BAR, 0, 0)
        size = min(room.width(), ROOMY), min(room.height(), ROOMY * 5 // 8)
        viewer.window.set_geometry(room.x(), room.y(), *size)
