"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

from engine.worker.protocol.shape import NodePath, Place
from studio.source.edits import Edit

Kind = Literal[
    "no entry",
    "unknown target",
    "unreachable",
    "endless loop",
    "goto beside edge",
    "runs twice",
    "parallel writers",
]


@dataclass(frozen=True)
class Fix:
    title: str
    edits: tuple[Edit, ...]
    """For the graph that holds the finding's node, which may be a subgraph."""


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    node: NodePath
    """The node to mark. It is START where no node of the graph is at fault."""
    place: Place | None
    fix: Fix | None = None
