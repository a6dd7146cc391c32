"""Chooses, saves, renames and deletes the graph's presets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.settings import RunSettings
from studio.runner.overrides.presets import Preset, Presets
from studio.ui.actions import Actions
from studio.ui.session import Session
from studio.ui.settings.choice import SettingsChoice
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.delete_prompt import DeletePrompt
from studio.ui.widgets.name_field import NameField
from studio.ui.widgets.parts import action_button, column, paragraph, row
from studio.ui.wording import age

_MENU = ("save_preset_as", "make_version_current", "rename_preset", "delete_preset", "", "add_config_key")


class PresetBar(QWidget):
    said = Signal(str)

    def __init__(self, session: Session, choice: SettingsChoice, actions: Actions, check: Callable[[], bool]) -> None:
        """`check` says whether the form can be read, and marks it if not."""
        super().__init__()
        self._session, self._choice, self._check = session, choice, check
        self._store = Presets(session.runner.catalogue.history)
        self._all: list[Preset] = []
        self._versions: list[Preset] = []
        self.presets, self.versions = ChoiceBox(), ChoiceBox()
        self.presets.setAccessibleName("Preset")
        self.versions.setAccessibleName("Version of the preset")
        self.versions.setFixedWidth(68)
        self.versions.view().setMinimumWidth(170)
        self.save_button = action_button(actions["save_preset"])
        more = actions.more_button("More about presets", *_MENU)
        self.name_field, self.complaint = NameField("Name of the preset", self.presets), paragraph(role="error")
        self.confirmation = DeletePrompt(self._delete, focus_after=self.presets)
        line = row(self.presets, self.versions, self.save_button, more, spacing=6)
        line.setStretch(0, 1)
        self.setLayout(column(line, self.name_field, self.complaint, self.confirmation, spacing=6))
        self.presets.activated.connect(self._choose_preset)
        self.versions.activated.connect(lambda index: self._choice.choose(self._versions[index].settings))
        choice.changed.connect(self._redraw)
        self._redraw()

    @property
    def preset(self) -> Preset | None:
        """The one that the settings began as, at its current version."""
        return next((each for each in self._all if each.id == self._choice.settings.preset_id), None)

    @property
    def version(self) -> Preset | None:
        return next((each for each in self._versions if each.version == self._choice.settings.version), None)

    @property
    def can_save(self) -> bool:
        return bool(self._session.runner.loaded) and (self.preset is None or self._choice.settings.is_changed)

    @property
    def is_at_other_version(self) -> bool:
        return bool(self.preset and self.version and self.preset.version != self.version.version)

    def save(self) -> None:
        if not self.preset:
            self.save_as()
        elif self._check():
            self._do(
                partial(self._store.save, self.preset.id, self._choice.settings, self._choice.secret_filter), self._take
            )

    def save_as(self) -> None:
        if self._check():
            self.name_field.ask("", self._create)

    def rename(self) -> None:
        assert self.preset
        self.name_field.ask(self.preset.name, self._rename)

    def make_current(self) -> None:
        version = self.version
        assert version

        def tell(_: object) -> None:
            self.said.emit(f"{version.name} is now at v{version.version}")
            self._choice.changed.emit()

        self._do(partial(self._store.go_back, version.id, version.version), tell)

    def ask_to_delete(self) -> None:
        assert self.preset
        self.confirmation.ask(f"Delete “{self.preset.name}”, with every version? Runs keep the values that they used.")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Another process may have saved one.
        self._redraw()

    def _create(self, name: str) -> None:
        if self._is_free(name, self.save_as) and (graph := self._session.runner.graph):
            self._do(
                partial(self._store.create, graph, name, self._choice.settings, self._choice.secret_filter), self._take
            )

    def _rename(self, name: str) -> None:
        if self.preset and name != self.preset.name and self._is_free(name, self.rename):
            self._do(
                partial(self._store.rename, self.preset.id, name),
                lambda _: self._choice.choose(replace(self._choice.settings, preset=name)),
            )

    def _is_free(self, name: str, ask_again: Callable[[], None]) -> bool:
        if name not in (each.name for each in self._all):
            return bool(name)
        ask_again()
        self.name_field.setText(name)
        self._complain(f"There is a preset named “{name}” already. Choose another name.")
        return False

    def _take(self, preset: Preset) -> None:
        self._choice.choose(preset.settings)
        self.said.emit(f"Saved {preset.name} v{preset.version}")

    def _delete(self) -> None:
        if self.preset:
            self._do(
                partial(self._store.delete, self.preset.id),
                lambda _: self._choice.choose(self._choice.settings.values_alone()),
            )

    def _choose_preset(self, index: int) -> None:
        self._choice.choose(self._all[index - 1].settings if index else RunSettings())

    def _complain(self, text: str) -> None:
        self.complaint.setText(text)
        self.complaint.setVisible(bool(text))

    def _redraw(self) -> None:
        self._complain("")
        self.confirmation.hide()
        store, graph, chosen = self._store, self._session.runner.graph, self._choice.settings.preset_id
        self._session.in_history(
            lambda: (store.of(graph) if graph else [], store.versions(chosen) if chosen else []),
            self._list,
            self._complain,
        )

    def _list(self, found: tuple[list[Preset], list[Preset]]) -> None:
        self._all, self._versions = found
        preset, version = self.preset, self.version
        self.presets.clear()
        self.presets.addItems(["No preset", *(each.name for each in self._all)])
        self.presets.setCurrentIndex(self._all.index(preset) + 1 if preset else 0)
        self.versions.clear()
        for each in self._versions:
            current = " · current" if preset and each.version == preset.version else ""
            self.versions.addItem(f"v{each.version}{'' if each is version else f' · {age(each.saved)}{current}'}")
        self.versions.setCurrentIndex(self._versions.index(version) if version else -1)
        self.versions.setVisible(bool(preset))

    def _do(self, change: Callable[[], Any], then: Callable[[Any], None]) -> None:
        before = self._choice.settings

        def deliver(result: object) -> None:
            # If history was slow, the person may have typed on, or opened a thread with settings of its own.
            if self._choice.settings == before:
                then(result)
            else:
                self._redraw()

        self._session.in_history(change, deliver, self._complain)
