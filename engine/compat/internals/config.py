"""What libraries look for in a task's config: deepagents reads and writes state there, and langmem finds the store."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ... import config as public
from ...checkpoint.records import Write
from ...constants import CONF
from ...pregel.frame import Frame, config_additions, langchain_config
from ...pregel.settings import merge_configs

CONFIG_KEY_READ = "__pregel_read"
CONFIG_KEY_RUNTIME = "__pregel_runtime"
CONFIG_KEY_SEND = "__pregel_send"

get_config = public.get_config


def get_store() -> Any:
    # langmem's background thread belongs to no task, and names its store by putting a runtime in the config.
    runtime = get_config().get(CONF, {}).get(CONFIG_KEY_RUNTIME)
    return runtime.store if runtime else public.get_store()


def ensure_config(*configs: Mapping[str, Any] | None) -> dict[str, Any]:
    variable = langchain_config()
    return merge_configs(variable.get() if variable else None, *configs)


def patch_configurable(config: Mapping[str, Any] | None, patch: Mapping[str, Any]) -> dict[str, Any]:
    return merge_configs(config, {CONF: patch})


def _keys_for(frame: Frame) -> dict[str, Any]:
    def read(key: str, fresh: bool = False) -> Any:
        """With `fresh`, the value includes what this task has sent."""
        state, sent = frame.run.program.state, [write for _, write in frame.task.pushed] if fresh else ()
        return state.read(state.preview(frame.run.values, sent, ends_step=False), [key]).get(key)

    def send(writes: Iterable[Write]) -> None:
        for key, value in writes:
            frame.push(key, value)

    return {CONFIG_KEY_READ: read, CONFIG_KEY_RUNTIME: frame.runtime, CONFIG_KEY_SEND: send}


config_additions.append(_keys_for)
