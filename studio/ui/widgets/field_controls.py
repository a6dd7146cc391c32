"""The control for each kind of field. One that was left as it began gives back its starting tree."""

import json
from typing import TypeAlias

from PySide6.QtCore import Qt

from studio.ui.theme import code_font, text_font
from studio.ui.widgets.choices import ChoiceBox, TickBox
from studio.ui.widgets.text_box import TextBox
from studio.values.changes import same
from studio.values.fields import Field, Kind
from studio.values.tags import MISSING, Tree, payload, tag_of

# Qt lays out a whole paragraph at once, and takes seconds over a longer one.
_LONGEST_LINE = 200_000


class TypedControl(TextBox):
    def __init__(self, field: Field) -> None:
        prose = field.kind in (Kind.TEXT, Kind.MESSAGE, Kind.JSON_OR_TEXT)
        one_line = field.kind is not Kind.JSON and not field.is_prose
        super().__init__(
            text_font() if prose else code_font(), one_line=one_line, least_lines=4 if field.is_prose else 2
        )
        self._field = field
        text = field.text
        if max(map(len, text.split("\n"))) > _LONGEST_LINE:
            self.setReadOnly(True)
            self.setPlaceholderText(f"Too long to edit here ({len(text):,} characters). It stays as it is.")
        else:
            self.setPlaceholderText(field.placeholder)
            self.setPlainText(text)
        self._starting_text = self.text()
        self.edited = self.textChanged

    def value(self) -> Tree:
        text = self.text()
        return self._field.start if text == self._starting_text else self._field.parse(text)


class BooleanControl(TickBox):
    """Has a third state, "not set", where the field may be left out or be null."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._field = field
        self.setTristate(field.optional or field.nullable)
        if isinstance(field.start, bool):
            self.setChecked(field.start)
        else:
            self.setCheckState(Qt.CheckState.PartiallyChecked)
        self.edited = self.checkStateChanged
        self.edited.connect(self._name_state)
        self._name_state()

    def value(self) -> Tree:
        return _unset(self._field) if self.checkState() == Qt.CheckState.PartiallyChecked else self.isChecked()

    def _name_state(self) -> None:
        value = self.value()
        self.setText(_spell(value) if isinstance(value, bool) else _unset_text(self._field))


class ChoiceControl(ChoiceBox):
    def __init__(self, field: Field) -> None:
        super().__init__()
        self._values = [_unset(field)] if field.optional or field.nullable else []
        self.addItems([_unset_text(field)] * len(self._values))
        for choice in field.choices:
            self.addItem(_spell(choice))
            starts_here = same(choice, payload(field.start))
            self._values.append(field.start if starts_here else _like(field.start, choice))
            if starts_here:
                self.setCurrentIndex(self.count() - 1)
        self.edited = self.currentIndexChanged

    def value(self) -> Tree:
        return self._values[self.currentIndex()]


Control: TypeAlias = TypedControl | BooleanControl | ChoiceControl


def control_for(field: Field) -> Control:
    if field.kind is Kind.BOOLEAN:
        return BooleanControl(field)
    return ChoiceControl(field) if field.kind is Kind.CHOICE else TypedControl(field)


def _like(start: Tree, choice: Tree) -> Tree:
    """The choice, as a member of the same enum where the field began with one."""
    return {"$": "enum", "class": start["class"], "v": choice} if tag_of(start) == "enum" else choice


def _unset(field: Field) -> Tree:
    return MISSING if field.optional and field.start is not None else None


def _unset_text(field: Field) -> str:
    if _unset(field) is None:
        return "null"
    return "not set" if field.default is MISSING or field.default is None else f"default ({_spell(field.default)})"


def _spell(value: Tree) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
