"""What the runner and a worker say to each other: one record to a line, as JSON.

Requests are flat, so the worker can read them with the standard library alone. State never travels in events: the
runner reads it from history.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from .shape import GraphShape, NodePath, Place

Pace: TypeAlias = Literal["continue", "step", "into", "out"]
"""Where the run pauses next, besides breakpoints: nowhere, at this depth, at any depth, or in the enclosing graph."""
Schema: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Load:
    root: str
    import_paths: list[str]
    source: str
    """A file's path, or a module's name."""
    name: str | None
    """The graph's name in it. None leaves the worker to find the graph."""
    history: str


@dataclass(frozen=True)
class StartRun:
    """Runs a thread from its newest checkpoint, or from the one named. Each optional value is a list of one or none."""

    thread: str
    input: list[Any] = field(default_factory=list)
    resume: list[Any] = field(default_factory=list)
    checkpoint: str | None = None
    ns: str = ""
    context: dict[str, Any] | None = None
    pace: Pace = "continue"


@dataclass(frozen=True)
class EditState:
    """Makes a checkpoint in which these keys have these values, given as tagged JSON. No reducer is applied."""

    thread: str
    values: dict[str, Any]
    checkpoint: str | None = None
    ns: str = ""
    context: dict[str, Any] | None = None


@dataclass(frozen=True)
class SetBreakpoints:
    nodes: list[list[str]]


@dataclass(frozen=True)
class Proceed:
    """Ends a pause."""

    pace: Pace


@dataclass(frozen=True)
class Pause:
    pass


@dataclass(frozen=True)
class Stop:
    """Ends the run before its next step. The runner kills a worker that does not get there."""


@dataclass(frozen=True)
class Evaluate:
    """Asks for a Python expression's value at each of these steps."""

    thread: str
    expression: str
    steps: list[list[str]]
    """Each is a namespace and a checkpoint."""


@dataclass(frozen=True)
class Failure:
    message: str
    place: Place | None = None
    traceback: str = ""
    """The user's frames only."""
    node: NodePath = ()


@dataclass(frozen=True)
class Loaded:
    name: str
    siblings: tuple[str, ...]
    """The graphs that were found, where the worker had to look."""
    shape: GraphShape
    input_schema: Schema | None
    state_schema: Schema | None
    context_schema: Schema | None
    files: tuple[str, ...]
    """The project's own files that were imported."""
    code_version: str
    python: str


@dataclass(frozen=True)
class LoadFailed:
    failure: Failure
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Progressed:
    """History may have grown, and these nodes are running. Sent at most once a frame, however fast the run is."""

    running: tuple[NodePath, ...]


@dataclass(frozen=True)
class Printed:
    text: str
    task: str | None = None
    node: NodePath = ()


@dataclass(frozen=True)
class RunPaused:
    ns: str
    checkpoint: str
    at_breakpoint: bool


@dataclass(frozen=True)
class RunEnded:
    """Ends a `StartRun` or an `EditState`."""

    status: Literal["done", "waiting", "stopped", "failed", "edited"]
    failure: Failure | None = None


@dataclass(frozen=True)
class Outcome:
    """What an expression came to at one step."""

    checkpoint: str
    value: Any = None
    """As tagged JSON."""
    is_true: bool = False
    error: str | None = None
    is_unset: bool = False
    """The error is only that a key has no value yet."""


@dataclass(frozen=True)
class Evaluated:
    outcomes: tuple[Outcome, ...]


@dataclass(frozen=True)
class Unanswered:
    reason: str


Inquiry: TypeAlias = Evaluate
"""A request that is answered beside any run. Each gets one `Answer`, in the order of asking."""
Answer: TypeAlias = Evaluated | Unanswered
Request: TypeAlias = Inquiry | Load | StartRun | EditState | SetBreakpoints | Proceed | Pause | Stop
Event: TypeAlias = Answer | Loaded | LoadFailed | Progressed | Printed | RunPaused | RunEnded

_RECORDS = {record.__name__: record for record in (*get_args(Request), *get_args(Event))}


def to_line(record: Request | Event) -> bytes:
    return json.dumps([type(record).__name__, asdict(record)]).encode() + b"\n"


def from_line(line: bytes) -> tuple[Any, dict[str, Any]]:
    """The record's class and its fields."""
    name, fields = json.loads(line)
    return _RECORDS[name], fields
