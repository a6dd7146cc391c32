"""The ready-made schema of a chat. It is loaded on first use, because it needs a package that LangChain brings."""

from typing import Annotated, Any

# Before Python 3.12, pydantic refuses the standard library's TypedDict.
from typing_extensions import TypedDict

from .message import add_messages


class _AsMessage:
    """Tells pydantic that an item is a message, without importing LangChain until pydantic asks."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from langchain_core.messages import AnyMessage

        return handler.generate_schema(AnyMessage)


class MessagesState(TypedDict):
    messages: Annotated[list[Annotated[Any, _AsMessage()]], add_messages]
