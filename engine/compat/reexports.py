"""Names that LangGraph's modules import for their own use, and that programs take from there all the same.

Its tutorials write `from langgraph.graph.message import AnyMessage`, and editors complete many more like it.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import Any

_ENGINE = __name__.rsplit(".", 2)[0]
_MESSAGES, _RUNNABLES = "langchain_core.messages", "langchain_core.runnables"

REEXPORTS: dict[str, dict[str, str]] = {
    "config": {_RUNNABLES: "RunnableConfig", ".store.base": "BaseStore"},
    "errors": {".types": "Command Interrupt"},
    "func": {".types": "CachePolicy RetryPolicy", ".store.base": "BaseStore", ".pregel": "Pregel"},
    "graph.message": {
        _MESSAGES: "AnyMessage BaseMessage BaseMessageChunk MessageLikeRepresentation RemoveMessage convert_to_messages"
    },
    "graph.state": {
        _RUNNABLES: "Runnable RunnableConfig",
        ".types": "CachePolicy Command RetryPolicy Send",
        ".store.base": "BaseStore",
        ".pregel": "Pregel",
    },
    "runtime": {".store.base": "BaseStore"},
    "store.memory": {".store.base": "BaseStore Item SearchItem"},
    "types": {_MESSAGES: "AnyMessage", _RUNNABLES: "Runnable RunnableConfig"},
}
"""For each module under `langgraph`: where names come from, and which. A leading dot means the engine."""


def add_reexports(module: ModuleType) -> None:
    """Lets one of the engine's modules answer for those names. Each loads on first use."""
    sources = REEXPORTS.get(module.__name__.removeprefix(f"{_ENGINE}."), {})
    homes = {name: home for home, names in sources.items() for name in names.split()}
    own = vars(module).get("__getattr__")

    def find(name: str) -> Any:
        if name in homes:
            return getattr(import_module(homes[name], _ENGINE), name)
        if own:
            return own(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    if homes:
        vars(module)["__getattr__"] = find
