"""One item of the store, open to be read and changed."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.faults import Fault
from studio.runner.store.memory import Item, Namespace
from studio.ui.panels.cards import json_toggle
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.line_field import LineField
from studio.ui.widgets.parts import STRETCH, button, column, holder, paragraph, row, scrolled
from studio.values.tags import MISSING, Tree

Save = Callable[[Item | None, Namespace, str, Tree], None]


class ItemEditor(QWidget):
    closed = Signal()

    def __init__(self, save: Save) -> None:
        """`save` is given the item as it was. The editor is disabled until `accept` or `refuse` is called."""
        super().__init__()
        self._save = save
        self._item: Item | None = None
        self._is_read_only = False
        self.namespace, self.key = LineField("Namespace", "Namespace, as memories.ada"), LineField("Key", "Key")
        self.form, self._story = ValueForm(), paragraph(role="quiet")
        self.save_button = button("Save", self._submit, "primary")
        buttons = row(json_toggle(self.form), self.save_button, button("Cancel", self.closed.emit), spacing=6)
        fields = column(self.namespace.complaint, self.key.complaint, self.form, self._story, STRETCH, spacing=6)
        self.setLayout(column(row(self.namespace, self.key, buttons, spacing=6), scrolled(holder(fields)), spacing=6))
        for before, after in ((self.namespace, self.key), (self.key, self.form.control())):
            QWidget.setTabOrder(before, after)
        for signal in (self.namespace.returnPressed, self.key.returnPressed, self.form.submitted):
            signal.connect(self._submit)

    def make_read_only(self) -> None:
        self._is_read_only = True
        self.save_button.hide()
        self.form.setEnabled(False)
        for field in (self.namespace, self.key):
            field.setReadOnly(True)

    def open_item(self, item: Item, story: str) -> None:
        self._begin(item, item.namespace, story)
        self.form.set_schema(None, item.value)
        self.form.set_json_mode(False)
        self.form.setFocus()

    def open_new(self, namespace: Namespace) -> None:
        self._begin(None, namespace, "")
        self.form.set_schema({"type": "object"}, MISSING)
        (self.key if namespace else self.namespace).setFocus()

    def accept(self) -> None:
        self.setEnabled(True)
        self.closed.emit()

    def refuse(self, cause: str) -> None:
        self.setEnabled(True)
        self.key.complain(cause)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            super().keyPressEvent(event)

    def _begin(self, item: Item | None, namespace: Namespace, story: str) -> None:
        self._item = item
        self.namespace.setText(".".join(namespace))
        self.key.setText(item.key if item else "")
        for field in (self.namespace, self.key):
            field.forgive()
        reach = "" if self._is_read_only else "What you save is seen by every later run, on any branch."
        self._story.setText(f"{story} {reach}".strip())

    def _submit(self) -> None:
        if self._is_read_only:
            return
        typed, item = self.namespace.text(), self._item
        is_same = item and typed == ".".join(item.namespace)
        namespace = item.namespace if item and is_same else tuple(label.strip() for label in typed.split("."))
        if not all(namespace):
            self.namespace.complain("Enter one or more labels with dots between them, such as memories.ada.")
        elif not self.key.text():
            self.key.complain("Enter a key.")
        elif (value := self._value()) is not None:
            self.setEnabled(False)
            self._save(item, namespace, self.key.text(), value)

    def _value(self) -> Tree:
        try:
            value = self.form.value()
        except InvalidForm:
            return None
        if value is None:
            self.form.mark(Fault((), 'Enter a value, such as {"text": "Likes tea"}.'))
        return value
