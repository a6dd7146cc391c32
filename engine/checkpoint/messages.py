"""LangChain's messages, which make up most of most histories, and so are stored without their default fields."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from ..constants import MISSING
from .objects import kind_of, layout_of, per_class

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


def make_stock_message(stored: dict[str, Any]) -> Any:
    return _maker_of(stored["type"])(stored)


@cache
def _maker_of(type_name: str) -> Callable[[dict[str, Any]], Any]:
    """What makes a stock message from its fields. All else is looked up once, since a long chat has thousands."""
    cls = stock_classes()[type_name]
    defaults = defaults_of(cls)
    lists = [name for name, default in defaults.items() if type(default) is list]
    dicts = [name for name, default in defaults.items() if type(default) is dict]
    set_fields, set_given, set_extra, set_private, *_ = layout_of(cls)

    def make(stored: dict[str, Any]) -> Any:
        fields, extra = defaults.copy(), {}
        for name in lists:
            fields[name] = []
        for name in dicts:
            fields[name] = {}
        fields |= stored
        if len(fields) > len(defaults):
            extra = {name: fields.pop(name) for name in stored if name not in defaults}
        message = object.__new__(cls)
        set_fields(message, fields)
        set_given(message, set(stored))
        set_extra(message, extra)
        set_private(message, None)
        return message

    return make
