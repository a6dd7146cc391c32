"""The changes that a person can begin on a state: what each offers in a form, and the state that the form means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from engine.worker.protocol.faults import ValuePath
from studio.values.changes import same
from studio.values.children import children
from studio.values.messages import is_conversation, is_message, read_message
from studio.values.retyping import inserted, replaced, retyped, value_at, with_children
from studio.values.schema import Schema, part_of
from studio.values.tags import MISSING, Tree, payload, tag_of
from studio.wording import path_text

State = dict[str, Tree]

_SPEAKERS = ["human", "ai", "system", "tool"]
_ROLES = ["user", "assistant", "system", "tool"]
_SAID = ("type", "role", "content", "name", "tool_calls", "tool_call_id")


@dataclass(frozen=True)
class Revision:
    title: str
    path: ValuePath
    outcome: Callable[[Tree], State]
    """The whole state, given what the form holds. Raises ValueError with the cause, worded for people."""
    start: Tree = MISSING
    schema: Schema | None = None
    has_form: bool = True
    first_field: str | None = None


def changing(state: State, schema: Schema | None, path: ValuePath) -> Revision:
    value, title = value_at(state, path), f"Edit {path_title(path)}"
    if not path:
        return Revision("Edit state", (), partial(_whole_state, state), state, schema)
    if not is_message(value):
        return Revision(title, path, partial(replaced, state, path), value, part_of(schema, path))
    # A message's id and its provider's records are kept, out of the way. The tree reaches each of them.
    fields = payload(value)
    said = {name: fields[name] for name in _SAID if name in fields}
    unsaid = {name: item for name, item in fields.items() if name not in said}

    def outcome(typed: Tree) -> Tree:
        return replaced(state, path, with_children(value, unsaid | _as_object(typed, "A message")))

    return Revision(title, path, outcome, said, _message_form(said), first_field="content")


def adding(state: State, schema: Schema | None, path: ValuePath) -> Revision:
    """Adds an item at `path`, before any that is there now."""
    holder = value_at(state, path[:-1])
    items = list(children(holder) or ())
    neighbour = items[max(int(path[-1]) - 1, 0)] if items else MISSING
    is_chat = is_conversation(holder) or (part_of(schema, path[:-1]) or {}).get("format") == "messages"
    if not is_chat:
        start = neighbour if tag_of(neighbour) or isinstance(neighbour, dict) else MISSING
        title = f"Add to {path_title(path[:-1])}"
        return Revision(title, path, partial(inserted, state, path), start, part_of(schema, path))
    is_dict = isinstance(neighbour, dict) and not tag_of(neighbour)
    said = {"role": "user", "content": ""} if is_dict else {"type": "human", "content": ""}
    unsaid = {} if is_dict else {"id": str(uuid4())}
    if is_message(neighbour) and (calls := read_message(neighbour).calls):
        said = dict.fromkeys(said, "tool") | {"content": "", "tool_call_id": calls[0].id}

    def outcome(typed: Tree) -> Tree:
        fields = unsaid | _as_object(typed, "A message")
        return inserted(state, path, with_children({} if is_dict else {"$": "message", "v": {}}, fields))

    return Revision("Add a message", path, outcome, said, _message_form(said), first_field="content")


def deleting(state: State, path: ValuePath) -> Revision:
    """The results of a message's tool calls go with it, since no model accepts a result without its call."""
    value, after = value_at(state, path), state
    calls = {call.id for call in read_message(value).calls} if is_message(value) else set()
    if calls and isinstance(first := path[-1], int):
        results = []
        for index, each in enumerate(payload(value_at(state, path[:-1]))[first + 1 :], first + 1):
            if not is_message(each) or read_message(each).answers not in calls:
                break
            results.append(index)
        for index in reversed(results):
            after = replaced(after, (*path[:-1], index), MISSING)
    return Revision(f"Delete {path_title(path)}", path, lambda _: replaced(after, path, MISSING), has_form=False)


def arguments_path(state: State, message: ValuePath, call: int) -> ValuePath:
    """Leads to a tool call's arguments, which OpenAI's spelling keeps as one text."""
    path = (*message, "tool_calls", call)
    return (*path, "args") if value_at(state, (*path, "function")) is MISSING else (*path, "function", "arguments")


def changed_keys(old: State, new: State) -> State:
    return {key: value for key, value in new.items() if not same(old.get(key, MISSING), value)}


def typed_over(state: State, typed: State) -> State:
    """Plain JSON for some keys, with the types that those keys hold now."""
    return {key: retyped(value, state.get(key, MISSING)) for key, value in typed.items()}


def path_title(path: ValuePath) -> str:
    return path_text(str(name)[:40] for name in path)


def _whole_state(state: State, typed: Tree) -> State:
    new = _as_object(typed, "The state")
    if removed := [key for key in state if key not in new]:
        raise ValueError(f"A key cannot be removed from the state. Give {removed[0]} a value, or null.")
    return new


def _as_object(typed: Tree, subject: str) -> State:
    if not isinstance(typed, dict) or tag_of(typed):
        raise ValueError(f"{subject} must stay a JSON object.")
    return typed


def _message_form(said: State) -> Schema:
    speaker = {"role": {"enum": _ROLES}} if "role" in said else {"type": {"enum": _SPEAKERS}}
    return {"type": "object", "properties": speaker | {"content": {"type": "string"}}}
