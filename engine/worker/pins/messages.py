"""Lets pinned messages serve in any step of any thread.

An id that a message kept would make it replace its earlier self in a loop. And a tool's message has to name a call
that the model made in this run, not in the one that it was taken from.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from ...checkpoint.records import Tree
from ..calls.matching import NOT_SENT
from ..calls.storing import with_texts

_PER_RUN_FIELDS = ("id", *NOT_SENT)


def new_call_id() -> str:
    return f"call_{uuid4().hex[:24]}"


def reusable(written: Tree, before: Tree, *, merges_by_id: bool) -> Tree:
    """A write without the ids of the messages that it added, or the messages that it only passed along."""
    if type(written) is not list:
        return reusable([written], before, merges_by_id=False)[0]
    known = {_fields_of(each).get("id"): each for each in _listed(before)}
    kept = []
    for item in written:
        fields = _fields_of(item)
        old = known.get(fields["id"]) if merges_by_id and fields.get("id") else None
        if fields and not old and fields.get("type") != "remove":
            kept.append(_with_fields(item, {name: fields[name] for name in fields if name not in _PER_RUN_FIELDS}))
        elif not old or old != item:
            kept.append(item)
    return kept


def fitted_to(written: Tree, conversation: Any, sent: Any) -> Tree:
    """A write whose tool calls have unused ids, and whose tool messages answer the calls that are open."""
    if not any(map(_fields_of, _listed(written))):
        return written
    earlier = [call for message in _listed(conversation) for call in _field(message, "tool_calls") or ()]
    used = {call.get("id") for call in earlier}
    answered = {_field(message, "tool_call_id") for message in _listed(conversation)}
    open_calls = [*_calls_in(sent)] or [call for call in earlier if call.get("id") not in answered]
    renamed: dict[str, str] = {}
    items = []
    for item in _listed(written):
        fields = _fields_of(item)
        calls = fields.get("tool_calls")
        if type(calls) is list and all(type(call) is dict for call in calls):
            if not fields.get("id"):
                renamed |= {call["id"]: new_call_id() for call in calls if call.get("id") and call["id"] in used}
            open_calls = [
                {**call, "id": renamed.get(call.get("id"), call.get("id")) or new_call_id()} for call in calls
            ]
            # Some providers repeat a call among the message's blocks.
            blocks = {name: part for name, part in fields.items() if type(part) in (list, dict)}
            fields = {**fields, **_with_ids(blocks, renamed), "tool_calls": [*open_calls]}
        elif "tool" in (fields.get("type"), fields.get("role")) and not fields.get("id"):
            fields = {**fields, "tool_call_id": _answered_call(fields, open_calls, renamed)}
        items.append(_with_fields(item, fields) if fields else item)
    return items if type(written) is list else items[0]


def _with_ids(tree: Tree, renamed: dict[str, str]) -> Tree:
    return with_texts(tree, lambda id: renamed.get(id, id))


def _answered_call(fields: dict[str, Tree], open_calls: list[Any], renamed: dict[str, str]) -> str:
    own = fields.get("tool_call_id") or new_call_id()
    if not open_calls:
        return str(own)
    own = renamed.get(own, own)
    call = min(open_calls, key=lambda call: (call.get("id") != own, call.get("name") != fields.get("name")))
    open_calls.remove(call)
    return str(call.get("id"))


def _calls_in(sent: Any) -> Iterator[Any]:
    """An agent sends each tool call to a task of its own, alone or beside the state."""
    for each in _listed(sent):
        call = each.get("tool_call", each) if isinstance(each, dict) else None
        if isinstance(call, dict) and call.keys() >= {"name", "args", "id"}:
            yield call


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _field(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, dict) else getattr(message, name, None)


def _fields_of(tree: Tree) -> dict[str, Tree]:
    """Empty for what is no message."""
    if type(tree) is not dict:
        return {}
    if tree.get("$") == "message":
        return dict(tree["v"])
    is_message = "content" in tree and ("role" in tree or tree.get("type") in ("human", "ai", "tool", "system"))
    return tree if is_message else {}


def _with_fields(message: Tree, fields: dict[str, Tree]) -> Tree:
    return {**message, "v": fields} if "$" in message else fields
