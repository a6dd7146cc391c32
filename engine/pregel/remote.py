"""Graphs on a LangGraph server, which the engine does not call."""

from ..unsupported import unsupported_class

RemoteGraph = unsupported_class("RemoteGraph", "Call the server with langgraph_sdk from inside a node.")


class RemoteException(Exception):
    pass
