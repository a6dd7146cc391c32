"""`@entrypoint`: a function as a graph of one node, which is given the run's input and returns its output."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar, get_args, get_origin

from ..channels import LastValue
from ..checkpoint.records import Write
from ..constants import END, PREVIOUS, ROOT, START
from ..graph.schemas import function_hints
from ..graph.state import CompiledStateGraph, StateGraph
from ..pregel.action import name_of, parameters_of
from ..pregel.state import State, View

Value = TypeVar("Value")
Saved = TypeVar("Saved")


class _LastReturn(State):
    """To callers the state is just what was last returned. What was saved beside it is for `previous` alone."""

    def __init__(self) -> None:
        super().__init__({ROOT: LastValue(object), PREVIOUS: LastValue(object)})
        self.keys = (ROOT,)
        self.is_root = True


class entrypoint:
    """The function may also ask for `previous`, `config`, `runtime`, `store` and `writer`, by name."""

    @dataclass(kw_only=True)
    class final(Generic[Value, Saved]):
        """Returns `value` to the caller, and keeps `save` as the next run's `previous`."""

        value: Value
        save: Saved

    def __init__(
        self,
        checkpointer: Any = None,
        store: Any = None,
        cache: Any = None,
        context_schema: Any = None,
        cache_policy: Any = None,
        retry_policy: Any = None,
        timeout: Any = None,
        *,
        config_schema: Any = None,
        retry: Any = None,
    ) -> None:
        if inspect.isfunction(checkpointer):
            raise TypeError(f"Write @entrypoint(), with the parentheses, above {checkpointer.__name__}.")
        self._resources = {"checkpointer": checkpointer, "store": store, "cache": cache}
        self._policies = {"cache_policy": cache_policy, "retry_policy": retry_policy or retry, "timeout": timeout}
        self._context_schema = context_schema or config_schema

    def __call__(self, function: Callable[..., Any]) -> CompiledStateGraph:
        name, parameters = name_of(function), parameters_of(function)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise NotImplementedError(f"Generators are not supported as entrypoints. Stream {name!r} with a writer.")
        if not parameters:
            raise ValueError(f"The entrypoint {name!r} must have at least one parameter, for the run's input.")
        builder = StateGraph(object, self._context_schema).add_node(
            name, function, input_schema=object, **self._policies
        )
        graph = builder.add_edge(START, name).add_edge(name, END).compile(**self._resources)
        node = graph.program.nodes[name]
        node.triggers = (START,)
        node.writes_of = _writes_of
        input_class, returned = function_hints(function)
        if get_origin(returned) is entrypoint.final:
            returned = get_args(returned)[0]
        graph.program = replace(
            graph.program,
            state=_LastReturn(),
            input=_view_of(input_class or parameters[0].annotation),
            output=_view_of(returned),
            entry=name,
        )
        return graph


def _view_of(hint: Any) -> View:
    return View(Any if hint in (None, inspect.Parameter.empty, entrypoint.final) else hint, (ROOT,))


def _writes_of(returned: Any) -> list[Write]:
    if isinstance(returned, entrypoint.final):
        return [(ROOT, returned.value), (PREVIOUS, returned.save)]
    return [(ROOT, returned), (PREVIOUS, returned)]
