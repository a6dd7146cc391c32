"""The form for one key of the state, new or old."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFormLayout, QWidget

from engine.worker.protocol.shape import Place
from studio.source.edits import AddKey
from studio.source.reading.state import REDUCERS, StateKey
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.inline_dialog import InlineDialog
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, action_button, button, column, label, paragraph, replace_contents, row

if TYPE_CHECKING:
    from studio.source.key_vetting import Objection

_REDUCERS = {None: "None: a write replaces the value"} | {name: f"{name}: {use}" for name, use in REDUCERS.items()}
_USUAL_TYPES = {"add_messages": "list[AnyMessage]", "operator.add": "list[str]", "operator.or_": "dict[str, Any]"}
_OWN_REDUCER = "A function of yours…"


class KeyForm(InlineDialog):
    submitted = Signal()

    def __init__(self, remove: QAction, link_to: Callable[[Place], QWidget]) -> None:
        super().__init__()
        self._link_to = link_to
        self.name, self.type = LineField("Name of the key"), LineField("Type of the key", "such as list[str]")
        self.default = LineField("Default of the key", "optional")
        self.reducer, self.own_reducer = ChoiceBox(), LineField("Name of your reducer", "its name in the state's file")
        self.reducer.setAccessibleName("Reducer of the key")
        self.reducer.addItems([*_REDUCERS.values(), _OWN_REDUCER])
        self.complaint = paragraph(role="error")
        self._note = paragraph(role="quiet")
        self._links = row()
        self.save_button, self.remove_button = button("Save", self._submit, "primary"), action_button(remove, "flat")
        self._fields = fields = QFormLayout(horizontalSpacing=10, verticalSpacing=6)
        fields.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._own_title, self._default_title = label(), label("Default", "quiet")
        for title, control in (
            (label("Name", "quiet"), self.name),
            (label("Type", "quiet"), self.type),
            (label("Reducer", "quiet"), self.reducer),
            (self._own_title, self.own_reducer),
            (self._default_title, self.default),
        ):
            title.setFixedHeight(30)
            complaint = [control.complaint] if isinstance(control, LineField) else []
            fields.addRow(title, column(control, *complaint, spacing=4))
        buttons = row(self.save_button, button("Cancel", self.cancelled.emit), STRETCH, self.remove_button)
        self.setProperty("role", "card")
        self.setLayout(
            column(fields, self._note, self.complaint, row(self._links, STRETCH), buttons, margins=(12, 12, 12, 12))
        )
        self.confirmed.connect(self._submit)
        self.reducer.currentIndexChanged.connect(self._offer_own_reducer)
        self.reducer.currentIndexChanged.connect(self._suggest_type)
        self.name.textEdited.connect(self._suggest_reducer)
        self._is_new = self._is_guessing = False
        """A new key's reducer is guessed from its name, until the person chooses one."""
        self.reducer.activated.connect(self._stop_guessing)

    def fill(self, key: StateKey | None, *, takes_default: bool) -> None:
        reducer = key.reducer if key else None
        self._is_new = key is None
        self._is_guessing = key is None
        self.name.setText(key.name if key else "")
        self.type.setText(key.type if key else "str")
        self.default.clear()
        self.reducer.setCurrentText(_REDUCERS.get(reducer, _OWN_REDUCER))
        self.own_reducer.setText("" if reducer in _REDUCERS else reducer or "")
        self._offer_own_reducer()
        self._fields.setRowVisible(self._default_title, takes_default)
        self.remove_button.setVisible(key is not None)
        base = key and key.inherited_from
        self._note.setText(f"Inherited from {base}, so it is changed there, for all that inherit it." if base else "")
        self._note.setVisible(bool(base))
        self._forgive()
        self._offer_link(key.place if key else None)

    def described(self) -> AddKey:
        known = {text: reducer for reducer, text in _REDUCERS.items()}
        reducer = known.get(self.reducer.currentText(), self.own_reducer.text().strip())
        return AddKey(self.name.text().strip(), self.type.text().strip(), reducer, self.default.text().strip() or None)

    def object_to(self, objection: "Objection") -> None:
        self._forgive()
        fields = {"name": self.name, "type": self.type, "reducer": self.own_reducer, "default": self.default}
        if (field := fields.get(objection.part)) and field.isVisible():
            field.complain(objection.reason)
        else:
            self.complaint.setText(objection.reason)
            self.complaint.show()
        self._offer_link(objection.place)

    def _submit(self) -> None:
        self._forgive()
        for field, what in ((self.name, "a name"), (self.type, "a type"), (self.own_reducer, "its reducer's name")):
            if field.isVisible() and not field.text().strip():
                field.complain(f"The key needs {what}.")
                return
        self.submitted.emit()

    def _forgive(self) -> None:
        self.complaint.hide()
        for field in (self.name, self.type, self.own_reducer, self.default):
            field.forgive()

    def _offer_link(self, place: Place | None) -> None:
        replace_contents(self._links, *([self._link_to(place)] if place else []))

    def _suggest_reducer(self, name: str) -> None:
        if self._is_guessing and not self.type.isModified():
            self.reducer.setCurrentText(_REDUCERS["add_messages" if name.strip() == "messages" else None])

    def _suggest_type(self) -> None:
        if self._is_new and not self.type.isModified():
            self.type.setText(_USUAL_TYPES.get(self.described().reducer or "", "str"))

    def _stop_guessing(self) -> None:
        self._is_guessing = False

    def _offer_own_reducer(self) -> None:
        self._fields.setRowVisible(self._own_title, self.reducer.currentText() == _OWN_REDUCER)
        self._forgive()
