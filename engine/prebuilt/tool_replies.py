"""Checks what tools return, and puts their replies together as the node's output."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from langchain_core.messages import RemoveMessage, ToolMessage, convert_to_messages
from langchain_core.tools.base import TOOL_MESSAGE_BLOCK_TYPES

from ..graph.message import REMOVE_ALL_MESSAGES
from ..types import Command, Send


def msg_content_output(output: Any) -> Any:
    """Any value as the content of a message: text and content blocks as they are, the rest as JSON if it can be."""
    are_blocks = isinstance(output, list) and all(
        isinstance(block, dict) and block.get("type") in TOOL_MESSAGE_BLOCK_TYPES for block in output
    )
    if isinstance(output, str) or are_blocks:
        return output
    try:
        return json.dumps(output, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(output)


class Replies(NamedTuple):
    key: str | None
    """The state key that holds the messages, or None where the state is the list itself."""

    def check(self, reply: Any, call: Mapping[str, Any]) -> Any:
        """A model refuses a conversation in which a call has no answer, so that is caught here, at its cause."""
        if isinstance(reply, ToolMessage):
            reply.content = msg_content_output(reply.content)
            return reply
        parts = reply if isinstance(reply, list) else [reply]
        if not all(isinstance(part, (Command, ToolMessage)) for part in parts):
            raise TypeError(f"The tool {call['name']!r} returned a {type(reply).__name__}, not a message or a Command.")
        messages = [message for part in parts for message in self._messages_of(part, call)]
        answers = [each for each in messages if isinstance(each, ToolMessage) and each.tool_call_id == call["id"]]
        if isinstance(reply, list):
            is_answered = len(answers) == 1
        else:
            is_answered = bool(answers or reply.graph or reply.update is None or _clears_all(messages))
        if not is_answered:
            raise ValueError(
                f"Expected to have a matching ToolMessage from the tool {call['name']!r}, and found {len(answers)}. "
                f"Put one ToolMessage(..., tool_call_id={call['id']!r}) among the messages of its Command's update."
            )
        for answer in answers:
            if not any(answer is part for part in parts):
                answer.name = call["name"]
        return reply

    def _messages_of(self, part: Any, call: Mapping[str, Any]) -> Sequence[Any]:
        if isinstance(part, ToolMessage):
            return [part]
        if not isinstance(part.update, (dict, list)):
            return _as_messages(getattr(part.update, self.key or "", []))
        if isinstance(part.update, list) != (self.key is None):
            wanted = "list of messages" if self.key is None else "dict"
            raise ValueError(f"The tool {call['name']!r} must give its Command's update as a {wanted}, like the state.")
        return _as_messages(part.update if isinstance(part.update, list) else part.update.get(self.key, []))

    def combine(self, replies: list[Any]) -> Any:
        parts = [part for reply in replies for part in (reply if isinstance(reply, list) else [reply])]
        if not any(isinstance(part, Command) for part in parts):
            return self._update(parts)
        local = [part for part in parts if not _sends_to_parent(part)]
        outputs = [part if isinstance(part, Command) else self._update([part]) for part in local]
        # Only one command leaves a graph for its parent, so parallel hand-offs travel as one.
        if hand_offs := [part for part in parts if _sends_to_parent(part)]:
            outputs.append(_merged(hand_offs))
        return outputs

    def _update(self, messages: list[Any]) -> Any:
        return messages if self.key is None else {self.key: messages}


def _as_messages(written: Any) -> Sequence[Any]:
    return convert_to_messages(written if isinstance(written, (list, tuple)) else [written])


def _clears_all(messages: Sequence[Any]) -> bool:
    return len(messages) == 1 and isinstance(messages[0], RemoveMessage) and messages[0].id == REMOVE_ALL_MESSAGES


def _sends_to_parent(part: Any) -> bool:
    is_for_parent = isinstance(part, Command) and part.graph == Command.PARENT
    return is_for_parent and isinstance(part.goto, list) and all(isinstance(each, Send) for each in part.goto)


def _merged(commands: list[Command[Any]]) -> Command[Any]:
    if len(commands) == 1:
        return commands[0]
    updates = [command.update for command in commands if command.update]
    writes = [write for update in updates for write in (update.items() if isinstance(update, dict) else update)]
    sends = [send for command in commands for send in command.goto]  # type: ignore[union-attr]
    return Command(graph=Command.PARENT, update=writes or None, goto=sends)
