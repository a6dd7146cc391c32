"""The Input tab: forms for a run's input and for the graph's context."""

import json
from contextlib import suppress
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.worker.run_settings import RunSettings
from studio.project.starters import SAMPLE_INPUT
from studio.ui.panels.cards import json_toggle
from studio.ui.session import Session
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, paragraph, row, scrolled
from studio.values.plain import plain
from studio.values.tags import MISSING, Tree


class InputPanel(QWidget):
    run_requested = Signal()
    needs_attention = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._schemas: tuple[Any, Any] | None = None
        self.form, self.context_form, self._note = ValueForm(), ValueForm(), paragraph(role="quiet")
        self.run_button = button("Run", self.run_requested.emit, "primary")
        self._context = holder(column(12, label("CONTEXT", "heading"), self.context_form))
        self._context.hide()
        content = column(
            label("INPUT", "heading"),
            self.form,
            self._context,
            4,
            row(self.run_button, json_toggle(self.form), STRETCH),
            self._note,
            STRETCH,
            margins=(14, 14, 14, 12),
        )
        self.setLayout(column(scrolled(holder(content))))
        for form in (self.form, self.context_form):
            form.submitted.connect(self.run_button.click)
        session.graph_changed.connect(self._fit_graph)
        session.moment_changed.connect(self._say_where)

    def take_input(self) -> Tree:
        value = self._read(self.form)
        return {} if value is None else value

    def take_settings(self) -> RunSettings:
        value = self._read(self.context_form) if self._schemas and self._schemas[1] else None
        return RunSettings(value if isinstance(value, dict) else {})

    def _read(self, form: ValueForm) -> Tree:
        try:
            return plain(form.value())
        except InvalidForm:
            self.needs_attention.emit()
            raise

    def _fit_graph(self) -> None:
        loaded = self._session.runner.loaded
        schemas = loaded and (loaded.input_schema, loaded.context_schema)
        if schemas and schemas != self._schemas:
            self.form.set_schema(schemas[0], _known_keys_of(self._starting_input(), schemas[0]))
            self.context_form.set_schema(schemas[1])
            self._context.setVisible(bool(schemas[1]))
            self._schemas = schemas

    def _starting_input(self) -> Tree:
        if self._schemas:
            with suppress(InvalidForm):
                return self.take_input()
        if self._session.settings.input is not None:
            return self._session.settings.input
        with suppress(OSError, ValueError, RecursionError):
            return json.loads((self._session.project.root / SAMPLE_INPUT).read_bytes())
        return MISSING

    def _say_where(self) -> None:
        step = self._session.step
        if step is None:
            self._note.setText("This starts a new thread. Fields left empty are not sent.")
        else:
            drops = ", in place of what is pending" if step.outermost.tip().next else ""
            self._note.setText(f"This adds to the selected thread{drops}. Ctrl+T starts a new one.")


def _known_keys_of(value: Tree, schema: dict[str, Any] | None) -> Tree:
    keys = schema and schema.get("properties")
    return {key: item for key, item in value.items() if key in keys} if keys and isinstance(value, dict) else value
