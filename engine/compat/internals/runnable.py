"""The private names that need LangChain's runnables, and so are imported apart from the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from types import FunctionType, MethodType
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig, ensure_config

from ...prebuilt.agent_model import needs_binding
from ...pregel.action import Action, name_of
from ...pregel.settings import merge_configs

_should_bind_tools = needs_binding

# Bound to a middleware, these are the base class's defaults, which only raise.
_DEFAULT_SYNC_HOOKS = ("AgentMiddleware.wrap_model_call", "AgentMiddleware.wrap_tool_call")


class RunnableCallable(Runnable[Any, Any]):
    """A function and its async twin as one runnable. Each is given `config`, `runtime` and the like, as a node is."""

    def __init__(
        self,
        func: Callable[..., Any] | None,
        afunc: Callable[..., Any] | None = None,
        *,
        name: str | None = None,
        tags: Sequence[str] | None = None,
        trace: bool = True,
    ) -> None:
        self.func, self.afunc, self.tags, self.trace = func, afunc, tags, trace
        self.name = name or name_of(func or afunc)
        self._sync, self._async = Action(func or afunc, self.name), Action(afunc or func, self.name)

    @property
    def is_only_async(self) -> bool:
        """An agent's model node has both forms, even where its middleware has left the sync hook to raise an error."""
        methods = (each for each in _enclosed_in(self.func, set()) if type(each) is MethodType)
        return any(getattr(method, "__qualname__", None) in _DEFAULT_SYNC_HOOKS for method in methods)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        if self.trace:
            return self._call_with_config(self._sync.call_alone, input, self._tagged(config))
        return self._sync.call_alone(input, config or ensure_config())

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        if self.trace:
            return await self._acall_with_config(self._async.acall_alone, input, self._tagged(config))
        return await self._async.acall_alone(input, config or ensure_config())

    def _tagged(self, config: RunnableConfig | None) -> Any:
        return merge_configs(ensure_config(config), {"tags": self.tags})


def _enclosed_in(function: Any, seen: set[FunctionType]) -> Iterator[Any]:
    """What a function's closure holds, and the closures of the functions in it."""
    if type(function) is FunctionType and function not in seen:
        seen.add(function)
        for cell in function.__closure__ or ():
            with suppress(ValueError):
                yield cell.cell_contents
                yield from _enclosed_in(cell.cell_contents, seen)
