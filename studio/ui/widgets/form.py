"""A form for one JSON value, built from a schema or from the value's own shape."""

from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from engine.worker.protocol.faults import Fault
from studio.errors import StepgraphError
from studio.ui.theme import text_font
from studio.ui.widgets.field_controls import Control, TypedControl, control_for
from studio.ui.widgets.notices import as_tooltip
from studio.values.fields import Field, Kind, assemble, form_fields, json_field, parse_json
from studio.values.schema import Schema
from studio.values.tags import MISSING, Tree

_LABEL_WIDTHS = (58, 130)


class InvalidForm(StepgraphError):
    """A field cannot be read. The form has already marked it."""


class ValueForm(QWidget):
    submitted = Signal()
    edited = Signal()
    json_mode_changed = Signal(bool)

    def __init__(self, parent: QWidget | None = None, *, label_width: int = 0) -> None:
        """`label_width` lines up forms that stand one above another."""
        super().__init__(parent)
        self._label_width = label_width
        self._json_mode = False
        self._rows: dict[str | None, _FieldRow] = {}
        self._page = QWidget()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self._page)
        self.set_schema(None)

    def set_schema(self, schema: Schema | None, value: Tree = MISSING, *, leaves_out_empty: bool = False) -> None:
        """Starts afresh, in the mode that the form is in. A field that `value` fills must usually stay filled."""
        self._schema, self._original = schema, MISSING if leaves_out_empty else value
        self._show(value)

    def value(self) -> Tree:
        """What the form holds: None where its only field is empty. Raises InvalidForm, keeping what was typed."""
        value = self._read()
        return None if value is MISSING else value

    def value_so_far(self) -> Tree:
        """For while the person types: MISSING if a field cannot be read yet, and nothing is marked."""
        try:
            value = assemble(self._schema, self._start, {name: row.control.value() for name, row in self._rows.items()})
        except ValueError:
            return MISSING
        return None if value is MISSING else value

    def mark(self, fault: Fault) -> Control | None:
        """Marks the field in which a fault lies, and returns its control. None where it lies in no one field."""
        name, inner = (None, fault.path) if None in self._rows else (next(iter(fault.path), None), fault.path[1:])
        row = next((row for key, row in self._rows.items() if key == name), None)
        if row:
            row.mark_wrong(str(Fault(inner, fault.message)))
        return row.control if row else None

    def clear_marks(self) -> None:
        for row in self._rows.values():
            row.describe()

    def remark(self, remarks: dict[str, str]) -> None:
        """Each stands under its field, in place of the description. Under the JSON, all of them do."""
        together = "\n".join(f"{name}: {text}" for name, text in remarks.items() if name in self._names())
        for name, row in self._rows.items():
            row.remark = together if name is None else remarks.get(name, "")
            if not row.control.property("invalid"):
                row.describe()

    def has_field(self, name: str | None) -> bool:
        return name in self._rows

    def control(self, name: str | None = None) -> Control:
        """The control of a field; with no name, the one that holds the whole value."""
        return self._rows[name].control

    def json_mode(self) -> bool:
        return self._json_mode

    def set_json_mode(self, on: bool) -> None:
        """Carries the value over. A wrong field is marked and the mode stays; either way the signal gives the mode."""
        if on == self._json_mode:
            return
        try:
            value = self._read()
        except InvalidForm:
            pass
        else:
            self._json_mode = on
            self._show(value)
        self.json_mode_changed.emit(self._json_mode)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter arrives here from the controls that have no use for it.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.submitted.emit()
        else:
            super().keyPressEvent(event)

    def _read(self) -> Tree:
        values, faults = {}, []
        for name, row in self._rows.items():
            try:
                values[name] = row.control.value()
            except ValueError as error:
                row.mark_wrong(str(error))
                faults.append((row, f"{name}: {error}" if name else str(error)))
        if faults:
            row, message = faults[0]
            row.control.setFocus()
            raise InvalidForm(message)
        return assemble(self._schema, self._start, values)

    def _show(self, value: Tree) -> None:
        self._start = value
        schema, old_controls = self._schema, self._controls()
        fields = [json_field(schema, value)] if self._json_mode else form_fields(schema, value, self._original)
        self._rows = {field.name: _FieldRow(field) for field in fields}
        old_page, self._page = self._page, _page_of(self._rows, self._label_width)
        self._layout.replaceWidget(old_page, self._page)
        self._page.show()

        controls = self._controls()
        for control in controls:
            control.edited.connect(self.edited)
            if isinstance(control, TypedControl):
                control.entered.connect(self.submitted)
        # New widgets join the end of the window's tab order, after the host's buttons. These take the old ones' place.
        for before, after in pairwise(old_controls[-1:] + controls):
            QWidget.setTabOrder(before, after)
        self.setFocusProxy(controls[0])
        if any(control.hasFocus() for control in old_controls):
            self.setFocus()
        old_page.hide()
        old_page.deleteLater()

    def _names(self) -> set[str]:
        return {*(self._schema or {}).get("properties", ()), *(self._start if isinstance(self._start, dict) else ())}

    def _controls(self) -> list[Control]:
        return [row.control for row in self._rows.values()]


