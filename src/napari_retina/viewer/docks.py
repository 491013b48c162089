"""Open the docks, and lay them out for a small screen."""

from collections.abc import Iterator
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget

from napari_retina.viewer.placement import bare

PLUGIN = "napari-retina"
TABS = ("AVR", "Tortuosity", "Papilledema", "Correct")
WIDTH = 350


def open_docks(viewer: Any) -> None:
    for _ in opening_docks(viewer):
        pass


def opening_docks(viewer: Any) -> Iterator[None]:
    """Put Analyse above the result's tabs, pausing after each. Docks that are open stay put."""
    window = bare(viewer).window
    names = ("Analyse", *TABS)
    missing = [name for name in names if f"{name} ({PLUGIN})" not in window.dock_widgets]
    if not missing:
        return
    docks: dict[str, QDockWidget] = {}
    for name in names:
        docks[name] = window.add_plugin_dock_widget(PLUGIN, name, tabify=False)[0]
        main = docks[name].parent()
        if name in TABS[1:] and name in missing:
            main.tabifyDockWidget(docks[TABS[0]], docks[name])
            docks[name].show()
            docks[TABS[0]].raise_()
        yield
    top, tabs = docks["Analyse"], docks[TABS[0]]
    main.resizeDocks([top, tabs], [1, main.height()], Qt.Orientation.Vertical)
    main.resizeDocks([top], [max(WIDTH, top.width())], Qt.Orientation.Horizontal)
