"""The protocol of a worker that replays. It gets one `LoadForReplay`, and then answers each `Play` with `Played`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from .shape import NodePath, Place

DifferenceKind: TypeAlias = Literal["value", "route", "question", "error", "store", "call", "network"]


@dataclass(frozen=True)
class LoadForReplay:
    load: dict[str, Any]
    """The fields of a `Load`."""
    under_langgraph: bool = False
    is_live: bool = False
    """Calls that have no record are made, and the network may be used."""
    hidden: list[str] = field(default_factory=list)
    """The variables whose values the transcripts give by name."""


@dataclass(frozen=True)
class Play:
    transcript: str
    history: str
    """A SQLite file that does not exist yet, for the steps that are taken."""
    to_end: bool = False
    """Go on past a difference, and answer with a transcript of the new result."""


@dataclass(frozen=True)
class Difference:
    kind: DifferenceKind
    node: NodePath
    title: str
    """It follows the node's name."""
    key: str = ""
    changes: tuple[tuple[str, str, str], ...] = ()
    """Each is a place, what it held and what it holds. An empty text is for nothing."""
    place: Place | None = None
    index: int = 0
    """Which of the transcript's steps it is in."""
    number: int = 0
    """That step's number, as the timeline has it."""

    @property
    def needs_live_calls(self) -> bool:
        return self.kind in ("call", "network")


@dataclass(frozen=True)
class Played:
    difference: Difference | None = None
    steps: int = 0
    calls: int = 0
    live_calls: int = 0
    transcript: str | None = None
    refusal: str = ""
    """Why it could not be played."""
    unread: tuple[tuple[str, ...], ...] = ()
    """The places of the transcript's items of the store that no step depended on."""
