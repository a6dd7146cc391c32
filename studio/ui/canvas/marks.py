"""What the canvas shows on top of the graph for one moment of a thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from engine.worker.protocol.shape import NodePath

Status = Literal["idle", "ran", "next", "running", "waiting", "failed", "untested"]

_URGENCY: dict[Status, int] = {"next": 0, "running": 1, "waiting": 2, "failed": 3}


@dataclass(frozen=True)
class NodeMark:
    status: Status = "idle"
    visits: int = 0
    note: str = ""
    """Follows the node's summary: a duration, say, or the first line of an error."""
    heat: float = 0
    """Its share of the most that any node has of time or visits, where the graph is shaded by one."""

    @property
    def words(self) -> str:
        """The note, along with any status that only colour would otherwise tell."""
        if self.status in ("idle", "ran") or self.status in self.note or (self.status == "failed" and self.note):
            return self.note
        return f"{self.status} · {self.note}" if self.note else self.status


UNMARKED = NodeMark()


@dataclass(frozen=True)
class Dot:
    """A breakpoint on a node."""

    is_after: bool = False
    is_enabled: bool = True
    is_conditional: bool = False


@dataclass(frozen=True)
class Tag:
    """A pin on a node."""

    words: str
    tone: Literal["violet", "red", "quiet"]
    is_of_inner_node: bool = False
    """It is shown only while its subgraph is closed."""


@dataclass(frozen=True)
class Marks:
    nodes: Mapping[NodePath, NodeMark] = field(default_factory=dict)
    taken: frozenset[tuple[NodePath, NodePath]] = frozenset()
    breakpoints: Mapping[NodePath, Sequence[Dot]] = field(default_factory=dict)
    findings: Mapping[NodePath, str] = field(default_factory=dict)
    """What the checks say about a node, one finding to a line."""
    pins: Mapping[NodePath, Tag] = field(default_factory=dict)
    untested: frozenset[tuple[NodePath, NodePath]] = frozenset()
    """The edges that no test takes."""

    @property
    def place_of_run(self) -> NodePath | None:
        """The node that most needs a look, and of a subgraph and a node in it, the inner one."""
        urgent = (
            (_URGENCY[mark.status], len(path), path) for path, mark in self.nodes.items() if mark.status in _URGENCY
        )
        return max(urgent, default=(0, 0, None))[2]

    def of(self, path: NodePath) -> NodeMark:
        return self.nodes.get(path, UNMARKED)
