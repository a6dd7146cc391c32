"""LangChain's messages, which make up most of most histories, and so are stored without their default fields."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..constants import MISSING

_ALWAYS_STORED = ("type", "content")


def is_message_class(cls: type) -> bool:
    return any(base.__name__ == "BaseMessage" and base.__module__.startswith("langchain_core") for base in cls.__mro__)


@cache
def stock_classes() -> dict[str, Any]:
    """The classes that a message's "type" alone identifies."""
    from langchain_core import messages

    names = ("Human", "AI", "System", "Tool", "Chat", "Function")
    classes = [getattr(messages, f"{name}Message{end}") for name in names for end in ("", "Chunk")]
    return {cls.model_fields["type"].default: cls for cls in (*classes, messages.RemoveMessage)}


@cache
def defaults_of(cls: Any) -> dict[str, Any]:
    """Each field's default, or MISSING for a field that is always stored."""
    defaults = {}
    for name, field in cls.model_fields.items():
        default = MISSING if field.is_required() else field.get_default(call_default_factory=True)
        plain = default is None or type(default) is str or default in ([], {})
        defaults[name] = default if plain and name not in _ALWAYS_STORED else MISSING
    return defaults


@cache
def _mutable_defaults(cls: Any) -> list[tuple[str, type]]:
    return [(name, type(default)) for name, default in defaults_of(cls).items() if default in ([], {})]


def restore_message(cls: Any, stored: dict[str, Any]) -> Any:
    fields = defaults_of(cls).copy()
    for name, make_empty in _mutable_defaults(cls):
        fields[name] = make_empty()
    extra = {name: stored.pop(name) for name in stored.keys() - fields.keys()}
    fields.update(stored)
    message = object.__new__(cls)
    object.__setattr__(message, "__dict__", fields)
    object.__setattr__(message, "__pydantic_fields_set__", set(stored))
    object.__setattr__(message, "__pydantic_extra__", extra)
    object.__setattr__(message, "__pydantic_private__", None)
    return message
