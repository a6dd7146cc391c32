"""Makes the JSON that a person or a client gave into a graph's input."""

from __future__ import annotations

from typing import Any

from ...constants import ROOT
from ...errors import did_you_mean
from ...graph.schemas import field_hints
from ...pregel.program import Program
from ..failures import Refusal
from .forms import holds_messages, mentions_messages


def checked_input(program: Program, input: Any) -> Any:
    keys = program.input.keys
    if keys != (ROOT,):
        if not isinstance(input, dict):
            raise Refusal(f"The input must be a JSON object. Its keys can be {', '.join(keys)}.")
        for key in input:
            if key not in keys:
                print(f"The graph takes no input named {key!r}, so it was dropped. {did_you_mean(key, keys)}")
    return with_typed_messages(program, input)


def with_typed_messages(program: Program, input: Any) -> Any:
    """JSON cannot spell a `HumanMessage`. `add_messages` makes its own, but any other reducer would pass dicts on."""
    if program.input.keys == (ROOT,) or not isinstance(input, dict):
        return input
    lists = [key for key in program.input.keys if isinstance(input.get(key), list)]
    keys = [key for key in lists if not holds_messages(program.state.channels[key])]
    if not keys:
        return input
    hints = field_hints(program.input.schema)
    return input | {key: [*map(_as_message, input[key])] for key in keys if mentions_messages(hints.get(key))}


def _as_message(item: Any) -> Any:
    from langchain_core.messages import convert_to_messages

    is_message = isinstance(item, dict) and "content" in item and ("role" in item or "type" in item)
    return convert_to_messages([item])[0] if is_message else item
