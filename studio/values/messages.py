"""Recognises chat messages, whether they are LangChain's objects or dicts with a role."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from studio.values.tags import Tree, payload, tag_of

_ROLES = {"user": "human", "assistant": "ai", "developer": "system", "function": "tool"}
_TYPES = ("human", "ai", "tool", "system")

CALL_BLOCKS = ("tool_use", "tool_call", "tool_call_chunk", "function_call", "invalid_tool_call")
"""The types of content block that only repeat what `tool_calls` says."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Tree


@dataclass(frozen=True)
class Message:
    role: str
    name: str
    text: str
    calls: tuple[ToolCall, ...]
    answers: str
    """The id of the tool call whose result this is."""
    failed: bool


def is_message(tree: Tree) -> bool:
    if tag := tag_of(tree):
        return tag == "message"
    if not isinstance(tree, dict) or not ("content" in tree or "tool_calls" in tree):
        return False
    return isinstance(tree.get("role"), str) or tree.get("type") in _TYPES


def is_conversation(tree: Tree) -> bool:
    """Judges by the two ends, so that a long list costs no more than a short one."""
    items = payload(tree)
    return isinstance(items, list) and bool(items) and is_message(items[0]) and is_message(items[-1])


def conversation_key(values: Mapping[str, Tree]) -> str | None:
    """Where the state's conversation is: `messages` if that is one, else the first list of messages, else None."""
    found = next((key for key in ("messages", *values) if is_conversation(values.get(key))), None)
    return found or ("messages" if values.get("messages") == [] else None)


def find_messages(values: Mapping[str, Tree]) -> list[Tree] | None:
    key = conversation_key(values)
    return list(payload(values[key])) if key else None


def role_of(message: Tree) -> str:
    fields = payload(message)
    role = str(fields.get("role") or fields.get("type", "")).removesuffix("MessageChunk").lower()
    return _ROLES.get(role, role)


def read_message(message: Tree) -> Message:
    """Reads a tree for which `is_message` holds."""
    fields = payload(message)
    calls, content = fields.get("tool_calls"), fields.get("content")
    if not calls and isinstance(content, list):  # Anthropic's own spelling
        calls = [each for each in content if isinstance(each, dict) and each.get("type") == "tool_use"]
    return Message(
        role=role_of(message),
        name=str(fields.get("name") or ""),
        text=_text(fields.get("content")),
        calls=tuple(_call(call) for call in calls if isinstance(call, dict)) if isinstance(calls, list) else (),
        answers=str(fields.get("tool_call_id") or ""),
        failed=fields.get("status") == "error",
    )


def _text(content: Tree) -> str:
    match content:
        case None:
            return ""
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n".join(filter(None, map(_text, content)))
        case {"type": str(kind)}:
            return "" if kind in CALL_BLOCKS else f"[{kind}]"
        case _:
            return json.dumps(payload(content), ensure_ascii=False)


def _call(call: dict[str, Tree]) -> ToolCall:
    match call:
        case {"function": {"name": name, "arguments": arguments}}:  # OpenAI's spelling
            arguments = parsed_if_json(arguments)
        case _:
            name, arguments = call.get("name", ""), call.get("args", call.get("input", {}))
    return ToolCall(str(call.get("id") or ""), str(name), arguments)


def parsed_if_json(text: Tree) -> Tree:
    """Tools pass their data as JSON inside a string. Gives that data where it is small enough to parse at once."""
    if not isinstance(text, str) or len(text) > 20_000 or not text.startswith(("{", "[")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
