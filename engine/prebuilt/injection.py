"""Tool arguments that the graph supplies, and that the model neither sees nor may set."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, get_args, get_origin

from langchain_core.tools import BaseTool, InjectedToolArg
from langchain_core.tools.base import _DirectlyInjectedToolArg, get_all_basemodel_annotations
from typing_extensions import TypeVar, get_type_hints

from ..constants import MISSING
from ..schema_classes import declared_fields
from .conditions import value_in

Context = TypeVar("Context", default=Any)
State = TypeVar("State", default=Any)


class InjectedState(InjectedToolArg):
    """In `Annotated[...]`, gives the argument the graph's state, or the one key that is named."""

    def __init__(self, field: str | None = None) -> None:
        self.field = field


class InjectedStore(InjectedToolArg):
    """In `Annotated[...]`, gives the argument the graph's store."""


@dataclass
class ToolRuntime(_DirectlyInjectedToolArg, Generic[Context, State]):
    """What a tool can ask of the run that it is in, through an argument of this type."""

    # Pydantic builds a schema from these hints for each tool that takes one, so they are kept loose.
    state: State
    context: Context
    config: Any
    stream_writer: Callable[[Any], None]
    tool_call_id: str | None
    store: Any
    tools: list[Any] = field(default_factory=list)
    execution_info: Any = None
    server_info: Any = None

    def emit_output_delta(self, delta: Any) -> None:
        """Does nothing: the engine's "tools" stream has each call's start and end, but no partial output."""


class Injection:
    """The arguments of one tool that are not the model's."""

    def __init__(self, tool: BaseTool) -> None:
        self.tool = tool
        schema = tool.get_input_schema()
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
        hints = {**_hints_of(function), **get_all_basemodel_annotations(schema)}
        markers = {name: next(_markers_in(hint), None) for name, hint in hints.items()}
        self.markers: dict[str, Any] = {name: marker for name, marker in markers.items() if marker}
        if "runtime" in hints:
            self.markers.setdefault("runtime", ToolRuntime)
        self._optional = {name for name, each in declared_fields(schema).items() if not each.is_required()}

    def arguments(self, given: dict[str, Any], runtime: ToolRuntime, messages_key: str) -> dict[str, Any]:
        supplied = {name: self._supply(name, runtime, messages_key) for name in self.markers}
        return {
            **{name: value for name, value in given.items() if name not in supplied},
            **{name: value for name, value in supplied.items() if value is not MISSING},
        }

    def _supply(self, name: str, runtime: ToolRuntime, messages_key: str) -> Any:
        marker = self.markers[name]
        kind = marker if isinstance(marker, type) else type(marker)
        if issubclass(kind, ToolRuntime):
            return runtime
        if issubclass(kind, InjectedStore):
            if runtime.store is None:
                raise ValueError(f"The tool {self.tool.name!r} needs a store. Please compile your graph with a store.")
            return runtime.store
        if not issubclass(kind, InjectedState):
            return MISSING
        key, state = getattr(marker, "field", None), runtime.state
        if isinstance(state, list):
            if key not in (None, messages_key):
                raise ValueError(f"The tool {self.tool.name!r} needs the state key {key!r}, but was given a list.")
            state = {messages_key: state}
        if key is None:
            return state
        value = value_in(state, key, MISSING)
        if value is MISSING and name not in self._optional:
            raise KeyError(f"The tool {self.tool.name!r} needs the state key {key!r}, which has no value.")
        return value


def _hints_of(function: Any) -> dict[str, Any]:
    try:
        return get_type_hints(function, include_extras=True)
    except (NameError, TypeError):
        # A tool with a schema of its own may be a partial, or have hints that only a type checker can resolve.
        return {}


def _markers_in(hint: Any) -> Iterator[Any]:
    """Looks through `Annotated` and unions too."""
    origin = get_origin(hint) or hint
    kinds = (InjectedToolArg, _DirectlyInjectedToolArg)
    if isinstance(hint, kinds) or (isinstance(origin, type) and issubclass(origin, kinds)):
        yield origin
    elif origin is Annotated or type(None) in get_args(hint):
        for part in reversed(get_args(hint)):
            yield from _markers_in(part)
