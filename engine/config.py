"""The running task's config, store and stream writer, for code that is not passed them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .pregel.frame import current_frame, langchain_config


def get_config() -> dict[str, Any]:
    variable = langchain_config()
    # Inside a chain or a tool, LangChain has a config that is more specific than the task's.
    if variable is not None and (config := variable.get()):
        return config
    return current_frame("get_config()").config


def get_store() -> Any:
    return current_frame("get_store()").run.settings.store


def get_stream_writer() -> Callable[[Any], None]:
    return current_frame("get_stream_writer()").write
