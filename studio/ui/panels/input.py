"""The Input tab: forms for a run's input and for its settings."""

from contextlib import suppress
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.loading import Loaded
from studio.json_text import read_json
from studio.project.starters import SAMPLE_INPUT
from studio.ui.actions import Actions
from studio.ui.panels.cards import json_toggle
from studio.ui.session import Session
from studio.ui.settings.section import SettingsSection
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, paragraph, row, rule, scrolled
from studio.values.plain import plain
from studio.values.tags import MISSING, Tree


class InputPanel(QWidget):
    run_requested = Signal()
    needs_attention = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._loaded: Loaded | None = None
        self.form, self._note = ValueForm(), paragraph(role="quiet")
        self._sample_fault = paragraph(tone="amber")
        self._sample_fault.hide()
        self.run_button = button("Run", self.run_requested.emit, "primary")
        self.settings = SettingsSection(session, actions)
        content = column(
            label("INPUT", "heading"),
            self._sample_fault,
            self.form,
            4,
            row(self.run_button, json_toggle(self.form), STRETCH),
            self._note,
            4,
            rule(),
            self.settings,
            STRETCH,
            margins=(14, 14, 14, 12),
        )
        self.setLayout(column(scrolled(holder(content))))
        for form in (self.form, self.settings.form):
            form.submitted.connect(self.run_button.click)
        self.settings.needs_attention.connect(self.needs_attention)
        session.graph_changed.connect(self._fit_graph)
        session.moment_changed.connect(self._say_where)

    def take_input(self) -> Tree:
        try:
            value = plain(self.form.value())
        except InvalidForm:
            self.needs_attention.emit()
            raise
        self._sample_fault.hide()
        return {} if value is None else value

    def _fit_graph(self) -> None:
        loaded = self._session.runner.loaded
        if loaded and not (self._loaded and loaded.input_schema == self._loaded.input_schema):
            self.form.set_schema(loaded.input_schema, _known_keys_of(self._starting_input(), loaded.input_schema))
            self._loaded = loaded

    def _starting_input(self) -> Tree:
        if self._loaded:
            with suppress(InvalidForm):
                return self.take_input()
        if self._session.settings.input is not None:
            return self._session.settings.input
        try:
            return read_json((self._session.project.root / SAMPLE_INPUT).read_bytes())
        except OSError:
            return MISSING
        except ValueError as error:
            self._sample_fault.setText(f"{SAMPLE_INPUT} was not used. {error}")
            self._sample_fault.show()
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
