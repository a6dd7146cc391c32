"""The part of the protocol for a worker that serves: it executes many runs of all a project's graphs at once.

Here values do travel in events, as JSON text in the form that LangGraph's API gives, which the server passes on unread.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .running import RunEnded
from .settings import RunSettings
from .shape import GraphShape

Topic: TypeAlias = Literal["drawing", "schemas", "subgraphs", "state", "history", "summary", "output", "edit", "store"]


@dataclass(frozen=True)
class Serve:
    """Comes first, in place of `Load`."""

    root: str
    import_paths: list[str]
    graphs: dict[str, list[str]]
    """The source and the name of each. With no name, all of the source's graphs are served under their own."""
    history: str
    store: dict[str, Any]
    """The manifest's section of that name."""
    batch: str | None = None
    """With a batch's id, the runs are its rows, and each has a store of its own."""


@dataclass(frozen=True)
class ExecuteRun:
    id: str
    thread: str
    graph: str
    claim: str
    call: dict[str, Any]
    """The input or command, and the options, by their names in the API."""
    settings: RunSettings
    continues: bool = False
    """An earlier attempt has taken the input, so this one goes on from the thread's last step."""


@dataclass(frozen=True)
class CancelRun:
    id: str


@dataclass(frozen=True)
class Query:
    number: int
    topic: Topic
    arguments: dict[str, Any]
    settings: RunSettings = field(default_factory=RunSettings)


@dataclass(frozen=True)
class ServedGraph:
    shape: GraphShape
    code_version: str
    context_schema: dict[str, Any] | None
    input_schema: dict[str, Any] | None
    output_keys: tuple[str, ...]


@dataclass(frozen=True)
class Serving:
    graphs: dict[str, ServedGraph]


@dataclass(frozen=True)
class Chunk:
    run: str
    event: str
    data: str


@dataclass(frozen=True)
class QueryAnswered:
    number: int
    text: str
    """JSON, or else the fault's message."""
    fault: Literal["missing", "refused", "failed"] | None = None


@dataclass(frozen=True)
class RunExecuted:
    """Ends a `ExecuteRun`. The output and the error are JSON."""

    run: str
    ended: RunEnded
    output: str | None = None
    error: str | None = None
    seconds: float = 0
    made_ids: tuple[str, ...] = ()
    """In a batch: the ids in those that were seen to be generated."""
    is_cut_off: bool = False
    """It failed only for losing its database, so another attempt may go on with it."""


ServingRequest: TypeAlias = Serve | ExecuteRun | CancelRun | Query
ServingEvent: TypeAlias = Serving | Chunk | RunExecuted | QueryAnswered
