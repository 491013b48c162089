"""Lay out the window for reviewing: the study on the left, Correct on the right."""

from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QDockWidget, QWidget

from napari_retina.viewer.docks import PLUGIN, WIDTH, open_docks

STUDY_WIDTH = 385
LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


def make_room(viewer: Any, study: QWidget) -> None:
    """A table needs the window's height, so its dock becomes a tab beside napari's layer docks.

    napari opens it on the right, or next time under those docks. Anywhere else it stays.
    """
    dock: Any = study.parentWidget()
    main: Any = dock and dock.parentWidget()
    area = main.dockWidgetArea(dock) if isinstance(dock, QDockWidget) else None
    placed = area not in (LEFT, RIGHT) or (area == LEFT and main.tabifiedDockWidgets(dock))
    if placed or dock.isFloating():
        open_docks(viewer)
        return
    left = (d for d in main.findChildren(QDockWidget) if main.dockWidgetArea(d) == LEFT)
    others = [d for d in left if not (d is dock or d.isHidden() or d.isFloating())]
    main.addDockWidget(LEFT, dock)
    for other in (*others[1:], dock) if others else ():
        if other not in main.tabifiedDockWidgets(others[0]):
            main.tabifyDockWidget(others[0], other)
    open_docks(viewer)
    correct = viewer.window.add_plugin_dock_widget(PLUGIN, "Correct")[0]
    QApplication.sendPostedEvents()  # New tabs take their places, and would come to the front.
    for front in (dock, correct):
        front.show()
        front.raise_()
    main.resizeDocks([dock, correct], [STUDY_WIDTH, WIDTH], Qt.Orientation.Horizontal)
    analyse = viewer.window.add_plugin_dock_widget(PLUGIN, "Analyse")[0]
    main.resizeDocks([analyse, correct], [1, main.height()], Qt.Orientation.Vertical)
