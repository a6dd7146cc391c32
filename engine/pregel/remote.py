"""Graphs on a LangGraph server, which the engine does not call."""

from ..absent import absent

RemoteGraph = absent("RemoteGraph", "Call the server with langgraph_sdk from inside a node.")


class RemoteException(Exception):
    pass
