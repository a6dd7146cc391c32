"""What the runner and a worker say to each other: one record to a line, as JSON.

Requests are flat but for their settings, so the worker can read them with the standard library alone. State never
travels in events: the runner reads it from history.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from .pin import OutputDescribed, PinInquiry, PinTaken
from .retracing.wire import Play, Played, Retrace
from .run_settings import RunSettings
from .served import Chunk, Consulted, Serving, ServingRequest
from .shape import GraphShape, NodePath, Place

Pace: TypeAlias = Literal["continue", "step", "into", "out"]
"""Where the run pauses next, besides breakpoints: nowhere, at this depth, at any depth, or in the enclosing graph."""
BreakpointKind: TypeAlias = Literal["before", "after", "when", "change", "error"]
CallMode: TypeAlias = Literal["live", "ask", "recorded"]
"""Calls to models and tools are made, or are given recorded replies. Then one with none is held, or fails the run."""
CALL_MODE = "stepgraph_calls"
"""Where a checkpoint's metadata has the mode of the run that made it, unless that was live."""
Schema: TypeAlias = dict[str, Any]
ValuePath: TypeAlias = tuple[str | int, ...]
"""The keys, fields and indexes that lead to a part of a value."""
LentItem: TypeAlias = tuple[str, str, float]
"""An item of a store: its `item_name`, its value as the text of tagged JSON, and when it was last put."""


@dataclass(frozen=True)
class Load:
    root: str
    import_paths: list[str]
    source: str
    """A file's path, or a module's name."""
    name: str | None
    """The graph's name in it. None leaves the worker to find the graph."""
    history: str = field(repr=False)
    """A SQLite file or a Postgres URL."""
    store: dict[str, Any] = field(default_factory=dict)
    """The manifest's `store`: an `index` and a `ttl`."""


@dataclass(frozen=True)
class LibraryImport:
    """An installed module that a load imported, and the surroundings in which it did."""

    module: str
    names: list[str]
    variables: dict[str, str | None]
    """Those that had been set or removed since the worker started."""
    path: list[str]
    is_own: bool
    """It is a statement in the project's code, and not in a library's function."""


@dataclass(frozen=True)
class Preload:
    """Comes before `Load`, to a spare worker. See `preloading`."""

    root: str
    imports: list[dict[str, Any]]
    """The fields of each `LibraryImport`."""


@dataclass(frozen=True)
class Rebuild:
    """Has the factory make the graph for a run that is about to start. The answer is `Loaded`."""

    thread: str
    settings: RunSettings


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
class TryEdit:
    """Asks what an edit would lead to. Nothing is saved."""

    edit: dict[str, Any]
    """The fields of an `EditState`."""
    asks_routers: bool = False
    """A router may call a model, so it is asked only at the person's wish."""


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
class FindHit:
    """Asks where a breakpoint is last hit on the way to this step."""

    thread: str
    ns: str
    checkpoint: str
    breakpoints: list[dict[str, Any]]


@dataclass(frozen=True)
class Listen:
    """Asks the worker to let a debugpy client attach."""


@dataclass(frozen=True)
class TryNode:
    """Runs one node, and saves nothing. It takes the main thread, so it is for a worker that does nothing else."""

    thread: str
    node: list[str]
    input: Any
    """As tagged JSON: the state, or what a `Send` gives the node in its place."""
    is_sent: bool = False
    settings: RunSettings = field(default_factory=RunSettings)


@dataclass(frozen=True)
class Evaluate:
    """Asks for a Python expression's value at each of these steps."""

    thread: str
    expression: str
    steps: list[list[str]]
    """Each is a namespace and a checkpoint."""


@dataclass(frozen=True)
class DescribeStore:
    """Asks for what history cannot tell about the long-term store."""


@dataclass(frozen=True)
class SearchStore:
    """Asks which items are nearest in meaning to a text, in the store as a run from this step would find it."""

    query: str
    prefix: list[str]
    limit: int
    thread: str = ""
    ns: str = ""
    checkpoint: str | None = None


@dataclass(frozen=True)
class Failure:
    message: str
    place: Place | None = None
    traceback: str = ""
    """The user's frames only."""
    node: NodePath = ()


MistakeKind: TypeAlias = Literal[
    "dropped key", "changed in place", "doubled items", "triggered twice", "wrong type", "ignored default"
]


@dataclass(frozen=True)
class Mistake:
    """Something that raised no error, but is unlikely to be meant. It is stored in the notes of its task."""

    kind: MistakeKind
    node: NodePath
    key: str
    title: str
    detail: str
    place: Place | None


