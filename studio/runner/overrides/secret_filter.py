"""Takes the secrets out of a run's settings before they are stored, and puts them back from `.env` for a later run.

The path of each secret is recorded in `RunSettings.withheld`, beside the values. A placeholder inside them could be
typed by a caller, who would then be given any variable of `.env`.
"""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

from engine.secret_names import SECRET_NAME, SHORTEST_SECRET, secrets_among
from engine.worker.protocol.faults import ValuePath
from engine.worker.protocol.loading import Schema
from engine.worker.protocol.settings import RunSettings, Withheld


class SecretFilter:
    def __init__(self, variables: Mapping[str, str], context_schema: Schema | None = None) -> None:
        """`variables` are those of the project's `.env`."""
        self._variables, self._schema = variables, context_schema or {}
        self._names = {value: name for name, value in variables.items() if len(value) >= SHORTEST_SECRET}

    @cached_property
    def _keys(self) -> dict[str, str]:
        return secrets_among([*os.environ.items(), *self._variables.items()])

    def redacted(self, settings: RunSettings) -> RunSettings:
        """A copy that is safe to store: each secret is taken out, and its path is listed in `withheld`."""
        found = {each.path: each for each in settings.withheld if settings.value_at(each.path) is None}
        context = self._redact(settings.context, ("context",), self._schema, found)
        config = self._redact(settings.config, ("config",), {"properties": {"configurable": self._schema}}, found)
        return replace(settings, context=context, config=config, withheld=tuple(found.values()))

    def without_secrets(self, values: dict[str, Any]) -> dict[str, Any]:
        kept: dict[str, Any] = self._redact(values, (), {}, {})
        return kept

    def places(self, settings: RunSettings) -> list[Withheld]:
        """What was withheld, and each secret field of the context, which `.env` may supply under its own name."""
        fields = self._schema.get("properties", {})
        paths: list[ValuePath] = [("context", name) for name, field in fields.items() if _takes_secret(name, field)]
        declared = {path: Withheld(path, _variable_for(path)) for path in paths}
        return list((declared | {each.path: each for each in settings.withheld}).values())

    def restored(self, settings: RunSettings) -> RunSettings:
        """With each withheld value that `.env` supplies, unless another has been given since."""
        return _filled(settings, settings.withheld, self._variables)

    def completed(self, settings: RunSettings, typed: Mapping[str, str]) -> RunSettings:
        """For a person's own runs: all of the `places` are filled, from what was typed or else from `.env`."""
        return _filled(settings, self.places(settings), {**self._variables, **typed})

    def in_env(self, variable: str) -> str | None:
        return self._variables.get(variable)

    def _redact(self, value: Any, path: ValuePath, schema: Schema, found: dict[ValuePath, Withheld]) -> Any:
        if not isinstance(value, dict | list):
            return value
        kept = {}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            inner, place = _schema_of(schema, key), (*path, key)
            if isinstance(item, str) and item and self._is_secret(key, item, inner):
                found[place] = Withheld(place, self._names.get(item) or _variable_for(place))
            else:
                kept[key] = self._redact(item, place, _inherited(key, inner), found)
        return kept if isinstance(value, dict) else [kept.get(index) for index in range(len(value))]

    def _is_secret(self, key: str | int, text: str, schema: Schema) -> bool:
        is_declared = _is_secret_field(str(key), schema)
        return is_declared or text in self._names or any(secret in text for secret in self._keys)


def _is_secret_field(name: str, schema: Schema) -> bool:
    return bool(SECRET_NAME.search(name)) or any(each.get("format") == "password" for each in _options(schema))


def _takes_secret(name: str, schema: Schema) -> bool:
    return _is_secret_field(name, schema) and any(each.get("type") == "string" for each in _options(schema))


def _options(schema: Schema) -> list[Schema]:
    return [schema, *schema.get("anyOf", ())]


def _schema_of(outer: Schema, key: str | int) -> Schema:
    if outer.get("format") == "password":
        return outer
    inner = (
        each.get("items") if isinstance(key, int) else each.get("properties", {}).get(key) for each in _options(outer)
    )
    return next(filter(None, inner), {})


def _inherited(key: str | int, schema: Schema) -> Schema:
    """Everything under a key such as `credentials` is secret."""
    return {"format": "password"} if _is_secret_field(str(key), schema) else schema


def _variable_for(path: ValuePath) -> str:
    return re.sub(r"\W", "_", Withheld(path, "").name).upper()


def _filled(settings: RunSettings, places: Iterable[Withheld], variables: Mapping[str, str]) -> RunSettings:
    values = deepcopy({"context": settings.context, "config": settings.config})
    for each in places:
        if each.variable in variables:
            _fill(values, each.path, variables[each.variable])
    return replace(settings, context=values["context"], config=values["config"])


def _fill(values: Any, path: ValuePath, secret: str) -> None:
    *around, last = path
    # What held the secret may have been changed into something else since.
    with suppress(LookupError, TypeError, AttributeError):
        for key in around:
            values = values[key] if isinstance(key, int) else values.setdefault(key, {})
        if (values[last] if isinstance(last, int) else values.get(last)) is None:
            values[last] = secret
