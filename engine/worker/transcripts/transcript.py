"""A branch of a thread, reduced to what a person did, the calls that were made, and what came of each step."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from ...checkpoint.call_records import Request, Response
from ...checkpoint.records import Tree
from ..protocol.settings import RunSettings
from ..protocol.shape import NodePath

Kind: TypeAlias = Literal["input", "edit", "step", "halt"]
"""A person makes the first two. A halt is a step that was left at a question or an error."""
Span: TypeAlias = tuple[float, float]
"""When something began and ended, in seconds since 1970."""


class Asked(NamedTuple):
    question: Tree
    answer: Sequence[Tree] = ()
    """One, or none while it is open."""
    id: str = ""


class Choice(NamedTuple):
    source: str
    target: str
    sent: Sequence[Tree] = ()
    """What a `Send` carried, unless that is large."""


class Item(NamedTuple):
    """An item of the long-term store. With no value, it is deleted."""

    place: Sequence[str]
    """Its namespace's labels, and then its key."""
    value: Tree
    dims: int = 0
    vectors: str = ""


@dataclass(frozen=True)
class Task:
    node: str
    wrote: Mapping[str, Sequence[Tree]] = field(default_factory=dict)
    """By key. What it wrote is there only where others of its step wrote to the key too, to tell who is to blame."""
    calls: Sequence[tuple[Request, Response]] = ()
    seat: str = ""
    """As a `Call` has it, where that is needed to tell it from others of the same node."""
    asked: Sequence[Asked] = ()
    """A task of the top graph has those of its subgraphs too."""
    stored: Sequence[Item] = ()
    error: str = ""
    subgraphs: Sequence[Sequence[Step]] = ()


@dataclass(frozen=True)
class Step:
    kind: Kind
    values: Mapping[str, Tree]
    """The state that it left."""
    tasks: Sequence[Task] = ()
    choices: Sequence[Choice] = ()
    next: Sequence[str] = ()
    given: Sequence[Tree] = ()
    """One or none: an input, or what an edit gave as the output of `as_node`."""
    as_node: str | None = None
    keys: Sequence[str] = ()
    """Those that an edit set to their `values`. None if it only followed from an edit of the enclosing graph."""
    settings: RunSettings = field(default_factory=RunSettings)
    store: Sequence[Item] = ()
    """What others had put in the store since the step before."""
    start: tuple[str, str] = ("", "")
    end: tuple[str, str] = ("", "")
    """The namespace and the checkpoint on either side of it, where it was read from history."""

    @property
    def is_by_person(self) -> bool:
        return self.kind in ("input", "edit")


@dataclass(frozen=True)
class Transcript:
    graph: str
    thread: str
    steps: Sequence[Step]
    runs: Sequence[Span]
    utc_offset: int
    """In seconds, where the runs were made."""
    variables: Mapping[str, str | None] = field(default_factory=dict)
    """What a test's environment is given. The value of a secret is left out."""

    def calls(self) -> Iterator[tuple[Request, Response]]:
        return (call for _, step in steps_within(self.steps) for task in step.tasks for call in task.calls)


def steps_within(steps: Sequence[Step], within: NodePath = ()) -> Iterator[tuple[NodePath, Step]]:
    """At any depth, each with the subgraph nodes that it lies in."""
    for step in steps:
        yield within, step
        for task in step.tasks:
            for inner in task.subgraphs:
                yield from steps_within(inner, (*within, task.node))
