"""LangChain's messages, which make up most of most histories, and so are stored without their default fields."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..constants import MISSING
from .objects import assemble_model, kind_of, per_class

_ALWAYS_STORED = ("type", "content")


@cache
def stock_classes() -> dict[str, Any]:
    """The classes that a message's "type" alone identifies."""
    from langchain_core import messages

    names = ("Human", "AI", "System", "Tool", "Chat", "Function")
    classes = [getattr(messages, f"{name}Message{end}") for name in names for end in ("", "Chunk")]
    return {cls.model_fields["type"].default: cls for cls in (*classes, messages.RemoveMessage)}


def is_stock_message(cls: type) -> bool:
    return kind_of(cls) == "message" and cls in stock_classes().values()


@per_class
def defaults_of(cls: Any) -> dict[str, Any]:
    """For each field of a stock class, its default, or MISSING if the field is always stored."""
    defaults = {}
    for name, field in cls.model_fields.items():
        default = MISSING if field.is_required() else field.get_default(call_default_factory=True)
        plain = default is None or type(default) is str or default in ([], {})
        defaults[name] = default if plain and name not in _ALWAYS_STORED else MISSING
    return defaults


@cache
def _recipe_for(type_name: str) -> tuple[Any, dict[str, Any], list[tuple[str, type]]]:
    cls = stock_classes()[type_name]
    defaults = defaults_of(cls)
    return cls, defaults, [(name, type(default)) for name, default in defaults.items() if default in ([], {})]


def make_stock_message(stored: dict[str, Any]) -> Any:
    cls, defaults, empties = _recipe_for(stored["type"])
    fields = defaults.copy()
    for name, make_empty in empties:
        fields[name] = make_empty()
    fields.update(stored)
    extra = {name: fields.pop(name) for name in stored if name not in defaults} if len(fields) > len(defaults) else {}
    return assemble_model(cls, fields, set(stored), extra, {})
