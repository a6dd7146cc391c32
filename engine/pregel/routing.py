"""Turns what a node returned into writes, and what its routers and commands named into routes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from enum import Enum
from typing import Any

from ..checkpoint.records import Route, Write
from ..constants import END, ROOT, START
from ..errors import InvalidRouteError, ParentCommand, did_you_mean
from ..types import Command, Send
from .program import Node, Program, Router, Site


def read_output(program: Program, node: Node, output: Any, keys: Any) -> tuple[list[Write], list[Route]]:
    """The writes and the `goto` routes in a node's return value."""
    if node.writes_of:
        return node.writes_of(output), []
    state = program.state
    if type(output) is dict or not _holds_commands(output):
        return state.writes_in(output, keys, node.name), []
    writes: list[Write] = []
    routes: list[Route] = []
    for part in output if isinstance(output, (list, tuple)) else [output]:
        if isinstance(part, Send):
            routes += goto_routes(program, node, part)
        elif not isinstance(part, Command):
            writes += state.writes_in(part, keys, node.name)
        elif part.graph == Command.PARENT:
            raise ParentCommand(part)
        elif part.graph is not None:
            raise InvalidRouteError(
                f"{_at(node.site)}{node.name!r} sent a command to the graph {part.graph!r}. "
                "The only other graph that it can reach is Command.PARENT."
            )
        else:
            writes += command_writes(program, part, node.name)
            routes += goto_routes(program, node, part.goto)
    return writes, routes


def command_writes(program: Program, command: Command[Any], writer: str) -> list[Write]:
    update = command.update
    if program.state.is_root and isinstance(update, dict) and update.keys() == {ROOT}:
        update = update[ROOT]
    return program.state.writes_in(update, program.state.channels, writer)


def goto_routes(program: Program, node: Node, goto: Any) -> list[Route]:
    subject = f"{node.name!r} has a goto to"
    return [_route(program, node.name, each, "goto", None, node.site, subject) for each in _each(goto)]


def answered_routes(program: Program, router: Router, answer: Any) -> list[Route]:
    if type(answer) is str and answer in router.routes:
        return [router.routes[answer]]
    subject = f"{router.name}, the router of {router.source!r}, returned"
    routes = []
    for each in [answer] if answer is None else _each(answer):
        if isinstance(each, Send):
            routes.append(_route(program, router.source, each, "router", None, router.site, subject))
            continue
        target = each
        if router.targets is not None:
            if not isinstance(each, Hashable) or each not in router.targets:
                choices = ", ".join(map(repr, router.targets))
                raise InvalidRouteError(f"{_at(router.site)}{subject} {each!r}, which is not among {choices}.")
            target = router.targets[each]
        routes.append(_route(program, router.source, target, "router", label_of(each), router.site, subject))
        router.routes[each] = routes[-1]
    return routes


def label_of(answer: Any) -> str:
    return str(answer.value if isinstance(answer, Enum) else answer)


def _route(
    program: Program, source: str, target: Any, kind: str, label: str | None, site: Site | None, subject: str
) -> Route:
    sent = isinstance(target, Send)
    name = target.node if sent else target
    if isinstance(name, str) and name != START:
        if name in program.nodes:
            return Route(source, program.nodes[name].name, kind, label, _payload_of(target) if sent else ())
        if name == END and not sent:
            return Route(source, END, kind, label)
    way_out = did_you_mean(name, [each for each in program.nodes if each != START])
    raise InvalidRouteError(f"{_at(site)}{subject} {'a Send to ' * sent}{name!r}, which is not a node. {way_out}")


def _payload_of(send: Send) -> tuple[Any, ...]:
    if send.timeout is None:
        return (send.arg,)
    run, idle = send.timeout.seconds()
    return send.arg, {"run_timeout": run, "idle_timeout": idle, "refresh_on": send.timeout.refresh_on}


def _at(site: Site | None) -> str:
    return f"{site.file}:{site.line}: " if site else ""


def _each(targets: Any) -> Iterable[Any]:
    return targets if isinstance(targets, (list, tuple)) else () if targets is None else [targets]


def _holds_commands(output: Any) -> bool:
    if isinstance(output, (list, tuple)):
        return any(isinstance(part, (Command, Send)) for part in output)
    return isinstance(output, (Command, Send))
