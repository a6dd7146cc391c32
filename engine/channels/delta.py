"""A reducer that takes a whole step at once."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from .base import Value
from .binop import BinaryOperatorAggregate

_ROLES = ("ai", "assistant", "developer", "function", "human", "system", "tool", "user")


class DeltaChannel(BinaryOperatorAggregate[Value]):
    """A reducer that takes a step's writes as one list, their messages with ids. Every key is stored as differences."""

    def __init__(self, reducer: Callable[[Any, Any], Any], typ: Any = None, *, snapshot_frequency: int = 100) -> None:
        super().__init__(typ or list, reducer)
        self.prepare = _with_message_ids

    def _reduce(self, stored: Any, updates: Sequence[Any]) -> Any:
        return self.operator(stored, list(updates))


def _with_message_ids(written: Any) -> Any:
    """Such reducers match messages by id, and give none themselves, because LangGraph replays them."""
    messages = sys.modules.get("langchain_core.messages")
    if messages is None:
        return written
    from ..interop.conversation import with_ids

    def is_message(value: Any) -> bool:
        if type(value) is dict:
            return "content" in value and value.get("role", value.get("type")) in _ROLES
        return isinstance(value, messages.BaseMessage)

    if type(written) is list:
        return [messages.convert_to_messages([with_ids(each)])[0] if is_message(each) else each for each in written]
    return with_ids(written) if is_message(written) else written
