"""Notices a node that runs once for each of two parallel branches, where a join would have run it once.

A loop also runs a node twice, but there the second task descends from the first. So when a node runs beside others,
their descendants are followed from step to step, until one of them reaches that node by a plain edge.
"""

from __future__ import annotations

from typing import NamedTuple

from ...pregel.loop import Run


class Rejoining(NamedTuple):
    node: str
    first_source: str
    second_source: str


class _Race(NamedTuple):
    first_source: str
    runners: frozenset[str]
    """The nodes of the latest step that descend from the node's siblings, and not from the node."""


class Races:
    def __init__(self) -> None:
        self._after: dict[str | None, dict[str, _Race]] = {}
        """By the checkpoint that the latest step started from, so that a race outlasts an interrupt."""

    def follow(self, run: Run) -> list[Rejoining]:
        earlier = self._after.pop(run.checkpoint.parent, {})
        if not earlier and len(run.tasks) == 1:
            return []
        routes, found = run.checkpoint.routes, []
        edges = [route for route in routes if route.kind == "edge"]
        names = frozenset(task.node.name for task in run.tasks)
        races: dict[str, _Race] = {}
        for node, (first, runners) in earlier.items():
            late = [each.source for each in edges if each.target == node and each.source in runners - {first}]
            found += [Rejoining(node, first, source) for source in late[:1]]
            others = {route.target for route in routes if route.source not in runners}
            if (going := names - others) and node not in names:
                races[node] = _Race(first, going)
        shared = {edge.target for edge in edges} & _meeting_points(run) if len(names) > 1 else ()
        races |= {edge.target: _Race(edge.source, names - {edge.target}) for edge in edges if edge.target in shared}
        if races:
            self._after[run.checkpoint.id] = races
        return found


def _meeting_points(run: Run) -> set[str]:
    """The nodes that more than one plain edge leads to."""
    seen: set[str] = set()
    shared: set[str] = set()
    for edge in (edge for node in run.program.nodes.values() for edge in node.edges if edge.kind == "edge"):
        (shared if edge.target in seen else seen).add(edge.target)
    return shared
