"""A pin, and what the runner asks a worker about pins."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from .faults import Fault
from .shape import NodePath

PinKind: TypeAlias = Literal["output", "reply"]
GOTO = "__goto__"
"""Starts the path of a fault in a pin's goto."""
PINNED = "pinned"
"""Among the notes of a task that used a pin: the `label` of each."""


@dataclass(frozen=True)
class Pin:
    node: NodePath
    kind: PinKind
    value: Any
    """Tagged JSON, of which parts may be plain. An output is an update of the state, or a list of updates. A reply has
    `text`, and `tool_calls` that each have a `name` and `args`."""
    goto: tuple[Any, ...] = ()
    """Each is a node's name or, for a `Send`, an object with its `node` and `arg`."""
    call: int = 0
    """Which of a task's model calls a reply answers, from 1. With 0, it answers each."""
    once: bool = False
    """After the node's first visit in a run of its graph, the node is left alone."""
    is_enabled: bool = True
    unchecked: tuple[str, ...] = ()
    """The keys whose declared type the node itself broke, when the pin was taken from it."""
    lost_secret: bool = False
    """It was remembered without a secret that it held."""

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Pin:
        tuples: dict[str, Any] = {name: tuple(fields[name]) for name in ("node", "goto", "unchecked")}
        return cls(**fields | tuples)

    @property
    def label(self) -> str:
        return f"{self.kind} {self.call}" if self.call else self.kind

    @property
    def place(self) -> tuple[NodePath, str]:
        """Identifies the pin: a new one in the same place replaces it."""
        return self.node, self.label

    @property
    def updates(self) -> list[Any]:
        return self.value if isinstance(self.value, list) else [self.value]


@dataclass(frozen=True)
class CheckPins:
    pins: list[dict[str, Any]]


@dataclass(frozen=True)
class TakePin:
    """Asks for what a task gave, as a pin that will serve in another step or thread too."""

    pin: dict[str, Any]
    thread: str
    ns: str
    checkpoint: str
    """The one from which the task started."""


@dataclass(frozen=True)
class DescribeOutput:
    node: list[str]


@dataclass(frozen=True)
class PinTaken:
    pin: Pin


@dataclass(frozen=True)
class OutputDescribed:
    schema: dict[str, Any]
    """Of the state that the node writes to."""


@dataclass(frozen=True)
class PinsChecked:
    faults: tuple[Fault | None, ...]


PinInquiry: TypeAlias = CheckPins | TakePin | DescribeOutput
PinAnswer: TypeAlias = PinsChecked | PinTaken | OutputDescribed
