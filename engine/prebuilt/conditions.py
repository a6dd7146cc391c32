"""The router between a model and its tools."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal


def tools_condition(state: Any, messages_key: str = "messages") -> Literal["tools", "__end__"]:
    """Leads to the node "tools" if the last message calls any, and otherwise ends the run."""
    return "tools" if getattr(messages_in(state, messages_key)[-1], "tool_calls", None) else "__end__"


def messages_in(state: Any, key: str) -> list[Any]:
    messages: list[Any] | None = state if isinstance(state, list) else value_in(state, key)
    if not messages:
        raise ValueError(f"No messages found in input: {key!r} is missing or empty.")
    return messages


def value_in(state: Any, key: str, default: Any = None) -> Any:
    """One key of a state, be it a dict, a dataclass or a pydantic model."""
    return state.get(key, default) if isinstance(state, Mapping) else getattr(state, key, default)
