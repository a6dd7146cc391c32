"""Live values as LangGraph's API gives them: plain JSON that any client can parse."""

from __future__ import annotations

import dataclasses
import json
from base64 import b64encode
from collections import deque
from collections.abc import Mapping
from enum import Enum
from math import isfinite
from typing import Any

from ...constants import CONF
from ...types import Interrupt, PregelTask, StateSnapshot
from ..secrets import without_secrets

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
# Parsers that keep to 64 bits would round a longer number, or refuse it.
_LARGEST = 2**63 - 1


def to_text(value: Any) -> str:
    try:
        # The SDK's parser refuses a lone surrogate, even escaped.
        return _to_json(_plain(value, {})).encode(errors="replace").decode()
    except RecursionError:
        raise ValueError("A value holds itself, or is too deep to send as JSON. Keep it out of the output.") from None


def _plain(value: Any, seen: dict[int, tuple[Any, Any]]) -> Any:
    """`seen` has each object with its plain form, since the states of a history share most of their messages."""
    if value is None or type(value) in (str, bool):
        return value
    if known := seen.get(id(value)):
        return known[1]
    if isinstance(value, Enum):
        return _plain(value.value, seen)
    if isinstance(value, int):
        return value if abs(value) <= _LARGEST else str(value)
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, (dict, Mapping)):
        return {key if type(key) is str else _as_key(key): _plain(item, seen) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset, deque)) and not hasattr(value, "_asdict"):
        return [item if type(item) is str else _plain(item, seen) for item in value]
    plain = _plain(_as_plainer(value), seen)
    seen[id(value)] = value, plain
    return plain


def _as_key(key: Any) -> str:
    plain = _plain(key, {})
    return plain if isinstance(plain, str) else _to_json(plain)


def _as_plainer(value: Any) -> Any:
    if isinstance(value, Interrupt):
        return {name: field for name, field in vars(value).items() if field is not None or name == "value"}
    if isinstance(value, BaseException):
        return error_of(value)
    if isinstance(value, (bytes, bytearray)):
        return b64encode(value).decode()
    for method in ("model_dump", "_asdict", "isoformat", "total_seconds", "tolist"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if type(value).__name__ == "Send":
        return {"node": value.node, "input": value.arg}
    return without_secrets(str(value))


def error_of(error: BaseException) -> dict[str, str]:
    return {"error": type(error).__name__, "message": without_secrets(str(error))}


def state_of(snapshot: StateSnapshot) -> dict[str, Any]:
    checkpoint = checkpoint_of(snapshot.config) if snapshot.created_at else None
    parent = snapshot.parent_config and checkpoint_of(snapshot.parent_config)
    return {
        "values": snapshot.values,
        "next": snapshot.next,
        "tasks": [_task_of(task) for task in snapshot.tasks],
        "metadata": snapshot.metadata,
        "created_at": snapshot.created_at,
        "checkpoint": checkpoint,
        "parent_checkpoint": parent,
        "interrupts": snapshot.interrupts,
        "checkpoint_id": checkpoint and checkpoint["checkpoint_id"],
        "parent_checkpoint_id": parent and parent["checkpoint_id"],
    }


def checkpoint_of(config: Mapping[str, Any]) -> dict[str, Any]:
    address = config[CONF]
    keys = ("thread_id", "checkpoint_ns", "checkpoint_id", "checkpoint_map")
    return {key: address[key] for key in keys if key in address}


def _task_of(task: PregelTask) -> dict[str, Any]:
    inner = task.state
    return {
        **task._asdict(),
        "checkpoint": checkpoint_of(inner) if isinstance(inner, dict) else None,
        "state": state_of(inner) if isinstance(inner, StateSnapshot) else None,
    }
