"""Notices a node that runs once for each of two parallel branches, where a join would have run it once.

A loop also runs a node twice, but there the second task descends from the first. So when a node runs beside others,
their descendants are followed from step to step, until one of them reaches that node by a plain edge.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ...pregel.loop import Run


class _Watch(NamedTuple):
    first_source: str
    descendants: frozenset[str]
    """The nodes of the latest step that descend from the node's siblings, and not from the node."""


class DoubleTriggers:
    def __init__(self) -> None:
        self._watches: dict[str | None, dict[str, _Watch]] = {}
        """By the checkpoint that the latest step started from, so that they outlast an interrupt, and then by node."""

    def follow(self, run: Run) -> list[tuple[str, str, str]]:
        """Each node that this step ran a second time, with the nodes that led to it first and now."""
        earlier = self._watches.pop(run.checkpoint.parent, {})
        if not earlier and len(run.tasks) == 1:
            return []
        routes = run.checkpoint.routes
        edges = [route for route in routes if route.kind == "edge"]
        names = frozenset(task.node.name for task in run.tasks)
        found = []
        watches: dict[str, _Watch] = {}
        for node, (first, descendants) in earlier.items():
            if late := [each.source for each in edges if each.target == node and each.source in descendants - {first}]:
                found.append((node, first, late[0]))
            remaining = names - {route.target for route in routes if route.source not in descendants}
            if remaining and node not in names:
                watches[node] = _Watch(first, remaining)
        shared = _meeting_points(run) if len(names) > 1 else ()
        watches |= {edge.target: _Watch(edge.source, names - {edge.target}) for edge in edges if edge.target in shared}
        if watches:
            self._watches[run.checkpoint.id] = watches
        return found


def _meeting_points(run: Run) -> set[str]:
    """The nodes that more than one plain edge leads to."""
    counts = Counter(edge.target for node in run.program.nodes.values() for edge in node.edges if edge.kind == "edge")
    return {node for node, count in counts.items() if count > 1}
