"""Arranges messages for reading, with each tool's result under the call that asked for it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from studio.printable import printable
from studio.values.content import Part, parts_of
from studio.values.messages import Message, ToolCall, is_message, read_message
from studio.values.plain import plain
from studio.values.preview import preview
from studio.values.tags import Tree, payload
from studio.wording import path_text

_KINDS: dict[str, Literal["human", "ai", "other"]] = {"human": "human", "ai": "ai"}


@dataclass(frozen=True)
class Coming:
    """A message that is not in the state yet: a model is still writing it, or it is in a subgraph under way."""

    message: Tree
    node: tuple[str, ...]
    is_streaming: bool = False


@dataclass(frozen=True)
class Passage:
    """One block of the conversation: what someone said, or a tool call with its result."""

    message: int
    """The index of the message that it comes from."""
    kind: Literal["human", "ai", "tool", "other"]
    heading: str
    parts: tuple[Part, ...] = ()
    failed: bool = False
    node: str = ""
    """Where a message that is still coming is from."""
    is_streaming: bool = False
    call: int | None = field(default=None, compare=False)
    """Which of that message's tool calls it shows."""
    result: int | None = field(default=None, compare=False)
    """The index of the message that holds the call's result."""

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.kind == "text")


@dataclass(frozen=True)
class _Read:
    message: Message
    parts: tuple[Part, ...]
    bad_calls: Sequence[Tree] = ()


def passages(messages: Sequence[Tree | Coming], span: range) -> list[Passage]:
    """The passages of the messages whose indexes are in the span."""
    unread = {index: _read(messages[index]) for index in span}
    return [
        _marked(passage, messages[index]) for index in span if index in unread for passage in _passages(index, unread)
    ]


def transcript(messages: Sequence[Tree | Coming]) -> str:
    """All of them as plain text, with nothing folded."""
    return "\n\n".join(f"{each.heading}\n{each.text}".strip() for each in passages(messages, range(len(messages))))


def _marked(passage: Passage, source: Tree | Coming) -> Passage:
    if isinstance(source, Coming):
        return replace(passage, node=path_text(source.node), is_streaming=source.is_streaming)
    return passage


def _read(source: Tree | Coming) -> _Read:
    tree = source.message if isinstance(source, Coming) else source
    if not is_message(tree):
        tree = {"role": "value", "content": tree if isinstance(tree, str) else preview(tree, 400)}
    message, fields = read_message(tree), payload(tree)
    match fields.get("content"):
        case [{"type": "tool_result", "tool_use_id": str(call)} as block]:  # Anthropic's own spelling
            message = replace(message, role="tool", answers=call, failed=bool(block.get("is_error")))
    bad_calls = fields.get("invalid_tool_calls")
    return _Read(message, parts_of(tree), bad_calls if isinstance(bad_calls, list) else ())


def _passages(index: int, unread: dict[int, _Read]) -> Iterator[Passage]:
    read = unread.pop(index)
    message = read.message
    if message.role == "tool":
        yield Passage(index, "tool", f"{message.name or 'tool'} returned", read.parts, message.failed)
    elif read.parts or not (message.calls or read.bad_calls):
        heading = " · ".join(filter(None, [message.role.upper(), message.name]))
        yield Passage(index, _KINDS.get(message.role, "other"), heading, read.parts)
    for number, call in enumerate(message.calls):
        heading = signature(call.name, call.arguments)
        if (place := _result_of(call, unread)) is None:
            yield Passage(index, "tool", heading, call=number)
        else:
            result = unread.pop(place)
            parts = result.parts or (Part("text", '""'),)
            yield Passage(index, "tool", heading, parts, result.message.failed, call=number, result=place)
    for bad in (each for each in read.bad_calls if isinstance(each, dict)):
        cause = Part("text", str(bad.get("error") or "The arguments are not valid JSON."))
        yield Passage(index, "tool", f"{bad.get('name')}({bad.get('args')})", (cause,), failed=True)


def _result_of(call: ToolCall, unread: dict[int, _Read]) -> int | None:
    for index, read in unread.items():
        if read.message.role == "ai":  # Some models number their calls afresh on each turn.
            break
        if read.message.role == "tool" and read.message.answers == call.id:
            return index
    return None


def signature(name: str, given: Tree) -> str:
    """A person may approve the call on the strength of this, so nothing in it may be hidden or reordered."""
    arguments = plain(given)
    if isinstance(arguments, str):  # JSON that is not whole yet
        return printable(f"{name}({arguments})")
    labelled = {f"{key}=": item for key, item in arguments.items()} if isinstance(arguments, dict) else {"": arguments}
    listed = ", ".join(label + json.dumps(item, ensure_ascii=False) for label, item in labelled.items())
    return printable(f"{name}({listed})")
