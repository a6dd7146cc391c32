"""A compiled graph's fixed parts, worked out once so that a step does little."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ..checkpoint.records import Route, Write
from ..constants import START
from .action import Action, function_of
from .policies import CachePolicy, RetryPolicy, TimeoutPolicy, TracePolicy
from .state import State, View

if TYPE_CHECKING:
    from .graph import Pregel


class Site(NamedTuple):
    """The line of the user's code that made a builder call."""

    file: str
    line: int


@dataclass
class Router:
    source: str
    name: str
    action: Action
    view: View | None
    """None where the router takes the state as its node does."""
    targets: Mapping[Hashable, str] | None
    """The node for each answer, where a path map or a hint lists them."""
    site: Site
    routes: dict[Hashable, Route] = field(default_factory=dict)
    """The route for each answer given so far."""


@dataclass
class Node:
    name: str
    action: Action | None
    """None for START, whose output is the run's input."""
    view: View
    edges: Sequence[Route] = ()
    routers: Sequence[Router] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    triggers: tuple[str, ...] = ()
    subgraph: Pregel | None = None
    """Set where the action is itself a graph, which then runs inside the same procedure."""
    called_graph: Pregel | Literal[False] | None = None
    """The graph that the action calls, once that has been looked for."""
    retry: Sequence[RetryPolicy] = ()
    cache: CachePolicy | None = None
    timeout: TimeoutPolicy | None = None
    trace: TracePolicy | None = None
    handler: Node | None = None
    site: Site | None = None
    writes_of: Callable[[Any], list[Write]] | None = None
    """Set in the functional API, where what is returned is a plain value, and never an update or a command."""

    @property
    def bound(self) -> Any:
        """What the node was given to run."""
        return self.action and self.action.target

    def invoke(self, input: Any, config: Any = None) -> Any:
        """Runs the node alone, as a test does: with no reducers, routers, policies or history."""
        return self.action.call_alone(input, config) if self.action else input

    async def ainvoke(self, input: Any, config: Any = None) -> Any:
        return await self.action.acall_alone(input, config) if self.action else input

    @property
    def cache_namespace(self) -> tuple[str, ...]:
        function = function_of(self.bound) or type(self.bound)
        return "__pregel_ns_writes", f"{function.__module__}.{function.__qualname__}", self.name


@dataclass(frozen=True)
class Program:
    nodes: Mapping[str, Node]
    state: State
    input: View
    output: View
    joins: Mapping[str, frozenset[str]]
    """The sources of each join, by its name."""
    deferred: frozenset[str]
    context_schema: Any = None
    entry: str = START
    """The node that is given the run's input. Any other than START is an entrypoint."""
