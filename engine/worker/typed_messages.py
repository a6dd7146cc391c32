"""JSON cannot spell a `HumanMessage`. Where the state's type asks for LangChain's messages, an input is given them."""

from __future__ import annotations

from typing import Any

from ..constants import ROOT
from ..graph.schemas import field_hints
from ..pregel.program import Program
from .forms import holds_messages


def with_typed_messages(program: Program, input: Any) -> Any:
    """`add_messages` makes its own. Any other reducer, or none, would hand the nodes dicts."""
    if program.input.keys == (ROOT,) or not isinstance(input, dict):
        return input
    lists = [key for key in program.input.keys if isinstance(input.get(key), list)]
    if not (keys := [key for key in lists if not holds_messages(program.state.channels[key])]):
        return input
    hints = field_hints(program.input.schema)
    typed = [key for key in keys if "langchain_core.messages" in repr(hints.get(key))]
    return input | {key: [*map(_as_message, input[key])] for key in typed}


def _as_message(item: Any) -> Any:
    from langchain_core.messages import convert_to_messages

    is_message = isinstance(item, dict) and "content" in item and ("role" in item or "type" in item)
    return convert_to_messages([item])[0] if is_message else item
