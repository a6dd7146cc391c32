"""The requests that start, pause and stop a run or an edit, and the events that report on it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .faults import Failure, Fault
from .settings import RunSettings
from .shape import NodePath

Pace: TypeAlias = Literal["continue", "step", "into", "out"]
"""Where the run pauses next, besides breakpoints: nowhere, at this depth, at any depth, or in the enclosing graph."""
BreakpointKind: TypeAlias = Literal["before", "after", "when", "change", "error"]
CallMode: TypeAlias = Literal["live", "ask", "recorded"]
"""With "live", models and tools are called. Otherwise they get recorded replies, and a call that has none waits for
a `MakeCall` ("ask") or fails the run ("recorded")."""
CALL_MODE = "stepgraph_calls"
"""The key under which a checkpoint's metadata has its run's `CallMode`, unless that was live."""


@dataclass(frozen=True)
class StartRun:
    """Runs a thread from its newest checkpoint, or from the one named. Each optional value is a list of one or none."""

    thread: str
    input: list[Any] = field(default_factory=list)
    resume: list[Any] = field(default_factory=list)
    checkpoint: str | None = None
    ns: str = ""
    settings: RunSettings = field(default_factory=RunSettings)
    pace: Pace = "continue"
    task: str | None = None
    until: list[str] = field(default_factory=list)
    """These three are as for `Proceed`."""
    calls: CallMode = "live"
    records_of: str | None = None
    """Another thread, whose calls from its start are the records to draw on."""
    streams: bool = False
    """Whether to send models' tokens as they come."""
    pins: list[dict[str, Any]] = field(default_factory=list)
    """The fields of each `Pin` that applies. Only a person's own runs in the window have any."""
    claim: str | None = None
    """The token of the thread's claim, which each write checks."""


@dataclass(frozen=True)
class EditState:
    """Makes a checkpoint in which these keys have these values, given as tagged JSON, of which parts may be plain."""

    thread: str
    values: dict[str, Any]
    checkpoint: str | None = None
    ns: str = ""
    settings: RunSettings = field(default_factory=RunSettings)
    as_node: str | None = None
    """With a node, the values are its output and go through the reducers. Otherwise they are stored as they are."""
    claim: str | None = None


@dataclass(frozen=True)
class Breakpoint:
    kind: BreakpointKind
    node: NodePath = ()
    """For "error" it may be left out, and a subgraph stands for all the nodes in it."""
    key: str = ""
    """For "change"."""
    condition: str = ""
    """A Python expression. With "when", the breakpoint is hit where this becomes true."""
    from_hit: int = 1
    """It is passed over until it has been met this many times since the run's input."""
    is_enabled: bool = True


@dataclass(frozen=True)
class SetBreakpoints:
    breakpoints: list[dict[str, Any]]
    """The fields of each that is enabled."""


@dataclass(frozen=True)
class Proceed:
    """Ends a pause."""

    pace: Pace
    task: str | None = None
    """A task to run alone, while the others of its step stay pending."""
    until: list[str] = field(default_factory=list)
    """A node before which to pause."""


@dataclass(frozen=True)
class MakeCall:
    """Lets a call that has no record be made. With no number, all such calls are, to the end of the run."""

    number: int | None = None


@dataclass(frozen=True)
class Pause:
    pass


@dataclass(frozen=True)
class Stop:
    """Ends the run before its next step. The runner kills a worker that does not get there."""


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
class ReplyBegun:
    reply: str
    node: NodePath
    checkpoint: str
    """The one from which its task started."""


@dataclass(frozen=True)
class ReplyPiece:
    reply: str
    kind: Literal["text", "reasoning", "tool", "arguments"]
    text: str
    call: str = ""
    """Which tool call's name or arguments it continues."""


@dataclass(frozen=True)
class Streamed:
    """What models have said in the last frame."""

    begun: tuple[ReplyBegun, ...]
    pieces: tuple[ReplyPiece, ...]
    dropped: tuple[str, ...]
    """The replies whose call or task has failed."""


@dataclass(frozen=True)
class Hit:
    breakpoint: Breakpoint
    fault: str = ""
    """Why its condition could not be evaluated, which counts as a hit."""
    failure: Failure | None = None
    """The error at which a run has paused."""


@dataclass(frozen=True)
class RunPaused:
    ns: str
    checkpoint: str
    hit: Hit | None = None


@dataclass(frozen=True)
class UnrecordedCall:
    number: int
    node: NodePath
    title: str
    reason: str
    differences: tuple[tuple[str, str, str], ...]
    """From the nearest record: each is a place, what it held and what it holds."""


@dataclass(frozen=True)
class CallsHeld:
    """Sent whenever the calls that wait for a `MakeCall` have changed."""

    first: UnrecordedCall | None
    count: int


@dataclass(frozen=True)
class RunEnded:
    """Ends a `StartRun` or an `EditState`."""

    status: Literal["done", "waiting", "stopped", "failed", "edited"]
    failure: Failure | None = None
    misanswered: tuple[str, Fault] | None = None
    """A question that stays open because its answer failed its schema, and how."""


RunRequest: TypeAlias = StartRun | EditState | SetBreakpoints | Proceed | MakeCall | Pause | Stop
RunEvent: TypeAlias = Progressed | Printed | Streamed | RunPaused | CallsHeld | RunEnded
