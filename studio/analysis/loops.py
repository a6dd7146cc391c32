"""Finds the loops that a run can never leave."""

import ast
from collections.abc import Hashable, Iterator

import networkx as nx

from engine.worker.shape import GraphShape, NodeShape
from studio.analysis.findings import Finding
from studio.analysis.flow import Flow, listed
from studio.source.answers import helper_called
from studio.source.origins import Code, Origins
from studio.source.routes import node_answers, node_functions

_PAUSES = ("interrupt", "NodeInterrupt", "input")


def endless_loops(flow: Flow) -> Iterator[Finding]:
    duties = _duties(flow)
    loops = _loops_in(duties)
    # A loop that waits for a person on each round is a conversation, which they end by not answering.
    exempt = [name for loop in loops for name in loop if name in flow.nodes and _lets_go(flow, flow.nodes[str(name)])]
    if exempt:
        duties.remove_edges_from(list(duties.out_edges(exempt)))
        loops = _loops_in(duties)
    order = {name: position for position, name in enumerate(flow.reachable)}
    for loop in loops:
        names = sorted((each for each in loop if isinstance(each, str)), key=order.__getitem__)
        message = (
            f"The loop through {listed(names)} has no way out, so a run that enters it ends at the recursion limit. "
            "Replace one of its edges with a router that can leave it."
        )
        closing = next((edge for name in names if (edge := flow.exits[name].fixed.get(names[0]))), None)
        yield flow.finding("endless loop", names[0], message, closing.declared_at if closing else None)


def _duties(flow: Flow) -> "nx.DiGraph[Hashable]":
    """Leads from each node to all that must follow it: nodes, and choices, which lead to their options."""
    duties: nx.DiGraph[Hashable] = nx.DiGraph()
    for name in flow.reachable:
        exits = flow.exits[name]
        duties.add_edges_from((name, target) for target in exits.fixed)
        duties.add_edges_from((name, join.target) for join in exits.joins if join.target in flow.reachable)
        for position, choice in enumerate(exits.choices):
            if not choice.can_decline and choice.owner.targets_known:
                duties.add_edge(name, (name, position))
                duties.add_edges_from(((name, position), target) for target in choice.targets)
    components = {name: index for index, each in enumerate(nx.strongly_connected_components(duties)) for name in each}
    for name in flow.reachable:
        for join in flow.exits[name].joins:
            # A join keeps a loop going only if the loop comes round to all of its sources.
            is_fed = all(components.get(source) == components.get(join.target) for source in join.sources)
            if not is_fed and join.target not in flow.exits[name].fixed:
                duties.remove_edges_from([(name, join.target)])
    return duties


def _loops_in(duties: "nx.DiGraph[Hashable]") -> list[set[Hashable]]:
    """Peels off whatever can come to an end: a node once all its duties can, and a choice once any option can."""
    waiting = {each: count if isinstance(each, str) else min(count, 1) for each, count in duties.out_degree}
    ending = [each for each, count in waiting.items() if count == 0]
    for done in ending:
        for before in duties.predecessors(done):
            waiting[before] -= 1
            if waiting[before] == 0:
                ending.append(before)
    trapped = duties.subgraph(duties.nodes - set(ending)).copy()
    circles = [
        each for each in nx.strongly_connected_components(trapped) if len(each) > 1 or trapped.has_edge(*each, *each)
    ]
    return [each for each in circles if _is_closed(trapped.subgraph(each), trapped)]


def _is_closed(circle: "nx.DiGraph[Hashable]", trapped: "nx.DiGraph[Hashable]") -> bool:
    """A loop that can be left for an endless one is not itself at fault."""
    leaky = [
        each for each in circle if not isinstance(each, str) and circle.out_degree(each) < trapped.out_degree(each)
    ]
    return not leaky or not nx.is_directed_acyclic_graph(circle.subgraph(circle.nodes - set(leaky)))


def _lets_go(flow: Flow, node: NodeShape) -> bool:
    leaves_graph = any(answer.way == "parent" for answer in node_answers(node, flow.reader))
    return leaves_graph or _pauses(flow.reader.origins, flow.shape, node)


def _pauses(origins: Origins, shape: GraphShape, node: NodeShape) -> bool:
    if node.subgraph and any(_pauses(origins, node.subgraph, inner) for inner in node.subgraph.nodes):
        return True
    functions = [function for place in node_functions(node, origins) if (function := origins.function_at(place))]
    for function in functions:
        for call in (each for each in function.members() if isinstance(each, ast.Call)):
            if function.names.title(call.func) in _PAUSES:
                return True
            if (helper := helper_called(origins, function.at(call))) and helper not in functions:
                functions.append(helper)
    return any(_stops_at(origins, call, node.id) for call in origins.calls_at(shape.compiled_at))


def _stops_at(origins: Origins, compilation: Code, node: str) -> bool:
    assert isinstance(compilation.syntax, ast.Call)
    for keyword in compilation.syntax.keywords:
        if keyword.arg in ("interrupt_before", "interrupt_after", None):
            stops = origins.origin(compilation.at(keyword.value))
            if not isinstance(stops.syntax, ast.List | ast.Tuple):
                return True
            if any(origins.text(stops.at(each)) in (node, None) for each in stops.syntax.elts):
                return True
    return False
