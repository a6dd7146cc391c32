"""Building graphs."""

from typing import TYPE_CHECKING

from ..constants import END, START
from .message import MessageGraph, add_messages
from .message import __getattr__ as __getattr__
from .state import StateGraph

if TYPE_CHECKING:
    from .messages_state import MessagesState

__all__ = ["END", "START", "MessageGraph", "MessagesState", "StateGraph", "add_messages"]
