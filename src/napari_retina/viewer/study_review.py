"""The Study dock's form for the photograph on screen: verdict, grades, tags and note."""

from collections.abc import Callable
from functools import partial
from typing import Any

from qtpy.QtCore import QPoint, Qt, Signal
from qtpy.QtWidgets import (
    QComboBox,
    QFormLayout,
    QInputDialog,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from napari_retina.study import reviews
from napari_retina.study.card import Card
from napari_retina.study.reviews import EDITS, GRADE, NOTE, TAGS, VERDICT, Statement
from napari_retina.viewer.widgets import button, label, row, say

REASONS = (
    "poor image quality", "disc or ring out of view", "vessels traced wrongly",
    "not a fundus photograph", "unreadable file", "duplicate",
)  # fmt: skip
type Save = Callable[[Callable[[Card], Any]], bool]


def worded(statement: Statement) -> str:
    value = statement.value
    if statement.key == EDITS:
        value = f"{len(value)} edit{'s' * (len(value) != 1)}"
    elif statement.key == TAGS:
        value = ", ".join(value)
    reason = f": {statement.reason}" if statement.reason else ""
    return f"{value}{reason} ({statement.who}, {statement.when[:16].replace('T', ' ')})"


class ReviewForm(QWidget):
    """`save` applies a change to the card on screen, and says whether that worked."""

    stepped = Signal(int)
    settled = Signal()

    def __init__(self, save: Save) -> None:
        super().__init__()
        self._save = save
        self.card: Card | None = None
        self.title, self.standing, self.warning = label(), label(), label()
        self.title.setStyleSheet("QLabel { font-weight: bold; }")
        self.warning.setStyleSheet("QLabel { color: #d97706; }")
        self.settle = button("Settle…", self._offer_settlement, "Choose whose word stands")
        self.back = button("◂", partial(self.stepped.emit, -1), "Previous (Page Up)")
        self.skip = button("▸", partial(self.stepped.emit, 1), "Next, with no verdict (Page Down)")
        self.accept_button = button("Accept (Enter)", self.accept, "Accept, and go to the next")
        self.reject_button = button("Reject… (R)", self.offer_reasons, "R, then a reason's number")
        self.menu = QMenu(self)
        self.tags = self._line("Tags, with commas", lambda card, text: card.tag(text))
        self.note = self._line("Note", lambda card, text: card.note(text))
        self.grades: dict[str, QComboBox | QLineEdit] = {}
        self._fields: dict[str, list[str]] = {}
        self._form, self._reasons = QFormLayout(), list(REASONS)
        verdicts = row(self.accept_button, self.reject_button)
        verdicts.insertWidget(0, self.back)
        verdicts.addWidget(self.skip)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        for widget in (self.title, self.standing, self.warning, self.settle):
            layout.addWidget(widget)
        for part in (self._form, row(self.tags, self.note), verdicts):
            layout.addLayout(part)
        self.wait_for("", "")

    def wait_for(self, title: str, words: str) -> None:
        """Take no verdict while the photograph on screen is not the one named."""
        self.card = None
        self.title.setText(title)
        self.standing.setText(words)
        say(self.warning, "")
        self.settle.hide()
        self._enable(False)

    def show_card(self, card: Card, title: str) -> None:
        self.card = card
        self.title.setText(title)
        self._lay_out_fields(card.study.fields)
        self.tags.setText(", ".join(reviews.value(card.said, TAGS, [])))
        self.note.setText(reviews.value(card.said, NOTE, ""))
        for name, widget in self.grades.items():
            grade = reviews.value(card.said, GRADE + name, "")
            if isinstance(widget, QLineEdit):
                widget.setText(grade)
            else:
                widget.clear()
                widget.addItems(dict.fromkeys(["", *self._fields[name], grade]))
                widget.setCurrentText(grade)
        self._enable(True)
        self.accept_button.setEnabled(card.result is not None)
        self.show_standing()

    def show_standing(self) -> None:
        if (card := self.card) is None:
            return
        verdict, cell = reviews.shown(card.study.said(card.name), VERDICT), card.study.roster.get
        words = worded(verdict) if verdict else "not reviewed"
        self.standing.setText(words[0].upper() + words[1:])
        original = cell(card.name, "duplicate_of")
        warnings = [card.error or cell(card.name, "reason"), cell(card.name, "attention")]
        warnings.append(original and f"It is a duplicate of {original}.")
        say(self.warning, " ".join(filter(None, warnings)))
        self.settle.setVisible(bool(card.conflicts))

    def finish_typing(self) -> None:
        for line in (self.tags, self.note, *self.grades.values()):
            if isinstance(line, QLineEdit):
                line.editingFinished.emit()

    def accept(self) -> None:
        if self.accept_button.isEnabled():
            self._decide(Card.accept)

    def reject(self, reason: str) -> None:
        self._decide(lambda card: card.reject(reason))

    def offer_reasons(self) -> None:
        if self.card:
            given = self.card.study.roster["reject_reason"]
            used = (reason for cell in sorted(set(given) - {""}) for reason in cell.split("; "))
            self._reasons = list(dict.fromkeys([*self._reasons, *used]))[:9]
            actions: dict[str, Callable[[], Any]] = {
                f"&{number}  {reason.replace('&', '&&')}": partial(self.reject, reason)
                for number, reason in enumerate(self._reasons, 1)
            }
            actions["&0  another reason…"] = self._ask_reason
            actions["Take back my verdict"] = partial(self._save, Card.withdraw)
            self._offer(actions, self.reject_button)

    def digit(self, digit: str) -> None:
        """Grade the first field that has choices: by that digit, or else the choice so numbered."""
        name, choices = next(((n, c) for n, c in self._fields.items() if c), ("", []))
        numbered = not any(map(str.isdigit, choices)) and 0 < int(digit) <= len(choices)
        if self.card and (digit in choices or numbered):
            choice = choices[int(digit) - 1] if numbered else digit
            if self._save(lambda card: card.grade(name, choice)):
                self.grades[name].setCurrentText(choice)  # type: ignore[union-attr]

    def _decide(self, verdict: Callable[[Card], None]) -> None:
        self.finish_typing()
        if self.card and self._save(verdict):
            self.stepped.emit(1)

    def _ask_reason(self) -> None:
        reason, given = QInputDialog.getText(self, "Reject", "Why is it rejected?")
        if given:
            self.reject(reason)

    def _offer_settlement(self) -> None:
        def choose(statement: Statement) -> None:
            if self._save(lambda card: card.settle(statement)):
                self.settled.emit()

        actions = {
            f"Keep the {key.removeprefix(GRADE)}: {worded(s)}".replace("&", "&&"): partial(
                choose, s
            )
            for key, statements in (self.card.conflicts if self.card else {}).items()
            for s in statements
        }
        self._offer(actions, self.settle)

    def _offer(self, actions: Any, under: QPushButton) -> None:
        self.menu.clear()
        for words, action in actions.items():
            self.menu.addAction(words).triggered.connect(lambda _checked=False, do=action: do())
        above = self.mapToGlobal(self.rect().topLeft()).y() - self.menu.sizeHint().height()
        self.menu.popup(QPoint(under.mapToGlobal(QPoint()).x(), above))

    def _line(self, hint: str, keep: Callable[[Card, str], None]) -> QLineEdit:
        def finished() -> None:
            if line.isModified() and self._save(lambda card: keep(card, line.text())):
                line.setModified(False)

        line = QLineEdit()
        line.setPlaceholderText(hint)
        line.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        line.editingFinished.connect(finished)
        line.returnPressed.connect(line.clearFocus)
        return line

    def _lay_out_fields(self, fields: dict[str, list[str]]) -> None:
        if fields == self._fields:
            return
        self._fields, self.grades = fields, {}
        while self._form.rowCount():
            self._form.removeRow(0)
        for name, choices in fields.items():
            widget: QComboBox | QLineEdit
            if choices:
                widget = QComboBox()
                widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                widget.textActivated.connect(partial(self._grade, name))
            else:
                widget = self._line("", partial(_grade, name))
            self.grades[name] = widget
            heading = label(name)
            heading.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
            self._form.addRow(heading, widget)

    def _grade(self, name: str, text: str) -> None:
        self._save(lambda card: card.grade(name, text))

    def _enable(self, enabled: bool) -> None:
        for widget in (self.accept_button, self.reject_button, self.tags, self.note):
            widget.setEnabled(enabled)
        for grade in self.grades.values():
            grade.setEnabled(enabled)


def _grade(name: str, card: Card, text: str) -> None:
    card.grade(name, text)
