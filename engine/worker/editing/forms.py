"""Describes a schema class as JSON Schema, just well enough to make a form. The project may not have pydantic."""

from __future__ import annotations

import dataclasses
import re
from collections import abc
from collections.abc import Iterable
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ...channels import DeltaChannel
from ...constants import ROOT
from ...graph import add_messages
from ...graph.schemas import resolvable_hints
from ...pregel.program import Program
from ...pregel.state import View
from ...schema_classes import declared_fields
from ...secret_names import SECRET_NAME
from ..protocol.loading import Schema
from ..secrets import without_secrets

_SIMPLE_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_DEEPEST = 4
_CONFIG_KEY = re.compile(rb"""\bconfigurable(?:["'](?:, *\{\})?[\])])?\s*(?:\[|\.get\()\s*["'](\w+)["']""")


def holds_messages(channel: Any) -> bool:
    if isinstance(channel, DeltaChannel):
        # Each library has a reducer of its own for these, so only the type can tell.
        return mentions_messages(channel.typ)
    reducer = getattr(channel, "operator", None)
    return getattr(reducer, "func", reducer) is add_messages


def mentions_messages(hint: Any) -> bool:
    return "langchain_core.messages" in repr(hint)


def state_form(program: Program, view: View) -> Schema | None:
    if view.keys == (ROOT,):
        return {"format": "messages"} if holds_messages(program.state.channels[ROOT]) else form_of(view.schema)
    declared = _fields_of(view.schema, 0)
    chat = {"type": "array", "format": "messages"}
    fields = {key: chat if holds_messages(program.state.channels[key]) else declared.get(key, {}) for key in view.keys}
    return {"type": "object", "properties": fields}


def form_of(hint: Any, depth: int = 0) -> Schema | None:
    origin, arguments = get_origin(hint), get_args(hint)
    cls = origin or hint
    if hint is None or depth > _DEEPEST:
        return None
    if origin is Annotated:
        return form_of(arguments[0], depth)
    if origin is Literal:
        return {"enum": [each for each in arguments if type(each) in _SIMPLE_TYPES]}
    if origin in (Union, UnionType):
        return {"anyOf": [form_of(each, depth + 1) or {} for each in arguments]}
    if not isinstance(cls, type):
        return None
    if cls in _SIMPLE_TYPES:
        return {"type": _SIMPLE_TYPES[cls]}
    if hasattr(cls, "get_secret_value"):
        return {"type": "string", "format": "password"}
    if issubclass(cls, Enum):
        return form_of(Literal[tuple(member.value for member in cls)], depth)
    if fields := _fields_of(cls, depth):
        return {"type": "object", "properties": fields}
    if issubclass(cls, abc.Mapping):
        return {"type": "object"}
    if issubclass(cls, (abc.Sequence, abc.Set)):
        items = form_of(arguments[0], depth + 1) if arguments else None
        return {"type": "array", "items": items or {}}
    return None


def config_keys_in(sources: Iterable[bytes]) -> tuple[str, ...]:
    """The keys that the code takes from `configurable` by name, which no schema declares."""
    keys = (key.decode() for source in sources for key in _CONFIG_KEY.findall(source))
    return tuple(
        dict.fromkeys(key for key in keys if not key.startswith(("thread_id", "checkpoint_", "langgraph_", "__")))
    )


def is_secret_default(name: str, default: Any) -> bool:
    """A default may have been read from the environment."""
    return isinstance(default, str) and (bool(SECRET_NAME.search(name)) or without_secrets(default) != default)


def _fields_of(cls: Any, depth: int) -> dict[str, Schema]:
    declared = declared_fields(cls)
    fields = {}
    for name, hint in resolvable_hints(cls).items():
        fields[name] = form = form_of(hint, depth + 1) or {}
        if name not in declared:
            continue
        field = declared[name]
        if type(field.default) in _SIMPLE_TYPES and not is_secret_default(name, field.default):
            form["default"] = field.default
        description = field.metadata.get("description") if isinstance(field, dataclasses.Field) else field.description
        if description:
            form["description"] = str(description)
    return fields
