"""The user's function or runnable behind a node or a router, callable from either driver."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from ..constants import CONF
from ..errors import NodeCancelledError
from .drivers import within
from .frame import FRAME_KEY, Frame

# A parameter with one of these names is supplied, unless it has a default and a type that says it means something else.
_INJECTED: dict[str, tuple[str, Callable[[Frame], Any]]] = {
    "config": ("RunnableConfig", lambda frame: frame.config),
    "runtime": ("Runtime", lambda frame: frame.runtime),
    "store": ("Store", lambda frame: frame.run.settings.store),
    "writer": ("", lambda frame: frame.write),
    "previous": ("", lambda frame: frame.runtime.previous),
    "error": ("NodeError", lambda frame: frame.error),
}


class Action:
    def __init__(self, target: Any, name: str) -> None:
        if isinstance(target, dict) or inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target):
            from ..interop.adapter import coerced

            target = coerced(target)
        self.target, self.name = target, name
        self._function: Callable[..., Any] | None
        self._coroutine: Callable[..., Any] | None
        self._injected: list[tuple[str, Callable[[Frame], Any]]]
        if is_runnable(target):
            self._function, self._coroutine = target.invoke, target.ainvoke
            self._injected = [("config", _INJECTED["config"][1])]
        elif callable(target):
            self._function, self._coroutine = (None, target) if _is_async(target) else (target, None)
            self._injected = _injected_parameters(target)
        else:
            raise TypeError(f"{name!r} needs a function or a runnable, and was given a {type(target).__name__}.")

    @property
    def is_only_async(self) -> bool:
        if getattr(self.target, "is_only_async", False):
            return True
        return self._function is None or (hasattr(self.target, "afunc") and not getattr(self.target, "func", None))

    @property
    def is_only_sync(self) -> bool:
        return self._coroutine is None

    def call(self, input: Any, frame: Frame) -> Any:
        if self._function is None:
            raise self._only_async()
        if self._injected:
            return frame.new_context().run(self._function, input, **self._keywords(frame))
        return frame.new_context().run(self._function, input)

    async def acall(self, input: Any, frame: Frame) -> Any:
        if self._coroutine is None:
            import asyncio

            return await asyncio.to_thread(self.call_on_thread, input, frame)
        context = frame.new_context()
        try:
            return await within(context, context.run(self._coroutine, input, **self._keywords(frame)))
        except BaseException as error:
            if _is_own_cancellation(error):
                raise NodeCancelledError(self.name) from error
            raise

    def call_on_thread(self, input: Any, frame: Frame) -> Any:
        try:
            return self.call(input, frame)
        except StopIteration as error:
            # A future cannot carry this one, and would never finish.
            raise RuntimeError(f"{self.name!r} raised StopIteration") from error

    def call_alone(self, input: Any, config: Any) -> Any:
        if self._function is None:
            raise self._only_async()
        return self._function(input, **self._keywords_alone(config))

    async def acall_alone(self, input: Any, config: Any) -> Any:
        if self._coroutine is None:
            return self.call_alone(input, config)
        return await self._coroutine(input, **self._keywords_alone(config))

    def _keywords_alone(self, config: Any) -> dict[str, Any]:
        from ..runtime import Runtime

        if frame := (config or {}).get(CONF, {}).get(FRAME_KEY):
            return {name: config if name == "config" else supply(frame) for name, supply in self._injected}
        runtime: Runtime[None] = Runtime()
        supplies = {"config": {CONF: {}, **(config or {})}, "runtime": runtime, "writer": runtime.stream_writer}
        return {name: supplies.get(name) for name, _ in self._injected}

    def _only_async(self) -> TypeError:
        return TypeError(f'No synchronous function provided to "{self.name}". Run the graph with ainvoke or astream.')

    def _keywords(self, frame: Frame) -> dict[str, Any]:
        return {name: supply(frame) for name, supply in self._injected}


def is_runnable(target: Any) -> bool:
    return not isinstance(target, type) and hasattr(target, "invoke") and hasattr(target, "ainvoke")


def function_of(target: Any) -> Any:
    """The function whose signature, hints and source speak for a callable or a runnable."""
    while isinstance(target, partial):
        target = target.func
    if is_runnable(target):
        return getattr(target, "func", None) or getattr(target, "afunc", None)
    return target if inspect.isroutine(target) or isinstance(target, type) else target.__call__


def name_of(target: Any) -> str:
    if is_runnable(target) and hasattr(target, "get_name"):
        return str(target.get_name())
    return str(getattr(target, "__name__", type(target).__name__))


def parameters_of(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        # Some built-ins have no signature.
        return []


def _is_own_cancellation(error: BaseException) -> bool:
    import asyncio

    # Before Python 3.11 a task does not say whether it is being cancelled, and then it is taken to be.
    return isinstance(error, asyncio.CancelledError) and not getattr(asyncio.current_task(), "cancelling", lambda: 1)()


def _is_async(target: Any) -> bool:
    return inspect.iscoroutinefunction(target) or inspect.iscoroutinefunction(function_of(target))


def _takes_only_its_input(function: Any) -> bool:
    """Most nodes do, and making a signature would take half of the time that it takes to add one."""
    is_bare = inspect.isfunction(function) and not vars(function)
    return is_bare and _INJECTED.keys().isdisjoint(function.__code__.co_varnames)


def _injected_parameters(function: Any) -> list[tuple[str, Callable[[Frame], Any]]]:
    if _takes_only_its_input(function):
        return []
    injected = []
    for parameter in parameters_of(function)[1:]:
        if parameter.name in _INJECTED and parameter.name not in getattr(function, "keywords", ()):
            type_name, supply = _INJECTED[parameter.name]
            needed = parameter.default is parameter.empty
            untyped = parameter.annotation is parameter.empty
            if needed or (
                parameter.default is None or parameter.name == "config"
                if untyped
                else type_name in str(parameter.annotation)
            ):
                injected.append((parameter.name, supply))
    return injected
