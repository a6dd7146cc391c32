"""What a node can ask of the run that it is in, through a `runtime` parameter or `get_runtime()`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from .pregel.frame import current_frame

Context = TypeVar("Context")


def _ignore(*arguments: Any) -> None:
    """Stands in for the stream writer and the heartbeat outside a run."""


@dataclass(frozen=True)
class ExecutionInfo:
    checkpoint_id: str
    checkpoint_ns: str
    task_id: str
    thread_id: str | None = None
    run_id: str | None = None
    node_attempt: int = 1
    node_first_attempt_time: float | None = None

    def patch(self, **changes: Any) -> ExecutionInfo:
        return replace(self, **changes)


class BaseUser(Protocol):
    """The user that a server has authenticated."""

    @property
    def identity(self) -> str: ...


@dataclass(frozen=True)
class ServerInfo:
    assistant_id: str
    graph_id: str
    user: BaseUser | None = None


class RunControl:
    """Asks a run, from any thread, to stop at the end of its step. The run then raises `GraphDrained`."""

    drain_reason: str | None = None

    def request_drain(self, reason: str = "shutdown") -> None:
        self.drain_reason = reason

    @property
    def drain_requested(self) -> bool:
        return self.drain_reason is not None


@dataclass(frozen=True, kw_only=True)
class Runtime(Generic[Context]):
    context: Context = None  # type: ignore[assignment]
    store: Any = None
    stream_writer: Callable[[Any], None] = _ignore
    heartbeat: Callable[[], None] = _ignore
    previous: Any = None
    execution_info: ExecutionInfo | None = None
    server_info: ServerInfo | None = None
    control: RunControl | None = None

    def override(self, **overrides: Any) -> Runtime[Context]:
        return replace(self, **overrides)

    def merge(self, other: Runtime[Context]) -> Runtime[Context]:
        """This runtime, with whatever the other has set."""
        given = {name: value for name, value in vars(other).items() if value is not None and value is not _ignore}
        return self.override(**given)

    def patch_execution_info(self, **changes: Any) -> Runtime[Context]:
        if self.execution_info is None:
            raise RuntimeError("This runtime belongs to no task, so it has no execution_info to patch.")
        return self.override(execution_info=self.execution_info.patch(**changes))

    @property
    def drain_requested(self) -> bool:
        return self.drain_reason is not None

    @property
    def drain_reason(self) -> str | None:
        return self.control.drain_reason if self.control else None


def get_runtime(context_schema: type[Context] | None = None) -> Runtime[Context]:
    return current_frame("get_runtime()").runtime
