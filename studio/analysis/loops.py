"""Finds the loops that a run can never leave."""

from collections.abc import Hashable, Iterator

from engine.worker.protocol.shape import GraphShape, NodeShape
from studio.analysis.findings import Finding
from studio.analysis.flow import Flow, listed
from studio.analysis.reach import among, circles, components, reversed_arrows
from studio.source.reading.node_functions import node_answers, node_functions
from studio.source.syntax.code import Code
from studio.source.syntax.resolver import Resolver

_PAUSES = ("interrupt", "NodeInterrupt", "input")

_Duties = dict[Hashable, set[Hashable]]
"""Leads from each node to all that must follow it: nodes, and choices, which lead to their options."""


def endless_loops(flow: Flow) -> Iterator[Finding]:
    duties = _duties(flow)
    loops = _loops_in(duties)
    # A loop that waits for a person on each round is a conversation, which they end by not answering.
    exempt = [name for loop in loops for name in loop if name in flow.nodes and _lets_go(flow, flow.nodes[str(name)])]
    if exempt:
        loops = _loops_in(duties | {name: set() for name in exempt})
    order = {name: position for position, name in enumerate(flow.reachable)}
    members = (sorted((each for each in loop if isinstance(each, str)), key=order.__getitem__) for loop in loops)
    for names in sorted(members):
        message = (
            f"The loop through {listed(names)} has no way out, so a run that enters it ends at the recursion limit. "
            "Replace one of its edges with a router that can leave it."
        )
        closing = next((edge for name in names if (edge := flow.exits[name].fixed.get(names[0]))), None)
        yield flow.finding("endless loop", names[0], message, closing.declared_at if closing else None)


def _duties(flow: Flow) -> _Duties:
    duties: _Duties = {}
    for name in flow.reachable:
        exits = flow.exits[name]
        duties[name] = {*exits.fixed, *(join.target for join in exits.joins if join.target in flow.reachable)}
        for position, choice in enumerate(exits.choices):
            if not choice.can_decline and choice.owner.targets_known:
                duties[name].add((name, position))
                duties[name, position] = {*choice.targets}
    groups = {name: index for index, group in enumerate(components(duties)) for name in group}
    for name in flow.reachable:
        for join in flow.exits[name].joins:
            # A join keeps a loop going only if the loop comes round to all of its sources.
            is_fed = all(groups.get(source) == groups.get(join.target) for source in join.sources)
            if not is_fed and join.target not in flow.exits[name].fixed:
                duties[name].discard(join.target)
    return duties


def _loops_in(duties: _Duties) -> list[set[Hashable]]:
    """Peels off whatever can come to an end: a node once all its duties can, and a choice once any option can."""
    before = reversed_arrows(duties)
    waiting = {each: len(after) if isinstance(each, str) else min(len(after), 1) for each, after in duties.items()}
    ending = [each for each in duties | before if not waiting.get(each)]
    for done in ending:
        for each in before.get(done, ()):
            waiting[each] -= 1
            if waiting[each] == 0:
                ending.append(each)
    trapped = among(duties, duties.keys() - ending)
    return [each for each in circles(trapped) if _is_closed(each, trapped)]


def _is_closed(circle: set[Hashable], trapped: dict[Hashable, list[Hashable]]) -> bool:
    """A loop that can be left for an endless one is not itself at fault."""
    binding = {each: trapped[each] for each in circle if isinstance(each, str) or circle.issuperset(trapped[each])}
    return bool(circles(binding))


def _lets_go(flow: Flow, node: NodeShape) -> bool:
    leaves_graph = any(answer.way == "parent" for answer in node_answers(node, flow.reader))
    return leaves_graph or _pauses(flow.reader.resolver, flow.shape, node)


def _pauses(resolver: Resolver, shape: GraphShape, node: NodeShape) -> bool:
    if node.subgraph and any(_pauses(resolver, node.subgraph, inner) for inner in node.subgraph.nodes):
        return True
    functions = [function for place in node_functions(node, resolver) if (function := resolver.function_at(place))]
    for function in functions:
        for call in map(function.at, function.members()):
            if call.callee in _PAUSES:
                return True
            if (helper := resolver.helper_called(call)) and helper not in functions:
                functions.append(helper)
    return any(_stops_at(resolver, call, node.id) for call in resolver.calls_at(shape.compiled_at))


def _stops_at(resolver: Resolver, compilation: Code, node: str) -> bool:
    """A list that cannot be read may hold any node."""
    given = (compilation.argument(None, keyword) for keyword in ("interrupt_before", "interrupt_after", None))
    lists = (resolver.resolve(each).items() for each in given if each)
    return any(stops is None or any(resolver.text(each) in (node, None) for each in stops) for stops in lists)
