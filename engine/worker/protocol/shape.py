"""The graph that was really built, as plain records that need none of the user's code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ...constants import END, START

_LONGEST_SUMMARY = 60

NodePath = tuple[str, ...]
"""A node's name, after the names of the subgraph nodes that hold it."""


def title_of(name: str) -> str:
    """A node's name as people read it."""
    return {START: "START", END: "END"}.get(name, name)


@dataclass(frozen=True)
class Place:
    """A line of a source file, by absolute path."""

    file: str
    line: int


@dataclass(frozen=True)
class RouterShape:
    """The function behind one `add_conditional_edges` call."""

    source: str
    name: str
    targets_known: bool
    """Whether a path map or a `Literal` hint lists where it can go."""
    declared_at: Place | None = None
    defined_at: Place | None = None


@dataclass(frozen=True)
class NodeShape:
    id: str
    kind: Literal["function", "tools", "runnable", "subgraph"] = "function"
    summary: str = ""
    """One short line for people, such as the start of the docstring."""
    declared_at: Place | None = None
    """The builder call that added the node."""
    defined_at: Place | None = None
    """The first line of the node's function, decorators included."""
    subgraph: GraphShape | None = None
    deferred: bool = False
    targets_known: bool = True
    """False where the node has a `goto` that is computed, and nothing lists where it can go."""


@dataclass(frozen=True)
class EdgeShape:
    source: str
    target: str
    kind: Literal["fixed", "join", "router", "goto"] = "fixed"
    label: str | None = None
    """The router's answer that leads here, where it is not the target's own name."""
    declared_at: Place | None = None
    inferred: bool = False
    """Found in a function's body or seen in a run, not declared."""

    @property
    def conditional(self) -> bool:
        return self.kind in ("router", "goto")


@dataclass(frozen=True)
class Gap:
    """A part of a graph that only running its code would reveal."""

    place: Place
    reason: str


@dataclass(frozen=True)
class GraphShape:
    """`nodes` leaves out START and END, which every graph has. A join is one edge from each of its sources."""

    nodes: tuple[NodeShape, ...] = ()
    edges: tuple[EdgeShape, ...] = ()
    routers: tuple[RouterShape, ...] = ()
    declared_at: Place | None = None
    """The `StateGraph(...)` call."""
    compiled_at: Place | None = None
    gaps: tuple[Gap, ...] = ()
    """What is missing from a graph that was read from its source. One that was really built has none."""

    def node_at(self, path: NodePath) -> NodeShape | None:
        node = next((node for node in self.nodes if node.id == path[0]), None)
        if node is None or len(path) == 1:
            return node
        return node.subgraph.node_at(path[1:]) if node.subgraph else None


def caption_of(docstring: str) -> str:
    line = docstring.strip().partition("\n")[0].strip().rstrip(".")
    # It follows the name like a caption, so it starts in lower case unless it starts with an acronym or a name.
    line = line[:1].lower() + line[1:] if line.partition(" ")[0][1:].islower() else line
    return line if len(line) <= _LONGEST_SUMMARY else f"{line[:_LONGEST_SUMMARY].rstrip()}…"


def tools_caption(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} tools"
