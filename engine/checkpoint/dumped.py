"""Objects as LangGraph stores them, where a model's inner objects have become plain dicts.

LangGraph makes those again by validating. Here they are made from the fields' declared types, so no validator runs.
"""

from __future__ import annotations

import dataclasses
from collections import abc
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from ..schema_classes import declared_fields
from . import objects
from .messages import make_stock_message, stock_classes


def from_dump(cls: Any, fields: dict[str, Any]) -> Any:
    kind = objects.kind_of(cls)
    if kind == "namedtuple":
        return tuple.__new__(cls, [{**cls._field_defaults, **fields}[name] for name in cls._fields])
    if kind == "dataclass":
        types = {field.name: field.type for field in dataclasses.fields(cls)}
        return objects.make_dataclass(cls, {name: _shaped(types.get(name), each) for name, each in fields.items()})
    if kind not in ("model", "message"):
        raise TypeError(f"{cls.__qualname__} is not a model, a dataclass or a named tuple")
    types = {name: field.annotation for name, field in cls.model_fields.items()}
    return objects.make_model(cls, {name: _shaped(types.get(name), each) for name, each in fields.items()}, (), {})


def _shaped(hint: Any, value: Any) -> Any:
    if type(value) not in (dict, list):
        return value
    origin: Any = get_origin(hint) or hint
    arguments = get_args(hint)
    if origin is Annotated:
        return _shaped(arguments[0], value)
    if origin in (Union, UnionType):
        return _shaped(max(arguments, key=lambda each: _fit(each, value)), value)
    if not isinstance(origin, type):
        return value
    if type(value) is list:
        is_fixed = origin is tuple and len(arguments) == len(value) and ... not in arguments
        hints = arguments if is_fixed else [arguments[0] if arguments else None] * len(value)
        items = list(map(_shaped, hints, value))
        return tuple(items) if origin is tuple else items
    if issubclass(origin, abc.Mapping):
        return {key: _shaped(arguments[1], each) for key, each in value.items()} if len(arguments) == 2 else value
    cls: Any = origin
    kind = objects.kind_of(cls)
    if kind == "message" and value.get("type") in stock_classes():
        return make_stock_message(value)
    return from_dump(origin, value) if kind in ("model", "message", "dataclass") else value


def _fit(hint: Any, value: Any) -> float:
    """How well one member of a union suits the value: best where it declares just the fields that the value has."""
    origin = get_origin(hint) or hint
    if origin is Annotated:
        return _fit(get_args(hint)[0], value)
    if origin in (Union, UnionType):
        return max(_fit(each, value) for each in get_args(hint))
    fields = declared_fields(origin)
    if fields and type(value) is dict:
        agreeing = sum(
            type(each) is str and getattr(fields.get(name), "default", None) == each for name, each in value.items()
        )
        return 2 + agreeing if fields.keys() == value.keys() else 0.5
    wanted = abc.Mapping if type(value) is dict else abc.Sequence
    return isinstance(origin, type) and origin is not str and issubclass(origin, wanted)
