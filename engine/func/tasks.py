"""`@task`: a function that returns a future, and whose result is saved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, update_wrapper, wraps
from inspect import Parameter, Signature
from typing import Any, Generic, ParamSpec, TypeVar

from ..constants import RETURN
from ..graph.compiled import compile_program
from ..graph.state import StateGraph
from ..pregel.action import Action, name_of, parameters_of
from ..pregel.frame import current_frame
from ..pregel.policies import CachePolicy
from .subtasks import SubtaskAction, start_subtask

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def task(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    retry_policy: Any = None,
    cache_policy: CachePolicy | None = None,
    timeout: Any = None,
    retry: Any = None,
) -> Any:
    """Call the result inside an entrypoint, a node or another task. Then `await` the future, or ask its `result()`."""
    make = partial(TaskFunction, name=name, retry=retry_policy or retry, cache=cache_policy, timeout=timeout)
    return make if function is None else make(function)


class TaskFunction(Generic[Arguments, Returned]):
    def __init__(
        self,
        function: Callable[Arguments, Returned],
        *,
        name: str | None,
        retry: Any,
        cache: CachePolicy | None,
        timeout: Any,
    ) -> None:
        update_wrapper(self, function)
        self.func = function
        self.__name__ = name = name or name_of(function)
        if cache:
            key_of = cache.key_func
            cache = replace(cache, key_func=lambda call: key_of(*call[0], **call[1]))
        # A task is a node that belongs to no graph, so it is checked and given its policies as any node is.
        action = _taking_one_input(function)
        builder = StateGraph(object).add_node(name, action, retry_policy=retry, cache_policy=cache, timeout=timeout)
        self._node = replace(
            compile_program(builder).nodes[name],
            action=SubtaskAction(action, name),
            writes_of=lambda returned: [(RETURN, returned)],
        )

    def __call__(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
        return start_subtask(current_frame(f"The task {self.__name__!r}"), self._node, (arguments, keywords))

    def clear_cache(self, cache: Any) -> None:
        cache.clear([self._node.cache_namespace])

    async def aclear_cache(self, cache: Any) -> None:
        await cache.aclear([self._node.cache_namespace])


def _taking_one_input(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function as a node's action. Its input is `(arguments, keywords)`, and `config` and the like are injected."""
    parameters = parameters_of(function)
    positional = [each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]

    def call(input: Any, /, **supplied: Any) -> Any:
        arguments, keywords = input
        unfilled = {name: value for name, value in supplied.items() if name not in positional[: len(arguments)]}
        return function(*arguments, **{**unfilled, **keywords})

    async def acall(input: Any, /, **supplied: Any) -> Any:
        return await call(input, **supplied)

    action: Any = acall if Action(function, "The task").is_only_async else call
    named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    action.__signature__ = Signature(
        [Parameter("__input", Parameter.POSITIONAL_ONLY), *(each.replace(kind=each.KEYWORD_ONLY) for each in named)]
    )
    # The cache tells functions apart by these.
    return wraps(function, assigned=("__module__", "__qualname__"), updated=())(action)
