"""Ready-made nodes and agents. All but `tools_condition` need LangChain, and so are loaded on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .conditions import tools_condition

if TYPE_CHECKING:
    from .chat_agent_executor import create_react_agent
    from .injection import InjectedState, InjectedStore, ToolRuntime
    from .tool_node import ToolNode
    from .tool_validator import ValidationNode

__all__ = [
    "InjectedState",
    "InjectedStore",
    "ToolNode",
    "ToolRuntime",
    "ValidationNode",
    "create_react_agent",
    "tools_condition",
]

_MODULES = {
    "InjectedState": "injection",
    "InjectedStore": "injection",
    "ToolNode": "tool_node",
    "ToolRuntime": "injection",
    "ValidationNode": "tool_validator",
    "create_react_agent": "chat_agent_executor",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"Stepgraph's engine does not provide prebuilt.{name}.")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
