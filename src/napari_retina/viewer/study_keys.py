"""The Study dock's keys. They work anywhere in the window, except where a person is typing."""

from collections.abc import Callable, Iterable
from typing import Any

from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

TYPED_IN = (QLineEdit, QAbstractSpinBox, QTextEdit, QPlainTextEdit)


class Keys(QWidget):
    def __init__(self, parent: QWidget, actions: dict[str, Callable[[], Any]]) -> None:
        super().__init__(parent)
        self.hide()
        self._wanted: set[str] = set()
        self._shortcuts = {key: QShortcut(QKeySequence(key), parent) for key in actions}
        for key, shortcut in self._shortcuts.items():
            shortcut.setAutoRepeat(False)  # A held Enter must not accept a whole study.
            shortcut.activated.connect(actions[key])
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._on_focus)
        self._on_focus()

    def offer(self, keys: Iterable[str]) -> None:
        """Take these keys, and leave the others to napari."""
        self._wanted = set(keys)
        self._on_focus()

    def _on_focus(self, *_: Any) -> None:
        typing = isinstance(QApplication.focusWidget(), TYPED_IN)
        for key, shortcut in self._shortcuts.items():
            shortcut.setEnabled(key in self._wanted and not typing)
