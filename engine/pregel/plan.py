"""Decides which of a step's routes lead to tasks now, and which are held for later."""

from __future__ import annotations

from collections.abc import Sequence

from ..checkpoint.records import Route
from ..constants import END
from .program import Program


def plan(
    program: Program, held: Sequence[Route], arrivals: Sequence[Route], pending: Sequence[Route] = ()
) -> tuple[Sequence[Route], Sequence[Route]]:
    """The routes that lead on, after those already `pending`, and the routes that are still held."""
    if not (program.joins or program.deferred or held or pending):
        return arrivals, ()
    sent = [route for route in arrivals if route.payload]
    candidates = list(dict.fromkeys([*held, *(route for route in arrivals if not route.payload)]))
    arrived: dict[str | None, set[str]] = {}
    for route in candidates:
        if route.kind == "join":
            arrived.setdefault(route.label, set()).add(route.source)
    incomplete = {name for name, sources in arrived.items() if frozenset(sources) != program.joins.get(name or "")}
    ready = [route for route in candidates if route.kind != "join" or route.label not in incomplete]
    prompt = [route for route in ready if route.target not in program.deferred]
    # A deferred node runs only when no other node would. As in LangGraph, it does not wait for a step of Sends alone.
    leading = prompt if any(route.target != END and not route.payload for route in (*pending, *prompt)) else ready
    released = set(leading)
    return [*pending, *leading, *sent], [route for route in candidates if route not in released]


def with_current_joins(program: Program, stored: Sequence[Route]) -> list[Route]:
    """Routes from history. An arrival at a join counts for the current joins, whose sources may have changed."""
    routes = []
    for route in stored:
        if route.kind != "join" or route.label in program.joins or route.target not in program.nodes:
            routes.append(route if route.payload else route._replace(payload=()))
        elif source := program.nodes.get(route.source):
            routes += [edge for edge in source.edges if (edge.kind, edge.target) == ("join", route.target)]
    return routes
