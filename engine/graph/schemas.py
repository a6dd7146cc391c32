"""Reads the user's type hints: state schemas into channels, and `Literal`s into the places a node may go."""

from __future__ import annotations

import inspect
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from ..channels import BaseChannel, BinaryOperatorAggregate, DeltaChannel, LastValue
from ..constants import ROOT
from ..managed.base import ManagedValue
from ..pregel.action import function_of, parameters_of
from ..pregel.state import View
from ..schema_classes import declares_fields, is_model, is_typed_dict
from ..types import Command

Channel = BaseChannel[Any, Any, Any]


def read_schema(schema: Any) -> tuple[View, dict[str, Channel]]:
    hints = field_hints(schema)
    if not hints and not _is_keyed(schema):
        return View(schema, (ROOT,)), {ROOT: _channel_for(ROOT, schema)}
    marks = {
        key: next((mark for mark in _marks_on(hint) if _derives(mark, ManagedValue)), None)
        for key, hint in hints.items()
    }
    channels = {key: _channel_for(key, hint) for key, hint in hints.items() if marks[key] is None}
    managed = tuple((key, mark) for key, mark in marks.items() if mark)
    cls = get_origin(schema) or schema
    return View(schema, tuple(channels), managed, None if issubclass(cls, dict) else _builder_of(cls)), channels


def field_hints(schema: Any) -> dict[str, Any]:
    cls: Any = schema if get_origin(schema) in (None, Annotated) else get_origin(schema)
    if get_origin(cls) is Annotated or not isinstance(cls, type):
        return {}
    if is_model(cls):
        # Pydantic has resolved these already, with names that only it could see.
        return {name: _with_marks(field.annotation, field.metadata) for name, field in schema.model_fields.items()}
    hints = get_type_hints(cls, include_extras=True)
    return {name: _unwrapped(hint) for name, hint in hints.items() if "ClassVar" not in str(get_origin(hint))}


def resolvable_hints(cls: Any) -> dict[str, Any]:
    """No hints, for a class whose own only a type checker can resolve."""
    try:
        return field_hints(cls)
    except (NameError, TypeError):
        return {}


def function_hints(target: Any) -> tuple[Any, Any]:
    """The schema that a function's first parameter asks for, and the function's return type. Either may be None."""
    function = function_of(target)
    try:
        hints = get_type_hints(function)
    except (NameError, TypeError):
        # Hints that cannot be resolved are only a lost convenience.
        return None, None
    parameters = parameters_of(function) if hints else ()
    first = hints.get(parameters[0].name) if parameters else None
    return first if isinstance(first, type) and _has_fields(first) else None, hints.get("return")


def literal_values(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) is Literal else ()


def goto_targets(hint: Any) -> tuple[Any, ...]:
    """The names in a return type such as `Command[Literal["a", "b"]]`, alone or in a union."""
    for option in (hint, *get_args(hint)):
        if get_origin(option) is Command:
            return literal_values(get_args(option)[0])
    return ()


def _is_keyed(schema: Any) -> bool:
    return is_typed_dict(schema) or declares_fields(schema)


def _has_fields(cls: type) -> bool:
    is_message = cls.__module__.startswith("langchain_core.messages")
    return not is_message and bool(field_hints(cls))


def _builder_of(cls: Any) -> Any:
    if is_model(cls) and any(field.alias for field in cls.model_fields.values()):
        return lambda **values: cls.model_validate(values, by_name=True)
    return cls


def _with_marks(hint: Any, marks: list[Any]) -> Any:
    return Annotated[(hint, *marks)] if marks else hint


def _unwrapped(hint: Any) -> Any:
    """The hint without `Required`, `NotRequired` and `ReadOnly`, wherever they stand."""
    origin = get_origin(hint)
    if getattr(origin, "_name", None) in ("Required", "NotRequired", "ReadOnly"):
        return _unwrapped(get_args(hint)[0])
    if origin is Annotated:
        return _with_marks(_unwrapped(hint.__origin__), list(hint.__metadata__))
    return hint


def _marks_on(hint: Any) -> tuple[Any, ...]:
    return getattr(hint, "__metadata__", ())


def _channel_for(key: str, hint: Any) -> Channel:
    marks = _marks_on(hint)
    value_type = hint.__origin__ if marks else hint
    channel: Channel = LastValue(hint)
    named = next((mark for mark in marks if isinstance(mark, BaseChannel) or _derives(mark, BaseChannel)), None)
    if isinstance(named, DeltaChannel):
        channel = DeltaChannel(named.operator, value_type)
    elif named is not None:
        channel = named(value_type) if isinstance(named, type) else named.copy()
    elif marks and callable(marks[-1]) and not isinstance(marks[-1], type):
        _check_reducer(key, marks[-1])
        channel = BinaryOperatorAggregate(value_type, marks[-1])
    channel.key = key
    return channel


def _derives(mark: Any, base: type) -> bool:
    return isinstance(mark, type) and issubclass(mark, base)


def _check_reducer(key: str, reducer: Any) -> None:
    try:
        inspect.signature(reducer).bind(None, None)
    except TypeError:
        raise ValueError(f"Invalid reducer signature for the key {key!r}. Expected (current, update) -> new.") from None
    except ValueError:
        # A built-in with no signature, such as `max`.
        pass
