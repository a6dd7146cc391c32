"""Routes as LangGraph's channels, and back.

| Channel | Holds | For a deferred node |
|---|---|---|
| `__start__` | The run's input | |
| `branch:to:NODE` | None | `[None, released]` |
| `join:A+B:NODE` | The set of sources that have arrived | `[set, released]` |
| `__pregel_tasks` | The `Send`s | |

A trigger counts only while its version is newer than the one that its node has seen.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from ..checkpoint.records import Route, Tree, Write
from ..constants import END, START
from .layout import BRANCH, CALLER, JOIN, SENDS, Stored, target_of


def routes_in(stored: Stored, entry: str) -> tuple[list[Route], list[Route]]:
    """What leads on and what is held. Only an arrival at a join says where it came from."""
    routes: list[Route] = []
    held: list[Route] = []
    for channel, value in stored.channels.items():
        if channel == START and _is_unseen(stored, entry, channel):
            routes.append(Route("", entry, "input", None, [value]))
        elif channel.startswith((BRANCH, JOIN)):
            target = target_of(channel)
            value, is_released = value if _is_deferred(value) else (value, True)
            if channel.startswith(BRANCH):
                arrivals, is_complete = [Route("", target)], True
            else:
                sources = sorted(value["v"] if type(value) is dict else value)
                arrivals = [Route(source, target, "join", channel) for source in sources]
                # A node's name may hold a plus, so the join's name cannot be split into them.
                is_complete = len(f"{JOIN}{'+'.join(sources)}:{target}") == len(channel)
            if not (is_complete and is_released):
                held += arrivals
            elif _is_unseen(stored, target, channel):
                routes += arrivals
    routes += [sent_route("", send) for send in stored.channels.get(SENDS) or ()]
    return routes + written_routes("", [write[1:] for write in stored.writes if write[0] == CALLER]), held


def written_routes(source: str, writes: Sequence[Write]) -> list[Route]:
    """Where a task's writes lead."""
    routes = []
    for channel, value in writes:
        if channel == SENDS:
            routes.append(sent_route(source, value))
        elif channel.startswith(BRANCH):
            routes.append(Route(source, target_of(channel)))
        elif channel.startswith(JOIN):
            routes.append(Route(value, target_of(channel), "join", channel))
    return routes


def sent_route(source: str, send: Tree) -> Route:
    fields = send["v"]
    timeout = [fields["timeout"]["v"]] if fields.get("timeout") else []
    return Route(source, fields["node"], "goto", None, [fields["arg"], *timeout])


def writes_for(routes: Sequence[Route], as_send: Callable[[Route], Any]) -> list[Write]:
    return [
        (SENDS, as_send(route)) if route.payload else (_channel_of(route), _arrival(route))
        for route in routes
        if route.target != END
    ]


def channels_for(
    routes: Sequence[Route], held: Sequence[Route], deferred: Collection[str], as_send: Callable[[Route], Any]
) -> dict[str, Any]:
    channels: dict[str, Any] = {}
    for route in (*routes, *held):
        if route.kind == "input":
            channels[START] = route.payload[0]
        elif route.payload:
            channels.setdefault(SENDS, []).append(as_send(route))
        elif route.target != END and route.kind == "join":
            channels.setdefault(_channel_of(route), set()).add(route.source)
        elif route.target != END:
            channels[_channel_of(route)] = None
    released = {_channel_of(route) for route in routes if not route.payload}
    return {
        channel: (value, channel in released) if target_of(channel) in deferred else value
        for channel, value in channels.items()
    }


def _channel_of(route: Route) -> str:
    return route.label if route.kind == "join" and route.label else BRANCH + route.target


def _arrival(route: Route) -> str | None:
    return route.source if route.kind == "join" else None


def _is_deferred(value: Tree) -> bool:
    return type(value) is list and len(value) == 2 and type(value[1]) is bool


def _is_unseen(stored: Stored, node: str, channel: str) -> bool:
    seen = stored.seen.get(node, {}).get(channel)
    return channel in stored.versions and (seen is None or stored.versions[channel] > seen)
