"""What a person can ask of a graph. `__start__` and `__end__` are legal ends of an edge."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AddNode:
    name: str
    template: str = "function"


@dataclass(frozen=True)
class RemoveNode:
    name: str


@dataclass(frozen=True)
class AddEdge:
    source: str
    target: str


@dataclass(frozen=True)
class RemoveEdge:
    source: str
    target: str


Edit = AddNode | RemoveNode | AddEdge | RemoveEdge
