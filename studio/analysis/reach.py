"""What leads to what, in any directed graph. The searches are rustworkx's: networkx takes 16 MB and 0.1 s to load."""

from collections.abc import Container, Hashable, Iterable, Mapping
from itertools import chain
from typing import TypeVar

import rustworkx as rx

Vertex = TypeVar("Vertex", bound=Hashable)
Arrows = Mapping[Vertex, Iterable[Vertex]]
"""What each vertex leads to. One that leads nowhere may be left out."""


def arrows_of(pairs: Iterable[tuple[Vertex, Vertex]]) -> dict[Vertex, list[Vertex]]:
    arrows: dict[Vertex, list[Vertex]] = {}
    for source, target in pairs:
        arrows.setdefault(source, []).append(target)
    return arrows


def reversed_arrows(arrows: Arrows[Vertex]) -> dict[Vertex, list[Vertex]]:
    return arrows_of((target, source) for source, targets in arrows.items() for target in targets)


def among(arrows: Arrows[Vertex], kept: Container[Vertex]) -> dict[Vertex, list[Vertex]]:
    return {each: [target for target in targets if target in kept] for each, targets in arrows.items() if each in kept}


def reached_from(start: Vertex, arrows: Arrows[Vertex]) -> set[Vertex]:
    """The start is among them."""
    graph = _graph_of({start: (), **arrows})
    return {start, *(graph[index] for index in rx.descendants(graph, 0))}


def components(arrows: Arrows[Vertex]) -> list[set[Vertex]]:
    """The groups whose members all lead to each other, so ordered that no arrow leads to an earlier one."""
    graph = _graph_of(arrows)
    return [{graph[index] for index in group} for group in reversed(rx.strongly_connected_components(graph))]


def circles(arrows: Arrows[Vertex]) -> list[set[Vertex]]:
    """The components that can be gone round."""
    return [group for group in components(arrows) if any(not group.isdisjoint(arrows.get(each, ())) for each in group)]


def _graph_of(arrows: Arrows[Vertex]) -> "rx.PyDiGraph[Vertex, None]":
    """Vertices are numbered from 0, in the order of `arrows`."""
    graph: rx.PyDiGraph[Vertex, None] = rx.PyDiGraph()
    indexes = {each: graph.add_node(each) for each in dict.fromkeys(chain(arrows, *arrows.values()))}
    graph.add_edges_from_no_data([(indexes[each], indexes[target]) for each in arrows for target in arrows[each]])
    return graph
