"""The fields of a run's settings: the graph's context, further keys of its config, and the recursion limit."""

import re
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.worker.protocol.faults import Fault
from engine.worker.protocol.loading import Loaded, Schema
from engine.worker.protocol.settings import RunSettings
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.parts import column
from studio.values.plain import plain
from studio.values.schema import resolve
from studio.values.tags import MISSING, Tree

_LIMIT = "recursion_limit"
_LIMIT_FIELD = {"type": "integer", "description": "The most steps that one run may take."}
_PROSE_NAME = re.compile(r"prompt|instruction|persona|template|system_message", re.I)
_LONGEST_PHRASE = 60
_LABEL_WIDTH = 100


class SettingsForm(QWidget):
    edited = Signal()
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.context, self.config = ValueForm(label_width=_LABEL_WIDTH), ValueForm(label_width=_LABEL_WIDTH)
        self._shown = RunSettings()
        self._prompts: dict[str, str] = {}
        """The defaults that stand in their boxes as text, to be edited."""
        self.setLayout(column(self.context, self.config, spacing=6))
        for form in (self.context, self.config):
            form.edited.connect(self.edited)
            form.submitted.connect(self.submitted)
        self.context.json_mode_changed.connect(self.config.set_json_mode)

    def show_settings(self, settings: RunSettings, loaded: Loaded | None, added_keys: list[str]) -> None:
        self._shown = settings
        declared = ((loaded and loaded.context_schema) or {}).get("properties", {})
        fields = {name: _roomy(name, field, settings.context.get(name)) for name, field in declared.items()}
        given = {*settings.context, *(each.field for each in settings.withheld)}
        self._prompts = {
            name: field["default"]
            for name, field in fields.items()
            if field.get("format") == "prose" and field.get("default") and name not in given
        }
        schema = {"type": "object", "properties": fields}
        self.context.set_schema(schema, self._prompts | settings.context, leaves_out_empty=True)
        self.context.setVisible(bool((loaded and loaded.context_schema) or settings.context))

        values = dict(settings.config.get("configurable", {}))
        withheld = [each.path[2] for each in settings.withheld if each.path[:2] == ("config", "configurable")]
        read = [key for key in (loaded.config_keys if loaded else ()) if key not in declared | settings.context]
        free = {str(key): _free_field(str(key), values.get(key)) for key in (*read, *added_keys, *values, *withheld)}
        values.update({_LIMIT: settings.config[_LIMIT]} if _LIMIT in settings.config else {})
        schema = {"type": "object", "properties": {**free, _LIMIT: _LIMIT_FIELD}}
        self.config.set_schema(schema, values, leaves_out_empty=True)

    def settings_so_far(self) -> RunSettings | None:
        """None while a field cannot be read."""
        context, config = self.context.value_so_far(), self.config.value_so_far()
        if MISSING in (context, config) or _fault_in(context, config):
            return None
        return self._settings_from(plain(context), plain(config))

    def check(self) -> None:
        """Raises InvalidForm, having marked what is wrong."""
        context, config = self.context.value(), self.config.value()
        if fault := _fault_in(context, config):
            form = self.config if isinstance(context, dict) else self.context
            if control := form.mark(fault):
                control.setFocus()
            raise InvalidForm(str(fault))

    def _settings_from(self, context: dict[str, Any], free: dict[str, Any]) -> RunSettings:
        if not self.context.json_mode():
            context = dict.fromkeys(self._prompts, "") | context
        # A prompt that is left as it is goes on following the code.
        context = {name: value for name, value in context.items() if self._prompts.get(name, MISSING) != value}
        config = {name: value for name, value in self._shown.config.items() if name not in (_LIMIT, "configurable")}
        config.update({_LIMIT: free.pop(_LIMIT)} if _LIMIT in free else {})
        config.update({"configurable": free} if free else {})
        settings = replace(self._shown, context=context, config=config)
        # A field that has been typed in no longer stands for the secret that it was left empty for.
        untouched = tuple(each for each in settings.withheld if settings.value_at(each.path) is None)
        self._shown = replace(self._shown, withheld=untouched)
        return replace(settings, withheld=untouched)


def _fault_in(context: Tree, config: Tree) -> Fault | None:
    if not (isinstance(context, dict) and isinstance(config, dict)):
        return Fault((), 'Enter a JSON object, such as {"user_id": "ada"}.')
    limit = config.get(_LIMIT, 1)
    return None if type(limit) is int and limit > 0 else Fault((_LIMIT,), "Enter a whole number, 1 or more.")


def _roomy(name: str, field: Schema, value: Any) -> Schema:
    resolved = resolve(field, field)
    text = value or resolved.get("default")
    is_long = isinstance(text, str) and (len(text) > _LONGEST_PHRASE or "\n" in text)
    is_prose = resolved.get("type") == "string" and "format" not in resolved and (is_long or _PROSE_NAME.search(name))
    return {**resolved, "format": "prose"} if is_prose else field


def _free_field(name: str, value: Any) -> Schema:
    """An id such as 42 is still text: the store takes nothing else in a namespace."""
    is_text = isinstance(value, str) or name.endswith("_id") or _PROSE_NAME.search(name)
    return _roomy(name, {"type": "string"}, value) if is_text else {}
