"""The names that libraries import from LangGraph beyond the engine's API. Only the hook serves them.

Each is here because LangChain, langgraph-supervisor, langgraph-swarm, trustcall, langmem or deepagents imports it.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

PRIVATE_NAMES: dict[str, dict[str, str]] = {
    "_internal": {},
    "_internal._config": {"patch_configurable": "config"},
    "_internal._constants": dict.fromkeys(["CONFIG_KEY_READ", "CONFIG_KEY_RUNTIME", "CONFIG_KEY_SEND"], "config"),
    "_internal._runnable": {"RunnableCallable": "runnable", "RunnableLike": "placeholders"},
    "_internal._typing": {"DeprecatedKwargs": "placeholders"},
    "prebuilt": {"ToolCallTransformer": "placeholders"},
    "prebuilt.chat_agent_executor": {
        "Prompt": "placeholders",
        "StateSchemaType": "placeholders",
        "_should_bind_tools": "runnable",
    },
    "stream": {"StreamTransformer": "placeholders"},
    "stream.run_stream": {"AsyncSubgraphRunStream": "placeholders", "SubgraphRunStream": "placeholders"},
    "stream.stream_channel": {"StreamChannel": "placeholders"},
    "stream.transformers": {"SubgraphStatus": "placeholders", "_TasksLifecycleBase": "placeholders"},
    "typing": {"ContextT": "placeholders"},
    "utils": {},
    "utils.config": dict.fromkeys(["ensure_config", "get_config", "get_store"], "config"),
    "utils.runnable": {"RunnableCallable": "runnable"},
}
"""For each module under `langgraph`: its names, and the module here that defines each. These load on first use."""


def look_up(module: str, name: str) -> Any:
    return getattr(import_module(f".{PRIVATE_NAMES[module][name]}", __name__), name)
