"""The Correct dock: fix what is wrong, see the AVR move, and save."""

from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari.utils.history import get_save_history, update_save_history
from napari.utils.notifications import show_info, show_warning
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QGridLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
)

from napari_retina.analysis.saved import SUFFIX
from napari_retina.viewer.avr import AvrHeadline
from napari_retina.viewer.drawing import kind_of
from napari_retina.viewer.tools import KIND_KEYS, SELECT, TOOLS, Tools
from napari_retina.viewer.widgets import ResultDock, button, confidence, label, row

if TYPE_CHECKING:
    from napari_retina.analysis.result import Analysis

OVERRIDES: dict[str, dict[str, Any]] = {
    "eye": {"left": "left", "right": "right"},
    "gradable": {"yes": True, "no": False},
    "swelling": {"yes": True, "no": False},
}
IDLE = "Click a vessel, then press A, V or X. With Shift, the tree beyond it changes too."


class CorrectDock(ResultDock):
    """Its keys and clicks work for as long as it is open, also behind another tab."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.tools = tools = Tools(self.session)
        self.headline = AvrHeadline(self)
        self.check = button("", tools.check_next, "Go to the doubt that could move the AVR most")
        self.peek = _switch("Hide colours (H)", tools.peek, "See the photograph under the layers")
        self.selection = label()
        self.width_px = QDoubleSpinBox()
        self.width_px.setRange(0, 999)
        self.width_px.setDecimals(1)
        self.width_px.setSingleStep(0.5)
        self.width_px.setSuffix(" px")
        self.width_px.setSpecialValueText("width")
        self.width_px.setKeyboardTracking(False)
        self.width_px.setToolTip("The selected segment's width. The yellow lines are its edges.")
        self.width_px.valueChanged.connect(self._on_width)
        self.kinds = {
            kind: button(f"{kind.title()} ({key})", partial(self._mark, kind), IDLE)
            for kind, key in KIND_KEYS.items()
        }
        self.switches = {
            tool: _switch(f"{tool.title()} ({key})", partial(tools.toggle, tool), advice)
            for tool, (key, advice) in TOOLS.items()
        }
        self.advice = label()
        self.overrides = {name: QComboBox() for name in OVERRIDES}
        self.log = QListWidget()
        self.log.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.log.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.log.setMinimumHeight(40)
        self.log.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.log.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.undo = button("Undo", self.session.undo, "Ctrl+Z")
        self.redo = button("Redo", self.session.redo, "Ctrl+Shift+Z")
        self.save = button("Save…", self._save, "Save the result and its edits as a .retina file")
        self.export = button("Export…", self._export, "Masks as PNG, tables as CSV, and GraphML")
        self._lay_out()
        tools.changed.connect(self._show_tools)
        self.session.selected.connect(self._show_tools)
        tools.enable(True)
        self.refresh()

    def _lay_out(self) -> None:
        said = QGridLayout()
        said.setVerticalSpacing(0)
        for column, (name, box) in enumerate(self.overrides.items()):
            for words, value in {"as found": None, **OVERRIDES[name]}.items():
                box.addItem(words, value)
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.activated.connect(partial(self._override, name))
            said.addWidget(label(name.title()), 0, column)
            said.addWidget(box, 1, column)
        switches = list(self.switches.values())
        selection = row(self.selection)
        selection.addWidget(self.width_px)
        for layout in (
            row(self.check, self.peek),
            selection,
            row(*self.kinds.values()),
            row(*switches[:4]),
            row(*switches[4:]),
            said,
            row(self.advice),
        ):
            self.body.addLayout(layout)
        self.body.addWidget(self.log, 1)
        self.body.addLayout(row(self.undo, self.redo, self.save, self.export))

    def moved(self, in_front: bool, is_open: bool) -> None:
        super().moved(in_front, is_open)
        self.tools.enable(is_open)

    def show_result(self, result: "Analysis") -> None:
        case = self.session.case
        assert case is not None
        self.headline.show_result(result)
        for name, box in self.overrides.items():
            value = getattr(result.overrides, name)
            box.setCurrentIndex([None, *OVERRIDES[name].values()].index(value))
        self.log.clear()
        for edit in reversed(result.edits):
            when = f"{datetime.fromisoformat(edit.when):%d %b %H:%M}"
            flag = "not applied: " if edit.problem else ""
            item = QListWidgetItem(f"{flag}{edit.summary} ({edit.who}, {when})")
            item.setToolTip(edit.problem or "")
            self.log.addItem(item)
        if not result.edits:
            self.log.addItem("No edits yet")
        self.undo.setEnabled(case.can_undo)
        self.redo.setEnabled(bool(case.undone))
        self.save.setText("Save… •" if case.unsaved else "Save…")
        self._show_tools()

    def _show_tools(self) -> None:
        if (case := self.session.case) is None:
            return
        tools, result = self.tools, case.result
        left = len(tools.doubts())
        self.check.setText(f"Check next (N): {left} left" if left else "Check next (N)")
        self.peek.setChecked(tools.peeking)
        for tool, switch in self.switches.items():
            switch.setChecked(tool == tools.tool)
        self.advice.setText(tools.message or (IDLE if tools.tool == SELECT else ""))
        segment = None if case.selected is None else result.vessels.by_id[case.selected]
        words = "No vessel selected\n"
        if segment:
            counted = any(vessel.segment.id == segment.id for vessel in result.avr_vessels)
            said = segment.ignored or segment.confidence == 1
            sure = "as corrected" if said else f"{confidence(segment.confidence)} sure"
            words = f"{kind_of(segment).title()} {segment.id}, {sure}\n"
            words += "counts in the AVR" if counted else "not in the AVR"
        self.selection.setText(words)
        self.width_px.blockSignals(True)
        self.width_px.setValue(segment.width / result.frame.scale if segment else 0)
        self.width_px.blockSignals(False)
        self.width_px.setEnabled(segment is not None)

    def _mark(self, kind: str) -> None:
        shift = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier
        self.tools.mark(kind, bool(shift))

    def _on_width(self, width: float) -> None:
        self.tools.set_width(width)
        self._show_tools()
        self.setFocus()

    def _override(self, name: str, index: int) -> None:
        value = [None, *OVERRIDES[name].values()][index]
        if (result := self.session.result) and getattr(result.overrides, name) != value:
            self.session.edit(lambda result: getattr(result, f"with_{name}")(value))

    def _suggestion(self) -> Path:
        """Return where to save: as last time, or else under the photograph's name."""
        case = self.session.case
        assert case is not None
        source = case.result.source.path
        folder = source.parent if source else Path(next(iter(get_save_history()), ""))
        return case.file or folder / f"{source.name if source else Path(case.name).name}{SUFFIX}"

    def _save(self) -> None:
        case, kinds = self.session.case, f"Results (*{SUFFIX})"
        name, _ = QFileDialog.getSaveFileName(self, "Save", str(self._suggestion()), kinds)
        if not (name and case):
            return
        path = Path(name)
        if path.suffix.lower() != SUFFIX:
            path = Path(name + SUFFIX)
            if path.exists() and path != case.file:
                show_warning(f"{path.name} exists. Choose it by its full name to replace it.")
                return
        try:
            case.save(path)
        except (OSError, ValueError) as error:
            show_warning(f"{path.name} was not saved: {getattr(error, 'strerror', error)}")
            return
        update_save_history(str(path))
        self.refresh()

    def _export(self) -> None:
        result, beside = self.session.result, self._suggestion()
        chosen = QFileDialog.getExistingDirectory(self, "Export into", str(beside.parent))
        if not (chosen and result):
            return
        # A new folder each time, so that one photograph's files never replace another's.
        folder, number = Path(chosen) / f"{beside.stem} export", 1
        while folder.exists():
            number += 1
            folder = folder.with_name(f"{beside.stem} export {number}")
        try:
            result.export(folder)
        except OSError as error:
            show_warning(f"The export failed: {error.strerror}")
            return
        show_info(f"Exported to {folder}")


def _switch(words: str, action: Any, tip: str) -> QPushButton:
    switch = button(words, action, tip)
    switch.setCheckable(True)
    return switch