class _FieldRow(QWidget):
    """A control, with a note beneath it: the field's description, or what is wrong."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._field, self.is_wide = field, field.is_prose
        self.remark = ""
        self.control = control_for(field)
        self.control.setAccessibleName(field.name or "Value")
        self.control.edited.connect(self.describe)
        self._note = _quiet_label(11)
        self._note.setWordWrap(True)
        self._note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        if self.is_wide and field.name:
            layout.addWidget(_name_label(field.name))
        layout.addWidget(self.control)
        layout.addWidget(self._note)
        self.describe()

    def mark_wrong(self, cause: str) -> None:
        self._show_note(cause, wrong=True)

    def describe(self) -> None:
        self._show_note(self._json_warning() or self.remark or self._field.description, wrong=False)

    def _json_warning(self) -> str:
        """Text that was meant as JSON and has a slip in it would otherwise pass as plain text without a word."""
        if self._field.kind is not Kind.JSON_OR_TEXT or not isinstance(self.control, TypedControl):
            return ""
        text = self.control.text()
        if text.lstrip().startswith(("{", "[")):
            try:
                parse_json(text)
            except ValueError as error:
                return f"Taken as plain text, since it is not JSON. {error}"
        return ""

    def _show_note(self, text: str, *, wrong: bool) -> None:
        self._note.setText(text)
        self._note.setVisible(bool(text))
        self.control.setAccessibleDescription(text)
        if bool(self.control.property("invalid")) != wrong:
            self.control.setProperty("invalid", wrong)
            self._note.setProperty("role", "error" if wrong else "quiet")
            for widget in (self.control, self._note):
                widget.style().polish(widget)
                widget.update()


def _page_of(rows: dict[str | None, _FieldRow], label_width: int) -> QWidget:
    page = QWidget()
    grid = QGridLayout(page)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(6)
    grid.setColumnStretch(1, 1)
    grid.setColumnMinimumWidth(0, label_width)
    grid.setRowStretch(len(rows), 1)
    for line, (name, row) in enumerate(rows.items()):
        if name is None or row.is_wide:
            grid.addWidget(row, line, 0, 1, 2)
        else:
            grid.addWidget(_name_label(name), line, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(row, line, 1)
    return page


def _quiet_label(pixels: int) -> QLabel:
    label = QLabel(textFormat=Qt.TextFormat.PlainText)
    label.setFont(text_font(pixels))
    label.setProperty("role", "quiet")
    return label


def _name_label(name: str) -> QLabel:
    narrowest, widest = _LABEL_WIDTHS
    label = _quiet_label(12)
    label.setText(label.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, widest))
    label.setToolTip(as_tooltip(name))
    label.setMinimumSize(max(narrowest, label.sizeHint().width()), 30)
    return label
