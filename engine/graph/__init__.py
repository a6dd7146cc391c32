"""Building graphs."""

from ..constants import END, START
from .message import MessageGraph, MessagesState, add_messages
from .state import StateGraph

__all__ = ["END", "START", "MessageGraph", "MessagesState", "StateGraph", "add_messages"]
