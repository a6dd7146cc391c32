"""What can go wrong: the code raises, it makes a silent mistake, or what a person typed does not fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .shape import NodePath, Place

ValuePath: TypeAlias = tuple[str | int, ...]
"""The keys, fields and indexes that lead to a part of a value."""


@dataclass(frozen=True)
class Failure:
    message: str
    place: Place | None = None
    traceback: str = ""
    """The user's frames only."""
    node: NodePath = ()


MistakeKind: TypeAlias = Literal[
    "dropped key", "changed in place", "doubled items", "triggered twice", "wrong type", "ignored default", "live call"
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
