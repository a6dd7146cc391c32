"""What leads to what, in any directed graph.

networkx has all of this, but would cost the window 20 MB, and `stepgraph check` a quarter of its time.
"""

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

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
    return set(_deepest_first(start, arrows, set()))


def components(arrows: Arrows[Vertex]) -> list[set[Vertex]]:
    """The groups whose members all lead to each other, so ordered that no arrow leads to an earlier one (Kosaraju)."""
    seen: set[Vertex] = set()
    finished = [each for start in arrows for each in _deepest_first(start, arrows, seen)]
    seen, backwards = set(), reversed_arrows(arrows)
    return [set(_deepest_first(each, backwards, seen)) for each in reversed(finished) if each not in seen]


def circles(arrows: Arrows[Vertex]) -> list[set[Vertex]]:
    """The components that can be gone round."""
    return [group for group in components(arrows) if any(not group.isdisjoint(arrows.get(each, ())) for each in group)]


def _deepest_first(start: Vertex, arrows: Arrows[Vertex], seen: set[Vertex]) -> Iterator[Vertex]:
    """Gives each vertex not yet `seen` after all that it leads to. A long chain would be too deep for recursion."""
    path = [] if start in seen else [(start, iter(arrows.get(start, ())))]
    seen.add(start)
    while path:
        for target in path[-1][1]:
            if target not in seen:
                seen.add(target)
                path.append((target, iter(arrows.get(target, ()))))
                break
        else:
            yield path.pop()[0]
