"""The card, the card of a failure, and the pieces that cards share."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QPlainTextEdit, QPushButton, QWidget

from engine.worker.protocol import Failure
from engine.worker.shape import Place
from studio.project.project import Project
from studio.runner.failures import advice_for, place_text
from studio.source.locks import Lock
from studio.ui.theme import code_font
from studio.ui.widgets.form import ValueForm
from studio.ui.widgets.parts import STRETCH, Part, button, column, holder, paragraph, row

ShowPlace = Callable[[Place], None]

_MOST_LINES = 9
_LONGEST_PARAGRAPH = 600


class Card(QFrame):
    def __init__(self, tone: str, *parts: Part) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setProperty("tone", tone)
        self.setLayout(column(*parts, margins=(14, 12, 14, 14)))


class FailureCard(Card):
    def __init__(self, heading: str, failure: Failure, project: Project, show_place: ShowPlace) -> None:
        parts: list[Part] = [paragraph(heading, tone="red"), paragraph(cut(failure.message))]
        if advice := advice_for(failure, project):
            parts.append(paragraph(advice, "quiet"))
        if failure.place:
            parts.append(row(place_link(failure.place, project, show_place), STRETCH))
        if failure.traceback:
            # Shortened by the project's folder, which every line would otherwise start with.
            text = failure.traceback.replace(f'"{project.root}/', '"').rstrip()
            parts.append(text_block(text, "Traceback", from_end=True))
        super().__init__("red", *parts)
        self.setAccessibleName(heading)


def place_link(place: Place, project: Project, show_place: ShowPlace) -> QPushButton:
    text = place_text(place, project)
    link = button(text if len(text) < 44 else f"…{text[-42:]}", lambda: show_place(place), "link")
    link.setFont(code_font())
    return link


def lock_note(lock: Lock, project: Project, show_place: ShowPlace) -> QWidget:
    link = [row(place_link(lock.place, project, show_place), STRETCH)] if lock.place else []
    return holder(column(paragraph(lock.reason, "quiet"), *link, spacing=3))


def json_toggle(form: ValueForm) -> QPushButton:
    toggle = button("As JSON", lambda: form.set_json_mode(not form.json_mode()))
    form.json_mode_changed.connect(lambda on: toggle.setText("As a form" if on else "As JSON"))
    return toggle


def text_block(text: str, name: str, *, from_end: bool = False) -> QWidget:
    block = QPlainTextEdit(text[:100_000], readOnly=True, tabChangesFocus=True)
    block.setFont(code_font(11))
    block.setAccessibleName(name)
    block.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    block.setFixedHeight(block.fontMetrics().lineSpacing() * min(block.blockCount(), _MOST_LINES) + 32)
    if from_end:
        block.moveCursor(block.textCursor().MoveOperation.End)
        block.moveCursor(block.textCursor().MoveOperation.StartOfBlock)
    return block


def cut(text: str) -> str:
    return text if len(text) <= _LONGEST_PARAGRAPH else f"{text[:_LONGEST_PARAGRAPH]}…"
