"""Gets a graph from a project's entry, which may be a function that makes one for each run."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

from ...graph import StateGraph
from ...pregel.action import parameters_of
from ...pregel.drivers import Call, Procedure
from ...pregel.graph import Pregel
from ...pregel.settings import as_context
from ...store.memory import InMemoryStore
from ..configuring import context_of
from ..failures import Refusal
from ..protocol.settings import RunSettings


@dataclass(frozen=True)
class ServerRuntime:
    """What a factory's `runtime` is given. It has the members of `langgraph_sdk.runtime.ServerRuntime`."""

    access_context: str
    store: Any
    context: Any = None
    user: None = None

    @property
    def execution_runtime(self) -> ServerRuntime | None:
        return self if self.access_context == "threads.create_run" else None

    def ensure_user(self) -> NoReturn:
        raise PermissionError("Nobody is signed in: Stepgraph does not run the manifest's auth handlers.")


def runtime_for(graph: Pregel, store: Any, run: RunSettings | None) -> ServerRuntime:
    """`graph` is one that the factory made earlier, which knows the context's class."""
    if run is None:
        return ServerRuntime("threads.read", store)
    return ServerRuntime("threads.create_run", store, as_context(graph, context_of(graph, run)))


def takes_config(entry: Any) -> bool:
    """It is a factory that takes a config or a runtime, so its graph may depend on a run's settings."""
    return bool(_supplied_to(entry))


def building(
    entry: Any,
    config: dict[str, Any],
    contexts: AsyncExitStack,
    waiting: Callable[[Awaitable[Any]], Call],
    runtime: ServerRuntime | None = None,
) -> Procedure[Any]:
    """A graph, unless the entry is wrong. With no `runtime`, it is only to be looked at."""
    if _is_factory(entry):
        entry = _call(entry, config, runtime or ServerRuntime("assistants.read", InMemoryStore()))
    if inspect.isawaitable(entry):
        entry = yield waiting(entry)
    if hasattr(entry, "__aenter__"):
        entry = yield waiting(_enter(entry, contexts))
    elif hasattr(entry, "__enter__"):
        entry = contexts.enter_context(entry)
    return entry.compile() if isinstance(entry, StateGraph) else entry


def _call(factory: Any, config: dict[str, Any], runtime: ServerRuntime) -> Any:
    parameters = _supplied_to(factory)
    if len(set(map(_is_runtime, parameters))) < len(parameters):
        name, names = getattr(factory, "__name__", "The factory"), ", ".join(each.name for each in parameters)
        raise Refusal(f"{name} needs {names}, but is given only a config and a runtime. Give the others defaults.")
    given = [(each, runtime if _is_runtime(each) else config) for each in parameters]
    by_place = [value for each, value in given if each.kind is each.POSITIONAL_ONLY]
    return factory(*by_place, **{each.name: value for each, value in given if each.kind is not each.POSITIONAL_ONLY})


def _is_factory(entry: Any) -> bool:
    return inspect.isroutine(entry) or isinstance(entry, partial)


def _supplied_to(entry: Any) -> list[inspect.Parameter]:
    return list(filter(_is_supplied, parameters_of(entry))) if _is_factory(entry) else []


def _is_runtime(parameter: inspect.Parameter) -> bool:
    return parameter.name == "runtime" or "Runtime" in str(parameter.annotation)


def _is_supplied(parameter: inspect.Parameter) -> bool:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    is_config = parameter.name == "config" or "RunnableConfig" in str(parameter.annotation)
    return parameter.default is parameter.empty or is_config or _is_runtime(parameter)


async def _enter(manager: Any, contexts: AsyncExitStack) -> Any:
    """One task both enters and leaves it, as the cancel scopes in an MCP session demand."""
    import asyncio

    entered, is_released = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def hold() -> None:
        async with manager as value:
            entered.set_result(value)
            await is_released.wait()

    async def leave() -> None:
        is_released.set()
        await holder

    holder = asyncio.create_task(hold())
    await asyncio.wait([entered, holder], return_when=asyncio.FIRST_COMPLETED)
    if not entered.done():
        await holder
    contexts.push_async_callback(leave)
    return entered.result()
