"""Real Qt mouse and key events on a viewer's canvas."""

import numpy as np
from qtpy.QtCore import QEvent, QPointF, Qt
from qtpy.QtGui import QKeySequence, QMouseEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


class Hands:
    """Points are in world coordinates: (row, column) for a layer with no transform."""

    def __init__(self, viewer):
        self.viewer = viewer
        self.canvas = viewer.window._qt_viewer.canvas.native

    def _mouse(self, kind, point, button, held):
        camera = self.viewer.scene.camera
        middle = np.array([self.canvas.height(), self.canvas.width()]) / 2
        y, x = middle + (np.asarray(point) - camera.center[-2:]) * camera.zoom
        assert self.canvas.rect().contains(int(x), int(y)), "That point is off the screen."
        place = QPointF(round(x), round(y))
        modifiers = Qt.KeyboardModifier.NoModifier
        event = QMouseEvent(kind, place, self.canvas.mapToGlobal(place), button, held, modifiers)
        QApplication.sendEvent(self.canvas, event)
        QTest.qWait(15)

    def click(self, point):
        self.drag(point)

    def drag(self, *points):
        self._mouse(QEvent.Type.MouseButtonPress, points[0], LEFT, LEFT)
        for point in points[1:]:
            self._mouse(QEvent.Type.MouseMove, point, NONE, LEFT)
        self._mouse(QEvent.Type.MouseButtonRelease, points[-1], LEFT, NONE)

    def press(self, *keys):
        """Press keys such as "A" or "Ctrl+Shift+Z", one after another."""
        for key in keys:
            chord = QKeySequence(key)[0]
            QTest.keyClick(self.canvas, chord.key(), chord.keyboardModifiers())
            QTest.qWait(5)

    def push(self, button):
        QTest.mouseClick(getattr(button, "native", button), LEFT)
