"""Values on their way to and from a saver, which does its own serializing.

The trees made here are never stored, so an object may stand for itself in them. That way a value that only the saver's
serializer can store passes through untouched.
"""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from operator import methodcaller
from typing import Any

from .. import types
from ..checkpoint.records import Question, Route, Tree
from ..constants import ERROR, INTERRUPT
from .layout import BRANCH, JOIN, SENDS, Stored

_THEIR_TYPES = "langgraph.types"


def stored_from(found: Any) -> Stored:
    """Reads a saver's `CheckpointTuple`."""
    checkpoint, above = found.checkpoint, found.parent_config
    return Stored(
        found.config["configurable"].get("checkpoint_ns", ""),
        checkpoint["id"],
        above["configurable"].get("checkpoint_id") if above else None,
        checkpoint.get("v", 0),
        found.metadata or {},
        {channel: _read(channel, value) for channel, value in checkpoint["channel_values"].items()},
        checkpoint.get("channel_versions", {}),
        checkpoint.get("versions_seen", {}),
        [(task, channel, _read(channel, value)) for task, channel, value in found.pending_writes or ()],
    )


def as_tree(value: Any) -> Tree:
    """What `decode` turns back into the value, in lists and dicts of its own."""
    if type(value) is list:
        return [as_tree(item) for item in value]
    if type(value) is not dict:
        return value
    if "$" in value:
        return {"$": "dict", "v": [[key, as_tree(item)] for key, item in value.items()]}
    return {key: as_tree(item) for key, item in value.items()}


def as_send(route: Route) -> Any:
    sent, *timeout = route.payload
    if not timeout:
        return _langgraph_class("Send")(route.target, sent)
    return _langgraph_class("Send")(route.target, sent, timeout=_langgraph_class("TimeoutPolicy")(**timeout[0]))


def as_interrupt(question: Question) -> Any:
    schema = {"response_schema": question.schema} if question.schema else {}
    return _langgraph_class("Interrupt")(question.value, question.id, **schema)


def as_write(value: Any) -> Any:
    return {"__overwrite__": value.value} if type(value) is types.Overwrite else value


def _read(channel: str, value: Any) -> Tree:
    name = type(value).__name__
    if channel in (SENDS, INTERRUPT):
        return [*map(_by_fields, value)] if isinstance(value, (list, tuple)) else _by_fields(value)
    if channel.startswith((BRANCH, JOIN)) and isinstance(value, (list, tuple, set)):
        return [_read(channel, part) for part in value]
    if channel == ERROR:
        return value if isinstance(value, str) else repr(value)
    if name == "_DeltaSnapshot":
        return as_tree(value.value)
    return types.Overwrite(value.value) if name == "Overwrite" else as_tree(value)


def _by_fields(value: Any) -> Tree:
    """A `Send`, its timeout or an `Interrupt`, of either engine. A serializer may have left it as a dict."""
    names = ("node", "arg", "timeout", "value", "id", "response_schema", "run_timeout", "idle_timeout", "refresh_on")
    fields = value if type(value) is dict else {name: getattr(value, name) for name in names if hasattr(value, name)}
    return {
        "v": {name: _by_fields(each) if name == "timeout" and each else as_tree(each) for name, each in fields.items()}
    }


def _langgraph_class(name: str) -> Any:
    """LangGraph's own class, if it is loaded."""
    loaded = sys.modules.get(_THEIR_TYPES, types)
    return _same_named_class(name) if loaded is types else getattr(loaded, name)


class _Types:
    """Is pickled as the module that the program knows the classes from. The engine's own name may be private."""

    def __reduce__(self) -> Any:
        return import_module, (_THEIR_TYPES if _THEIR_TYPES in sys.modules else types.__name__,)


@cache
def _same_named_class(name: str) -> type:
    """Serializers store the name of an object's class, and LangGraph must find its own class under that name."""
    ours = getattr(types, name)

    def reduce(self: Any) -> Any:
        return methodcaller(name, **{field: getattr(self, field) for field in ours.__dataclass_fields__}), (_Types(),)

    return type(name, (ours,), {"__module__": _THEIR_TYPES, "__reduce__": reduce})
