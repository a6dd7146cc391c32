"""The keys that LangGraph stores as writes alone. Its reducer is the user's code, which an import does not run."""

from collections.abc import Sequence

from engine.checkpoint.records import Tree

_EVERY_MESSAGE = "__remove_all__"
_TYPES = {"user": "human", "human": "human", "assistant": "ai", "ai": "ai", "system": "system"}


def merged_messages(old: Tree, writes: Sequence[Tree]) -> list[Tree] | None:
    """What the reducers for messages all do: add, replace by id, and remove. None if these are not messages."""
    if not isinstance(old, list):
        return None
    merged = {_id_of(message) or place: message for place, message in enumerate(old)}
    for write in writes:
        if isinstance(write, dict) and write.get("class") == "engine.types:Overwrite":
            merged, write = {}, write["v"]["value"]
        for item in write if isinstance(write, list) else [write]:
            if (message := _as_message(item)) is None:
                return None
            name = _id_of(message)
            if message["v"].get("type") != "remove":
                merged[name or object()] = message
            elif name == _EVERY_MESSAGE:
                merged.clear()
            else:
                merged.pop(name, None)
    return [*merged.values()]


def _id_of(message: Tree) -> object:
    return message["v"].get("id") if isinstance(message, dict) and message.get("$") == "message" else None


def _as_message(item: Tree) -> Tree | None:
    if not isinstance(item, dict):
        return None
    if item.get("$") == "message":
        return item
    kind = _TYPES.get(str(item.get("role", item.get("type"))))
    if kind and "content" in item and item.keys() <= {"role", "type", "content", "id", "name"}:
        return {"$": "message", "v": {**{key: each for key, each in item.items() if key != "role"}, "type": kind}}
    return None
