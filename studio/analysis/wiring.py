"""Faults in single edges and in the way into a node."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, Place, RouterShape
from studio.analysis.findings import Finding, Fix
from studio.analysis.flow import Choice, Exits, Flow, listed, spoken
from studio.source.edits import AddEdge, AddNode, ReconnectEdge, RemoveEdge, RemoveNode
from studio.source.reading.answer_tracing import Answer
from studio.source.syntax.document import is_library


def missing_entry(flow: Flow) -> Iterator[Finding]:
    if _has_entry(flow):
        return
    entered = {edge.target for edge in flow.shape.edges}
    first = next((name for name in flow.nodes if name not in entered), next(iter(flow.nodes), None))
    way_out = "Add a node, and connect START to it." if first is None else f"Connect it to a node, such as {first!r}."
    fix = None if first is None else Fix(f"Start at {first}", (AddEdge(START, first),))
    yield flow.finding("no entry", START, f"Nothing leads on from START. {way_out}", None, fix)


def unreachable_nodes(flow: Flow) -> Iterator[Finding]:
    if not _has_entry(flow):
        return
    for name in flow.nodes:
        if name not in flow.reachable:
            message = f"{name!r} never runs: no path leads to it from START. Connect it, or remove it."
            yield flow.finding("unreachable", name, message, None, Fix(f"Remove {name}", (RemoveNode(name),)))


def unknown_targets(flow: Flow) -> Iterator[Finding]:
    for edge in flow.shape.edges:
        for name in (edge.source, edge.target):
            if name not in flow.nodes and name not in (START, END):
                yield _unknown_end(flow, edge, name)
    choices = [(source, choice) for source, exits in flow.exits.items() for choice in exits.choices]
    # A function that routes several nodes may keep some of its answers for each.
    mapped: dict[Place | None, set[str]] = defaultdict(set)
    for _, choice in choices:
        mapped[choice.owner.defined_at].update(choice.path_map)
    for source, choice in choices:
        for answer in choice.answers:
            is_mapped = answer.way == "return" and answer.name in mapped[choice.owner.defined_at]
            if answer.name and not answer.screens and not is_mapped:
                yield from _unknown_answer(flow, source, choice, answer)


def gotos_beside_edges(flow: Flow) -> Iterator[Finding]:
    for name, node in flow.nodes.items():
        exits = flow.exits[name]
        jumps = [each for each in flow.reader.answers(node.defined_at) or () if each.way == "goto"]
        for target, edge in exits.fixed.items():
            # A node that jumps to the target as well as to others means them to run together.
            together = {jump.slot[0] for jump in jumps if jump.slot and jump.name == target}
            others = [jump for jump in jumps if jump.name != target and not (jump.slot and jump.slot[0] in together)]
            if others and target != END:
                goto = f"a goto to {spoken(others[0].name)}" if others[0].name else "a goto"
                message = (
                    f"{name!r} has {goto} and a fixed edge to {target!r}. A goto does not replace the edge, "
                    f"so {target!r} runs as well. Remove the edge, and use goto on every path."
                )
                fix = Fix(f"Remove the edge to {target}", (RemoveEdge(name, target, fixed_only=True),))
                # Without the edge, a path with no goto would end the run.
                is_safe = flow.always_jumps(node)
                yield flow.finding("goto beside edge", name, message, edge.declared_at, fix if is_safe else None)


def _has_entry(flow: Flow) -> bool:
    return bool(flow.exits[START].fixed or flow.exits[START].choices)


def _unknown_end(flow: Flow, edge: EdgeShape, name: str) -> Finding:
    is_target = name == edge.target
    close = _closest(name, [*flow.nodes, END if is_target else START])
    message = f"The edge from {spoken(edge.source)} to {spoken(edge.target)} names {name!r}, which is not a node."
    ends = (edge.source, close or name) if is_target else (close or name, edge.target)
    if close is None:
        fix = Fix(f"Add the node {name}", (AddNode(name),))
    elif ends[1] in flow.exits.get(ends[0], Exits()).fixed:
        fix = Fix("Remove the edge", (RemoveEdge(edge.source, edge.target),))
    else:
        fix = Fix(f"Change {name} to {close}", (ReconnectEdge(edge.source, edge.target, *ends),))
    node = edge.source if is_target else edge.target
    return flow.finding("unknown target", node, f"{message} {_way_out(close)}", edge.declared_at, fix)


def _unknown_answer(flow: Flow, source: str, choice: Choice, answer: Answer) -> Iterator[Finding]:
    assert answer.name
    owner, fix = choice.owner, None
    verb = {"return": "returns", "send": "sends to"}.get(answer.way, "has a goto to")
    subject = f"{owner.name}, the router of {spoken(source)}," if isinstance(owner, RouterShape) else repr(source)
    if answer.way == "return" and choice.path_map:
        close = _closest(answer.name, choice.path_map)
        way_out = _way_out(close) if close else f"The map has {listed(choice.path_map)}."
        fault = f"which is not in its path map. {way_out}"
    elif answer.name not in flow.nodes and answer.name != END:
        close = _closest(answer.name, [*flow.nodes, END])
        fault = f"which is not a node. {_way_out(close)}"
        fix = None if close else Fix(f"Add the node {answer.name}", (AddNode(answer.name),))
    else:
        return
    place = owner.declared_at if is_library(answer.place) else answer.place
    yield flow.finding("unknown target", source, f"{subject} {verb} {spoken(answer.name)}, {fault}", place, fix)


def _closest(name: str, choices: Collection[str]) -> str | None:
    by_spelling = {choice.strip("_").lower(): choice for choice in choices}
    return next((by_spelling[each] for each in get_close_matches(name.strip("_").lower(), by_spelling, n=1)), None)


def _way_out(close: str | None) -> str:
    return f"Did you mean {spoken(close)}?" if close else "Add the node, or change the name."