@dataclass(frozen=True)
class Fault:
    """A part of what a person typed that does not fit its schema."""

    path: ValuePath
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.message}" if self.path else self.message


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
    keys: tuple[str, ...] = ()
    """Those of the state and of its subgraphs' states. Empty if one of them may have any key."""
    reduced_keys: tuple[str, ...] = ()
    """Those of the state's keys to which an input adds. It replaces the others."""
    config_keys: tuple[str, ...] = ()
    """Those that the project's code is seen to read from `configurable`."""
    reads_settings: bool = False
    """It comes from a factory that takes a config or a runtime."""


@dataclass(frozen=True)
class Imported:
    """Comes just before a load ends."""

    imports: tuple[LibraryImport, ...]


@dataclass(frozen=True)
class Spoiled:
    """What the worker imported ahead does not fit the code as it is now, and it has left the load to a fresh one."""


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


@dataclass(frozen=True)
class RunCarried:
    """Ends a `CarryRun`. The output and the error are JSON, as in `served`."""

    run: str
    ended: RunEnded
    output: str | None = None
    error: str | None = None
    seconds: float = 0
    made_ids: tuple[str, ...] = ()
    """In a batch: the ids in those that were seen to be generated."""
    is_cut_off: bool = False
    """It failed only for losing its database, so another attempt may go on with it."""


@dataclass(frozen=True)
class EditTried:
    change: Any
    """A patch, from the stored state to the one that the edit would leave."""
    next: tuple[str, ...]
    open_questions: tuple[str, ...]
    unasked: tuple[str, ...] = ()
    """The routers that would choose more of what runs next, had they been asked."""


@dataclass(frozen=True)
class EditRefused:
    fault: Fault
    may_be_forced: bool = False
    """The user's code raised, which it may not do on the run's own thread."""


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
class HitFound:
    checkpoint: str | None = None
    hit: Hit | None = None


@dataclass(frozen=True)
class Listening:
    host: str
    port: int


@dataclass(frozen=True)
class NodeTried:
    writes: tuple[tuple[str, Any], ...] = ()
    next: tuple[str, ...] = ()
    questions: tuple[Any, ...] = ()
    output: str = ""
    failure: Failure | None = None
    seconds: float = 0


@dataclass(frozen=True)
class StoreDescribed:
    lent: tuple[LentItem, ...] = ()
    """What the project's own store holds."""
    has_index: bool = False
    default_ttl: float | None = None


@dataclass(frozen=True)
class StoreRanked:
    scores: tuple[tuple[str, float | None], ...]
    """By `item_name`, best first. An item that was never embedded has none."""


@dataclass(frozen=True)
class PinsChecked:
    faults: tuple[Fault | None, ...]


@dataclass(frozen=True)
class Unanswered:
    reason: str


ServingEvent: TypeAlias = Serving | Chunk | RunCarried | Consulted
PinAnswer: TypeAlias = PinsChecked | PinTaken | OutputDescribed
Inquiry: TypeAlias = PinInquiry | DescribeStore | SearchStore | FindHit | Listen | TryEdit | Evaluate
"""A request that is answered beside any run. Each gets one `Answer`, in the order of asking."""
Answer: TypeAlias = (
    PinAnswer
    | StoreDescribed
    | StoreRanked
    | HitFound
    | Listening
    | NodeTried
    | EditTried
    | EditRefused
    | Evaluated
    | Unanswered
)
Request: TypeAlias = (
    Inquiry
    | ServingRequest
    | TryNode
    | Retrace
    | Play
    | Preload
    | Load
    | Rebuild
    | StartRun
    | EditState
    | SetBreakpoints
    | Proceed
    | MakeCall
    | Pause
    | Stop
)
Event: TypeAlias = (
    Answer
    | ServingEvent
    | Played
    | Imported
    | Spoiled
    | Loaded
    | LoadFailed
    | Progressed
    | Printed
    | Streamed
    | RunPaused
    | CallsHeld
    | RunEnded
)

GREETING = b"The Stepgraph worker speaks.\n"
"""Comes before the first event. An interpreter's start-up files may have printed anything until then."""
LONGEST_LINE = 256_000_000

_RECORDS = {record.__name__: record for record in (*get_args(Request), *get_args(Event))}


def to_line(record: Request | Event) -> bytes:
    return json.dumps([type(record).__name__, asdict(record)]).encode() + b"\n"


def request_from(record: Any, fields: dict[str, Any]) -> Any:
    nested = {"settings": RunSettings.from_fields(fields["settings"])} if "settings" in fields else {}
    return record(**fields | nested)


def from_line(line: bytes) -> tuple[Any, dict[str, Any]]:
    """The record's class and its fields."""
    name, fields = json.loads(line)
    return _RECORDS[name], fields
