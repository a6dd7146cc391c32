"""Components that a node asks a front end to show. They go out on the "custom" stream, and into the state."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, TypedDict
from uuid import uuid4

from ..pregel.frame import current_frame


class UIMessage(TypedDict):
    type: Literal["ui"]
    id: str
    name: str
    props: dict[str, Any]
    metadata: dict[str, Any]


class RemoveUIMessage(TypedDict):
    type: Literal["remove-ui"]
    id: str


AnyUIMessage: TypeAlias = UIMessage | RemoveUIMessage


def push_ui_message(
    name: str,
    props: dict[str, Any],
    *,
    id: str | None = None,
    metadata: dict[str, Any] | None = None,
    message: Any = None,
    state_key: str | None = "ui",
    merge: bool = False,
) -> UIMessage:
    """With `merge`, the props are added to those of the component that has the same id."""
    frame = current_frame("push_ui_message()")
    details = {"merge": merge, "run_id": None, "tags": frame.config.get("tags"), "name": None, **(metadata or {})}
    if message_id := message.get("id") if isinstance(message, dict) else getattr(message, "id", None):
        details["message_id"] = message_id
    component = UIMessage(type="ui", id=id or str(uuid4()), name=name, props=props, metadata=details)
    frame.write(component)
    frame.push(state_key, component)
    return component


def delete_ui_message(id: str, *, state_key: str = "ui") -> RemoveUIMessage:
    frame, removal = current_frame("delete_ui_message()"), RemoveUIMessage(type="remove-ui", id=id)
    frame.write(removal)
    frame.push(state_key, removal)
    return removal


def ui_message_reducer(left: Any, right: Any) -> list[AnyUIMessage]:
    shown = {each["id"]: each for each in (left if isinstance(left, list) else [left])}
    for each in right if isinstance(right, list) else [right]:
        earlier = shown.get(each["id"])
        if each.get("type") != "remove-ui":
            merges = earlier and each.get("metadata", {}).get("merge")
            shown[each["id"]] = {**each, "props": {**earlier["props"], **each["props"]}} if earlier and merges else each
        elif shown.pop(each["id"], None) is None:
            raise ValueError(f"There is no UI message with the id {each['id']!r} to delete.")
    return list(shown.values())
