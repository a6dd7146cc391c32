"""The calls of tools. What a tool is given besides its arguments, and the code it reaches, are part of its request."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import replace
from functools import partial, wraps
from typing import Any

from ...checkpoint.call_records import Request, Response
from ...checkpoint.walk import is_plain
from .code_digest import digest_of
from .exchange import Exchange, Wrapper, awaited, returning
from .storing import revived, stored, without_named_secrets

_PLUMBING = ("run_manager", "callbacks")
# They count from the start of a run, and a replay is a new run.
_STEP_COUNTERS = ("remaining_steps", "is_last_step")
_OF_THE_RUN = ("__", "thread_id", "checkpoint_", "run_id", "langgraph_", "stepgraph_")

_call_id: ContextVar[str | None] = ContextVar("call_id", default=None)


def wrappers_for(base: Any) -> dict[str, Wrapper]:
    run, arun = base.run, base.arun

    # The id of a call is not passed on to the methods that are wrapped.
    @wraps(run)
    def run_with_id(*args: Any, **kwargs: Any) -> Any:
        token = _call_id.set(kwargs.get("tool_call_id"))
        try:
            return run(*args, **kwargs)
        finally:
            _call_id.reset(token)

    @wraps(arun)
    async def arun_with_id(*args: Any, **kwargs: Any) -> Any:
        token = _call_id.set(kwargs.get("tool_call_id"))
        try:
            return await arun(*args, **kwargs)
        finally:
            _call_id.reset(token)

    base.run, base.arun = run_with_id, arun_with_id
    return {"_run": partial(returning, ToolExchange), "_arun": partial(awaited, ToolExchange)}


class ToolExchange(Exchange):
    def request(self) -> Request:
        from langchain_core.tools.base import _get_runnable_config_param

        tool, call_id = self.subject, _call_id.get()
        left_out = (*_PLUMBING, _get_runnable_config_param(self.method))
        given = {name: value for name, value in self.kwargs.items() if name not in left_out}
        # LangChain had no such method before 1.0.
        chosen = getattr(tool, "_filter_injected_args", dict)(given)
        arguments = {name: value for name, value in chosen.items() if not _is_runtime(value)}
        supplied = {
            name: _as_supplied(value)
            for name, value in given.items()
            if name not in arguments and not (isinstance(value, str) and value == call_id)
        }
        if self.args:
            arguments["input"] = self.args[0] if len(self.args) == 1 else list(self.args)
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or type(tool)._run
        if (config := self.kwargs.get(left_out[-1] or "")) and _get_runnable_config_param(function):
            supplied["config"] = _settings_in(config)
        if code := digest_of(tool):
            supplied["code"] = code
        input = without_named_secrets(stored(arguments), tells_apart=True)
        return Request("tool", tool.name, input, without_named_secrets(stored(supplied)), call_id=call_id)

    def response_of(self, result: Any) -> Response:
        return Response(stored(result))

    def result_of(self, response: Response) -> Any:
        reply = revived(response.reply)
        return [*map(_constructed, reply)] if type(reply) is list else _constructed(reply)

    def holds(self, inner: Exchange) -> bool:
        # A tool that calls itself comes back through `run`, to the same method.
        return inner.subject is self.subject and inner.method is not self.method


def _constructed(value: Any) -> Any:
    """LangChain knows our `Command` for one only once its constructor has run, which decoding does not do."""
    return replace(value) if type(value).__name__ == "Command" and hasattr(value, "goto") else value


def _is_runtime(value: Any) -> bool:
    return type(value).__name__ == "ToolRuntime"


def _settings_in(config: Any) -> dict[str, Any]:
    given = (config or {}).get("configurable", {}).items()
    return {name: value for name, value in given if not name.startswith(_OF_THE_RUN) and is_plain(value)}


def _as_supplied(value: Any) -> Any:
    if _is_runtime(value):
        return {"state": _as_supplied(value.state), "context": value.context, "config": _settings_in(value.config)}
    if any(cls.__name__ == "BaseStore" for cls in type(value).__mro__):
        return "the store"
    return {key: item for key, item in value.items() if key not in _STEP_COUNTERS} if type(value) is dict else value
