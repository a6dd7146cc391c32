"""What history is made of.

The run loop holds these records with live values in them. In storage, and in the window, each value is a tree of
tagged JSON instead, so they can be read without the user's code.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any, Literal, NamedTuple, TypeAlias

from ..clock import time_ns
from ..constants import END

Tree: TypeAlias = Any
"""A value as tagged JSON. Trees share their unchanged parts, so one is never changed in place."""
Write: TypeAlias = tuple[str, Any]
Source: TypeAlias = Literal["input", "loop", "update", "fork"]

ASKED = "__asked__"
"""Among a task's calls, where LangGraph names its questions: their ids in order, each with ours once it is known."""
ORIGIN = "__origin__"
"""Among a task's calls, where LangGraph names its subtasks: the checkpoint and the step from which their ids follow."""
STANDS_FOR = "stands_for"
"""Among the notes of an update made as a node: the id of the task whose place it took."""


class Route(NamedTuple):
    """One way in which a step led to a node."""

    source: str
    target: str
    kind: str = "edge"
    """One of "input", "edge", "join", "router" and "goto"."""
    label: str | None = None
    """The router's answer, or the join's name."""
    payload: Sequence[Any] = ()
    """Holds the task's own input, for a `Send` or for a run's input. A `Send`'s timeout may follow."""


class Result(NamedTuple):
    """What one task of a finished step did."""

    node: str
    writes: Sequence[Write]
    """In storage each value is a patch against the key's new value, which it mostly repeats."""
    microseconds: int = 0
    notes: Mapping[str, Any] | None = None
    """What an observer attached, such as printed text."""


class Question(NamedTuple):
    id: str
    value: Any
    schema: Any = None


@dataclass
class Progress:
    """How far a task has come, in a step that has not been committed."""

    writes: Sequence[Write] | None = None
    """Set once the node has returned."""
    routes: Sequence[Route] = ()
    finished: bool = False
    """The routers have run too."""
    error: str | None = None
    questions: Sequence[Question] = ()
    answers: dict[str, Any] = field(default_factory=dict)
    calls: dict[str, Any] = field(default_factory=dict)
    """Results of the finished parts of the task, such as tool calls, which are not run again."""
    subgraphs: dict[str, str] = field(default_factory=dict)
    """The checkpoint that each subgraph called by this task has reached, by namespace."""
    memory: dict[str, str] = field(default_factory=dict)
    microseconds: int = 0
    notes: dict[str, Any] | None = None

    @property
    def waiting(self) -> bool:
        return any(question.id not in self.answers for question in self.questions)


class Checkpoint(NamedTuple):
    """The moment between two steps, less the values."""

    id: str
    parent: str | None
    step: int
    source: Source
    routes: Sequence[Route]
    """What leads on from here. The next step's tasks follow from these."""
    held: Sequence[Route] = ()
    """Arrivals at joins that are not complete, and at deferred nodes."""
    results: Sequence[Result] = ()
    """The tasks of the step that led here."""
    run: str = ""
    metadata: Mapping[str, Any] = {}
    parents: Mapping[str, str] = {}
    """For a subgraph: the checkpoint of each enclosing graph, by namespace."""
    memory: Mapping[str, str] = {}
    """The last checkpoint on this branch of each subgraph that has its own memory, by namespace."""
    task_ids: Sequence[str] = ()
    """Set where tasks are carried over from another checkpoint, and keep their ids."""
    caller: str = ""
    """Which call ran this subgraph, where its namespace is shared by all calls and so does not say."""

    def task_id(self, index: int) -> str:
        return self.task_ids[index] if self.task_ids else f"{self.id[:-6]}{index + 1:06x}"


def due(routes: Sequence[Route]) -> Sequence[Route]:
    """One route for each task of the next step, in the order in which their writes are applied."""
    if len(routes) == 1:
        return () if routes[0].target == END else routes
    by_node = {route.target: route for route in reversed(routes) if not route.payload and route.target != END}
    # Sorted by name, then as sent, so the result does not depend on which task finished first.
    return [*(by_node[node] for node in sorted(by_node)), *(route for route in routes if route.payload)]


_UUID_EPOCH = 0x01B21DD213814000
_clock = Lock()
_last_tick = 0


def new_checkpoint_id(after: str | None = None) -> str:
    """A version 6 UUID, which sorts by time. Its last six digits are zeros, left for numbering its tasks."""
    global _last_tick
    with _clock:
        tick = _last_tick = max(time_ns() // 100 + _UUID_EPOCH, _last_tick + 1)
    digits = f"{tick:015x}"
    made = f"{digits[:8]}-{digits[8:12]}-6{digits[12:]}{_suffix_of(os.getpid())}"
    if after is None or made > after:
        return made
    # The clock has been set back since `after` was made, or another machine's runs ahead of it.
    with _clock:
        _last_tick = max(_last_tick, _tick_of(after))
    return new_checkpoint_id()


def advance_clock_past(id: str | None) -> None:
    """Every id that this process makes from now on sorts after that one."""
    new_checkpoint_id(after=id)


@cache
def _suffix_of(process: int) -> str:
    """Random, so that processes which share a history cannot make the same id."""
    noise = os.urandom(5).hex()
    return f"-8{noise[:3]}-{noise[3:9]}000000"


def created_at(checkpoint_id: str) -> float:
    """When a checkpoint was made, in seconds since 1970."""
    return (_tick_of(checkpoint_id) - _UUID_EPOCH) / 1e7


def _tick_of(checkpoint_id: str) -> int:
    return int(checkpoint_id[:8] + checkpoint_id[9:13] + checkpoint_id[15:18], 16)


def tag_of(tree: Tree) -> str | None:
    return tree.get("$") if type(tree) is dict else None
