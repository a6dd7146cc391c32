"""The card, the card of a failure, and the pieces that cards share."""

import os
from collections.abc import Callable

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QPushButton, QWidget

from engine.worker.protocol.faults import Failure
from engine.worker.protocol.shape import Place
from studio.project.needs import MissingPackage, MissingVariable
from studio.project.project import Project
from studio.runner.failures import need_in, place_text
from studio.source.reading.locks import Lock
from studio.ui.actions import Actions
from studio.ui.theme import code_font
from studio.ui.widgets.form import ValueForm
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, Part, button, column, holder, paragraph, row
from studio.wording import shortened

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
    def __init__(
        self, heading: str, failure: Failure, project: Project, show_place: ShowPlace, actions: Actions | None = None
    ) -> None:
        parts: list[Part] = [paragraph(heading, tone="red"), paragraph(cut(failure.message))]
        if need := need_in(failure, project):
            parts += _way_to_supply(need, actions)
        if failure.place:
            parts.append(row(place_link(failure.place, project, show_place), STRETCH))
        if failure.traceback:
            # Shortened by the project's folder, which every line would otherwise start with.
            text = failure.traceback.replace(f'"{project.root}{os.sep}', '"').rstrip()
            parts.append(text_block(text, "Traceback", from_end=True))
        super().__init__("red", *parts)
        self.setAccessibleName(heading)


class TrustCard(Card):
    """It takes no focus, so that a key which was meant for something else cannot answer it."""

    def __init__(self, project: Project, actions: Actions) -> None:
        self.trust_button = button("Trust and load", actions["trust"].trigger, "primary")
        risk = "Loading the graph runs this folder's code, which can do all that you can. None of it has run yet."
        super().__init__(
            "amber",
            paragraph("Do you trust this folder?", tone="amber"),
            paragraph(cut(str(project.root))),
            paragraph(risk, "quiet"),
            row(self.trust_button, STRETCH),
        )
        self.setAccessibleName("Do you trust this folder?")


def _way_to_supply(need: MissingPackage | MissingVariable, actions: Actions | None) -> list[Part]:
    parts: list[Part] = [paragraph(need.advice, "quiet")]
    if isinstance(need, MissingVariable):
        offers = {f"Set {need.name[:30]}": "edit_variables"}
        buttons = []
    else:
        parts.append(command := paragraph(need.command))
        command.setFont(code_font(11))
        offers = {"Reload": "reload", "Other Python…": "choose_python"}
        buttons = [button("Copy", lambda: QGuiApplication.clipboard().setText(need.command))]
    buttons += [button(text, actions[key].trigger) for text, key in offers.items()] if actions else []
    return [*parts, row(*buttons, STRETCH)]


def place_link(place: Place, project: Project, show_place: ShowPlace, longest: int = 43) -> QPushButton:
    text = place_text(place, project)
    link = button(text if len(text) <= longest else f"…{text[1 - longest :]}", lambda: show_place(place), "link")
    link.setToolTip(as_tooltip(text))
    link.setFont(code_font())
    link.setEnabled(project.has_code)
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
        # How far it can scroll is known only once it is laid out.
        bar = block.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, end: bar.setValue(end))
    return block


def cut(text: str) -> str:
    return shortened(text, _LONGEST_PARAGRAPH)
