"""Arranges messages for reading, with each tool's result under the call that asked for it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from studio.values.messages import Message, ToolCall, is_message, read_message
from studio.values.plain import plain
from studio.values.preview import preview
from studio.values.tags import Tree


@dataclass(frozen=True)
class Passage:
    """One block of the conversation: what someone said, or a tool call with its result."""

    message: int
    """The index of the message that it comes from."""
    kind: Literal["human", "ai", "tool", "other"]
    heading: str
    text: str
    failed: bool = False
    call: int | None = field(default=None, compare=False)
    """Which of that message's tool calls it shows."""
    result: int | None = field(default=None, compare=False)
    """The index of the message that holds the call's result."""


def passages(messages: Sequence[Tree], span: range) -> list[Passage]:
    """The passages of the messages whose indexes are in the span."""
    read = {index: _read(messages[index]) for index in span}
    return [passage for index in span if index in read for passage in _passages(index, read)]


def _read(tree: Tree) -> Message:
    if not is_message(tree):
        tree = {"role": "value", "content": tree if isinstance(tree, str) else preview(tree, 400)}
    return read_message(tree)


def _passages(index: int, unread: dict[int, Message]) -> Iterator[Passage]:
    message = unread.pop(index)
    if message.role == "tool":
        yield Passage(index, "tool", f"{message.name or 'tool'} returned", message.text, message.failed)
    elif message.text or not message.calls:
        heading = " · ".join(filter(None, [message.role.upper(), message.name]))
        kind: Literal["human", "ai", "other"] = (
            "human" if message.role == "human" else "ai" if message.role == "ai" else "other"
        )
        yield Passage(index, kind, heading, message.text)
    for number, call in enumerate(message.calls):
        if (place := _result_of(call, unread)) is None:
            yield Passage(index, "tool", _signature(call), "", call=number)
        else:
            result = unread.pop(place)
            yield Passage(index, "tool", _signature(call), result.text or '""', result.failed, number, place)


def _result_of(call: ToolCall, unread: dict[int, Message]) -> int | None:
    for index, message in unread.items():
        if message.role == "ai":  # Some models number their calls afresh on each turn.
            break
        if message.role == "tool" and message.answers == call.id:
            return index
    return None


def _signature(call: ToolCall) -> str:
    arguments = plain(call.arguments)
    labelled = {f"{key}=": item for key, item in arguments.items()} if isinstance(arguments, dict) else {"": arguments}
    return f"{call.name}({', '.join(label + json.dumps(item, ensure_ascii=False) for label, item in labelled.items())})"
