"""State that holds a conversation."""

from functools import partial
from typing import Annotated, Any, Literal, TypedDict

from .state import StateGraph

REMOVE_ALL_MESSAGES = "__remove_all__"


def add_messages(left: Any = None, right: Any = None, *, format: Literal["langchain-openai"] | None = None) -> Any:
    """The reducer for messages: a new id is appended, a known id is replaced, and a `RemoveMessage` deletes.

    Called with `format` alone, it returns a reducer that keeps the messages in that form.
    """
    if left is None and right is None:
        return partial(add_messages, format=format)
    if left is None or right is None:
        raise ValueError("add_messages needs both the messages so far and the new ones.")
    from ..interop.conversation import merge_messages

    return merge_messages(left, right, format)


class MessagesState(TypedDict):
    messages: Annotated[list[Any], add_messages]


class MessageGraph(StateGraph[Any]):
    """The older builder, whose whole state is a list of messages."""

    def __init__(self) -> None:
        schema: Any = Annotated[list[Any], add_messages]
        super().__init__(schema)
