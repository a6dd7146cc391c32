"""State that holds a conversation."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ..pregel.frame import current_frame
from ..unsupported import refuse
from .state import StateGraph

if TYPE_CHECKING:
    from .messages_state import MessagesState as MessagesState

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


def _give_ids(written: Any) -> Any:
    from ..interop.conversation import with_ids

    return with_ids(written)


vars(add_messages)["prepare"] = _give_ids


def push_message(message: Any, *, state_key: str | None = "messages") -> Any:
    """Streams a message now, and writes it to `state_key` when the node returns."""
    from ..interop.handlers import emit_pushed_message

    frame = current_frame("push_message()")
    message = emit_pushed_message(frame, message)
    frame.push(state_key, message)
    return message


def input_message_id(run_id: Any, key: str, index: int) -> str:
    refuse("input_message_id", "Give input messages ids of your own.")


class MessageGraph(StateGraph[Any]):
    """The older builder, whose whole state is a list of messages."""

    def __init__(self) -> None:
        schema: Any = Annotated[list[Any], add_messages]
        super().__init__(schema)


def __getattr__(name: str) -> Any:
    if name == "MessagesState":
        from .messages_state import MessagesState

        return MessagesState
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
