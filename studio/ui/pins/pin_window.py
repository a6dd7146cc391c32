"""Types or edits one pin. It blocks nothing, so the state can be read beside it."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget
from shiboken6 import isValid

from engine.constants import END
from engine.worker.protocol.faults import Fault
from engine.worker.protocol.inquiries import Unanswered
from engine.worker.protocol.loading import Schema
from engine.worker.protocol.pins import GOTO, Pin, PinsChecked
from engine.worker.protocol.shape import title_of
from studio.ui.panels.cards import json_toggle
from studio.ui.pins.pin_set import PinSet
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, paragraph, row, scrolled
from studio.ui.wording import node_title
from studio.values.fields import parse_json
from studio.values.plain import plain
from studio.values.retyping import retyped
from studio.values.tags import MISSING

_NAME_WIDTH = 84
_NOTES = {
    "output": "The node's code does not run. These values go through the reducers, and an empty field writes nothing.",
    "reply": "The node's code runs, and its model gives this reply without being called.",
}


class PinWindow(QDialog):
    def __init__(self, parent: QWidget, pins: PinSet, shown: Pin, schema: Schema) -> None:
        """`shown` may be a draft, which is not among the pins yet."""
        super().__init__(parent)
        self._pins, self._shown = pins, shown
        is_new = shown not in pins.all
        self.form = ValueForm(label_width=_NAME_WIDTH)
        self.complaint = paragraph(role="error")
        self.form.set_schema(schema, shown.value or MISSING, leaves_out_empty=True)
        self.goto = LineField("Go to", "only its edges and routers")
        self.call = LineField("Answers call", "every call, or a number")
        self.goto.setToolTip("Nodes to go to as well, as with Command(goto=...), with commas between them.")
        self.goto.setText(_goto_text(shown.goto))
        self.call.setToolTip("Where the node calls a model several times: which of its calls, from 1.")
        self.call.setText(str(shown.call or ""))
        self.visits = ChoiceBox()
        self.visits.setAccessibleName("Applies")
        self.visits.addItems(["On every visit", "On the first visit only"])
        self.visits.setCurrentIndex(shown.once)
        self._is_choice_made = not is_new or bool(shown.value)

        options = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
        options.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        field = self.goto if shown.kind == "output" else self.call
        options.addRow(_name(field), field)
        options.addRow(field.complaint)
        options.addRow(_name(self.visits), self.visits)
        self.save_button = button("Pin" if is_new else "Save", self._save, "primary")
        buttons = row(self.save_button, json_toggle(self.form), STRETCH, button("Cancel", self.close))
        fields = scrolled(holder(column(self.form, STRETCH)))
        note = paragraph(_NOTES[shown.kind], "quiet")
        self.setLayout(column(note, fields, self.complaint, options, 4, buttons, margins=(16, 14, 16, 14)))
        self.setWindowTitle(f"Pin the {shown.kind} of {node_title(shown.node)}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(520, 440)
        self.save_button.setDefault(True)
        self.form.submitted.connect(self._save)
        self.form.edited.connect(self._follow_typing)
        self.visits.activated.connect(lambda: setattr(self, "_is_choice_made", True))
        self.complaint.hide()
        self.show()
        self.form.setFocus()
        if not is_new and (fault := pins.fault_in(shown)):
            self._mark(fault)

    def _follow_typing(self) -> None:
        self.complaint.hide()
        value = self.form.value_so_far()
        # A model that always calls a tool would never let its agent end.
        if self._shown.kind == "reply" and not self._is_choice_made and isinstance(value, dict):
            self.visits.setCurrentIndex(bool(value.get("tool_calls")))

    def _save(self) -> None:
        shown, call = self._shown, self.call.text().strip() or "0"
        if not (call.isdecimal() and len(call) < 10):
            self.call.complain("Give a whole number, from 1 up, or leave it empty.")
            return
        try:
            goto = _goto_in(self.goto.text().strip(), shown.goto)
        except ValueError as error:
            self.goto.complain(str(error))
            return
        with suppress(InvalidForm):
            pin = Pin(shown.node, shown.kind, self.form.value(), goto, int(call), bool(self.visits.currentIndex()))
            pin = replace(pin, unchecked=tuple(key for key in shown.unchecked if _at(pin, key) == _at(shown, key)))
            self._pins.ask_about([pin], partial(self._finish, pin))

    def _finish(self, pin: Pin, answer: PinsChecked | Unanswered) -> None:
        if not (isValid(self) and self.isVisible()):
            return
        if fault := Fault((), answer.reason) if isinstance(answer, Unanswered) else answer.faults[0]:
            self._mark(fault)
        else:
            self._pins.put(pin, instead_of=self._shown)
            self.close()

    def _mark(self, fault: Fault) -> None:
        if fault.path[:1] == (GOTO,):
            self.goto.complain(fault.message)
        elif control := self.form.mark(fault):
            control.setFocus()
        else:
            self.complaint.setText(str(fault))
            self.complaint.show()


def reply_form(tools: list[str]) -> Schema:
    call = {"type": "object", "properties": {"name": {"type": "string"}, "args": {"type": "object"}}}
    known = f"The model was last given {', '.join(tools)}." if tools else ""
    return {
        "type": "object",
        "properties": {
            "text": {"type": "string", "format": "prose"},
            "tool_calls": {"type": "array", "items": call, "description": known},
        },
    }


def _name(field: QWidget) -> QWidget:
    name = label(field.accessibleName(), "quiet")
    name.setMinimumWidth(_NAME_WIDTH)
    return name


def _at(pin: Pin, key: str) -> list[Any]:
    return [update.get(key) for update in pin.updates if isinstance(update, dict)]


def _goto_text(goto: tuple[Any, ...]) -> str:
    if all(isinstance(each, str) and "," not in each for each in goto):
        return ", ".join(map(title_of, goto))
    return json.dumps(plain(list(goto)), ensure_ascii=False)


def _goto_in(text: str, before: tuple[Any, ...]) -> tuple[Any, ...]:
    if text.startswith(("[", "{")):
        typed = parse_json(text)
        return tuple(retyped(typed if isinstance(typed, list) else [typed], list(before)))
    return tuple(END if name == title_of(END) else name for name in map(str.strip, text.split(",")) if name)
