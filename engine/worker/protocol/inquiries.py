"""What the runner asks a worker without changing a thread, and the answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .faults import Failure, Fault
from .pins import PinAnswer, PinInquiry
from .running import Hit
from .settings import RunSettings

BaseItem: TypeAlias = tuple[str, str, float]
"""An item of the project's own store: its `item_name`, its value as tagged JSON text, and when it was last put."""


@dataclass(frozen=True)
class TryEdit:
    """Asks what an edit would lead to. Nothing is saved."""

    edit: dict[str, Any]
    """The fields of an `EditState`."""
    asks_routers: bool = False
    """A router may call a model, so it is asked only at the person's wish."""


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
    base_items: tuple[BaseItem, ...] = ()
    """What the project's own store holds."""
    has_index: bool = False
    default_ttl: float | None = None


@dataclass(frozen=True)
class StoreRanked:
    scores: tuple[tuple[str, float | None], ...]
    """By `item_name`, best first. An item that was never embedded has none."""


@dataclass(frozen=True)
class Unanswered:
    reason: str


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
