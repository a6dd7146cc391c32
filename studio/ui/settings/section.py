"""The Settings part of the Input tab. The form always shows what the next run would get."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.settings import RunSettings
from studio.ui.actions import Actions
from studio.ui.panels.cards import json_toggle
from studio.ui.session import Session
from studio.ui.settings.choice import SettingsChoice
from studio.ui.settings.form import SettingsForm
from studio.ui.settings.preset_bar import PresetBar
from studio.ui.settings.wording import remarks_on
from studio.ui.widgets.form import InvalidForm
from studio.ui.widgets.name_field import NameField
from studio.ui.widgets.parts import STRETCH, action_button, button, column, label, paragraph, restyle, row

_RESERVED = ("thread_id", "checkpoint_id", "checkpoint_ns")


class SettingsSection(QWidget):
    needs_attention = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.choice, self.form = SettingsChoice(session), SettingsForm()
        self.bar = PresetBar(session, self.choice, actions, self._is_readable)
        self.note = paragraph(role="quiet")
        self.back_button = button("Use those", self.choice.go_back_to_recorded, "link")
        self.key_field = NameField("Name of the config key, such as user_id", self.form.config)
        self._added_keys: list[str] = []
        self._in_form: object = None
        toggle = json_toggle(self.form.context)
        restyle(toggle, role="flat")
        noted = row(self.note, self.back_button)
        noted.setStretch(0, 1)
        self.setLayout(
            column(
                row(label("SETTINGS", "heading"), STRETCH, action_button(actions["add_config_key"], "flat"), toggle),
                self.bar,
                noted,
                self.key_field,
                self.form,
                spacing=6,
            )
        )
        self.form.context.json_mode_changed.connect(self._redraw)
        self.form.edited.connect(self._take_edit)
        self.choice.changed.connect(self._redraw)

    def take(self) -> RunSettings:
        """With their secrets. Raises InvalidForm, having shown what is wrong."""
        self._fill_form()
        try:
            self.form.check()
        except InvalidForm:
            self.needs_attention.emit()
            raise
        return self.choice.for_run()

    def add_key(self) -> None:
        self.key_field.ask("", self._add_key)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._redraw()

    def _is_readable(self) -> bool:
        try:
            self.take()
        except InvalidForm:
            return False
        return True

    def _add_key(self, name: str) -> None:
        if name and name not in _RESERVED and not self.form.context.has_field(name):
            self._added_keys.append(name)
            self._redraw()
        elif name in _RESERVED:
            self._session.refused.emit(f"Each run is given its own {name}, so it cannot be a setting.")
        for form in (self.form.context, self.form.config):
            if form.has_field(name):
                form.control(name).setFocus()

    def _take_edit(self) -> None:
        if (typed := self.form.settings_so_far()) is None:
            return
        version = self.bar.version
        is_changed = bool(typed.preset) and not (version and self.choice.are_alike(typed, version.settings))
        typed = replace(typed, is_changed=is_changed)
        self._in_form = self._form_for(self.choice.secret_filter.redacted(typed))
        self.choice.choose(typed)

    def _form_for(self, settings: RunSettings) -> object:
        loaded = self._session.runner.loaded
        return (
            replace(settings, is_changed=False),
            loaded and (loaded.context_schema, loaded.config_keys),
            [*self._added_keys],
        )

    def _fill_form(self) -> None:
        """Only when there is something else to show, so that typing is never disturbed."""
        if (wanted := self._form_for(self.choice.settings)) != self._in_form:
            self._in_form = wanted
            self.form.show_settings(self.choice.settings, self._session.runner.loaded, self._added_keys)

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        self._fill_form()
        recorded = self.choice.recorded
        self.note.setText(f"The selected step ran with {recorded.title}." if recorded else "")
        self.note.setVisible(differs := recorded is not None and not self.choice.is_as_recorded)
        self.back_button.setVisible(differs)
        remarks = remarks_on(self.choice)
        for form in (self.form.context, self.form.config):
            form.remark(remarks)
