"""A graph's state: applying a step's writes to it, and showing it to nodes and callers."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from ..channels import BaseChannel, BinaryOperatorAggregate, LastValue, Topic, UntrackedValue
from ..checkpoint.records import Write
from ..constants import MISSING, ROOT
from ..errors import InvalidUpdateError, blame_key
from ..managed.base import ManagedValueSpec, Steps
from ..schema_classes import is_model
from ..types import Overwrite
from .action import is_runnable

Values = dict[str, Any]
Seen = dict[int, Values]
"""What has been read from one step's values, by the address of the keys."""


class View(NamedTuple):
    """The part of the state that one schema shows, and in what form."""

    schema: Any
    keys: tuple[str, ...]
    managed: tuple[tuple[str, ManagedValueSpec], ...] = ()
    build: Callable[..., Any] | None = None
    """Makes the schema's object from keywords. Without it, the view is a dict."""

    def form(self, values: Any) -> Any:
        return self.build(**values) if self.build and isinstance(values, dict) else values


class State:
    def __init__(self, channels: Mapping[str, BaseChannel[Any, Any, Any]]) -> None:
        self.channels = dict(channels)
        self.keys = tuple(channels)
        self.is_root = self.keys == (ROOT,)
        self.untracked = frozenset(key for key, each in channels.items() if isinstance(each, UntrackedValue))
        self._ticking = [key for key, each in channels.items() if each.ticks]
        self._preparers = {key: each.prepare for key, each in channels.items() if each.prepare}
        self._translated = [key for key, each in channels.items() if not each.stores_its_value]

    def initial(self) -> Values:
        return {key: value for key, each in self.channels.items() if (value := each.initial()) is not MISSING}

    def apply(self, values: Values, writes: Iterable[Write], *, ends_step: bool = True) -> Values:
        """The values after the writes. `values` stays as it was, unless a reducer works in place."""
        updates: dict[str, list[Any]] = {key: [] for key in self._ticking} if ends_step and self._ticking else {}
        for key, value in writes:
            if key in updates:
                updates[key].append(value)
            elif key in self.channels:
                updates[key] = [value]
        after = values.copy()
        for key, written in updates.items():
            try:
                value = self.channels[key].fold(values.get(key, MISSING), written)
            except Exception as error:
                blame_key(error, key)
                raise
            if value is MISSING:
                after.pop(key, None)
            else:
                after[key] = value
        return after

    def preview(self, values: Values, writes: Sequence[Write], *, ends_step: bool = True) -> Values:
        """Like `apply`, for writes that will be applied again: a reducer that works in place is given a copy."""
        reduced = {key for key, _ in writes if key in values and not isinstance(self.channels.get(key), LastValue)}
        return self.apply({**values, **{key: copy(values[key]) for key in reduced}}, writes, ends_step=ends_step)

    def reduces(self, key: str) -> bool:
        return isinstance(self.channels[key], (BinaryOperatorAggregate, Topic))

    def replacing(self, key: str, value: Any) -> Any:
        """The write that leaves a key with just this value."""
        return Overwrite(value) if self.reduces(key) else value

    def read(self, values: Values, keys: Sequence[str]) -> Any:
        """The keys that have a value, as a dict; or the one value of a state with no keys."""
        if self._translated:
            read = {key: self.channels[key].read(values.get(key, MISSING)) for key in self._translated}
            values = {key: value for key, value in {**values, **read}.items() if value is not MISSING}
        if keys == (ROOT,):
            return values.get(ROOT)
        return {key: values[key] for key in keys if key in values}

    def show(self, values: Values, view: View, step: int, steps_left: int, seen: Seen | None = None) -> Any:
        """Many tasks that are shown the same values may share `seen`, and then each gets a copy made in C."""
        if seen is None or self._translated or view.keys == (ROOT,):
            shown = self.read(values, view.keys)
        else:
            if id(view.keys) not in seen:
                seen[id(view.keys)] = self.read(values, view.keys)
            shown = seen[id(view.keys)].copy()
        for key, managed in view.managed:
            shown[key] = managed.get(Steps(step, step + steps_left))
        return view.build(**shown) if view.build else shown

    def writes_in(self, update: Any, keys: Sequence[str] | Mapping[str, Any], writer: str) -> list[Write]:
        """What a node's return value, or a command's update, writes. Keys that the state lacks are dropped."""
        if update is None:
            return []
        if ROOT in keys:
            writes = [(ROOT, update)]
        elif (fields := update.items() if isinstance(update, dict) else _fields_of(update)) is not None:
            writes = [(key, value) for key, value in fields if key in keys]
        else:
            raise InvalidUpdateError(f"Expected dict, got {update!r:.200} from {writer!r}. Give a dict of state keys.")
        if prepare := self._preparers:
            return [(key, prepare[key](value) if key in prepare else value) for key, value in writes]
        return writes


def _fields_of(update: Any) -> Iterable[Write] | None:
    cls: Any = type(update)
    if is_runnable(update):
        return None
    if is_model(cls):
        # A None that was never set, and is only the default, would erase what another node wrote.
        return [
            (name, value)
            for name, field in cls.model_fields.items()
            if (value := getattr(update, name)) is not None
            or field.default is not None
            or name in update.model_fields_set
        ]
    if dataclasses.is_dataclass(cls):
        return [(field.name, getattr(update, field.name)) for field in dataclasses.fields(cls)]
    if isinstance(update, (list, tuple)) and not hasattr(update, "_fields"):
        are_pairs = all(isinstance(each, tuple) and len(each) == 2 and isinstance(each[0], str) for each in update)
        return update if are_pairs else None
    names = [name for base in cls.__mro__ for name in getattr(base, "__annotations__", ())]
    return [(name, getattr(update, name)) for name in names if hasattr(update, name)] if names else None
