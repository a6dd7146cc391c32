"""Sorts the nodes of one graph into rows, and gives each its place across the row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import Diagram, EdgeKey
from studio.layout.graphviz import POINTS_PER_INCH, Graphviz

Row = dict[NodePath, float]
"""The x of each node's centre."""

NODE_GAP = 36
_BIG_FAN = 8
_LONGEST_PLAIN_ROW = 12
_STOREY = 110


class Size(NamedTuple):
    width: float
    height: float


@dataclass(frozen=True)
class Skeleton:
    """The edges that decide the arrangement, which are not quite those that are drawn."""

    start: NodePath
    end: NodePath
    nodes: list[NodePath]
    edges: list[EdgeKey]
    partners: dict[NodePath, NodePath]
    """For a node such as `agent`, the node such as `tools` that goes on its right. For a supervisor, END."""
    loose: list[NodePath]
    """Nodes that nothing ties to the rest."""

    @property
    def ends_below(self) -> bool:
        return self.end not in self.partners.values()


def skeleton_of(diagram: Diagram) -> Skeleton:
    start, end = diagram.start, diagram.end
    edges = _without_big_fans(diagram)
    reached = {target for _, target in edges}
    linked = reached | {source for source, _ in edges}
    unreached = [path for path in diagram.cards if path not in reached and path not in (start, end)]
    # A router that does not say where it goes most likely goes to the nodes that nothing else reaches.
    router = next((path for path, card in diagram.cards.items() if card.targets_unknown), None)
    loose = {path: None for path in unreached if not router and path not in linked}
    nodes = [path for path in diagram.cards if path not in loose]
    partners = _partners(diagram, edges)
    if hub := _hub_before_end(diagram, edges):
        partners.setdefault(hub, end)
    edges += [(router if router and router != path else start, path) for path in unreached if path not in loose]
    if end not in reached:
        continued = {source for source, _ in edges}
        edges += [(path, end) for path in nodes if path not in continued and path != end]
    beside = set(partners.values())
    edges = [edge for edge in edges if beside.isdisjoint(edge)]
    return Skeleton(start, end, nodes, edges, partners, list(loose))


def _without_big_fans(diagram: Diagram) -> list[EdgeKey]:
    """A router that reaches every node says nothing about their order, and makes `dot` very slow."""
    links = [link for link in diagram.links.values() if link.source != link.target]
    fan_sizes = Counter(link.source for link in links if link.style != "solid")
    kept = [link for link in links if link.style == "solid" or fan_sizes[link.source] <= _BIG_FAN]
    reached = {link.target for link in kept}
    for link in links:
        if link.target not in reached:
            reached.add(link.target)
            kept.append(link)
    return [(link.source, link.target) for link in kept]


def _partners(diagram: Diagram, edges: list[EdgeKey]) -> dict[NodePath, NodePath]:
    neighbours = defaultdict(set)
    for source, target in edges:
        neighbours[source].add(target)
        neighbours[target].add(source)
    helpers = defaultdict(list)
    for host, helper in edges:
        tight = (helper, host) in diagram.links and len(neighbours[helper]) == 1 < len(neighbours[host])
        if tight and "terminal" not in (diagram.cards[host].kind, diagram.cards[helper].kind):
            helpers[host].append(helper)
    # Several helpers, such as a supervisor's workers, read better as a row below their host.
    return {host: found[0] for host, found in helpers.items() if len(found) == 1}


def _hub_before_end(diagram: Diagram, edges: list[EdgeKey]) -> NodePath | None:
    """The only node that leads to END, if several hang below it. An edge down to END would go round them all."""
    last = [source for source, target in edges if target == diagram.end]
    if len(last) != 1 or last[0] == diagram.start or diagram.cards[last[0]].inside:
        return None
    incoming = Counter(target for _, target in edges)
    below = (target for source, target in edges if source == last[0] and target != diagram.end)
    return last[0] if sum(incoming[target] == 1 for target in below) > 1 else None


def dot_rows(skeleton: Skeleton, sizes: Mapping[NodePath, Size], graphviz: Graphviz) -> list[Row]:
    output = graphviz.render(f"digraph {{{';'.join(_statements(skeleton, sizes))}}}", "dot", "plain").decode()
    rows: dict[float, Row] = defaultdict(dict)
    for index, x, y in re.findall(r"^node n(\d+)_0 (\S+) (\S+)", output, re.MULTILINE):
        rows[float(y)][skeleton.nodes[int(index)]] = float(x) * POINTS_PER_INCH
    return [rows[y] for y in sorted(rows, reverse=True)]


def _statements(skeleton: Skeleton, sizes: Mapping[NodePath, Size]) -> Iterator[str]:
    yield f"graph [splines=none, nodesep={NODE_GAP / POINTS_PER_INCH:.3f}, nslimit=20]"
    yield 'node [shape=box, fixedsize=true, label=""]'
    # Nodes go by number, so no name needs quoting. A tall frame is a stack of them, so that rows go on beside it.
    top, bottom = {}, {}
    for index, path in enumerate(skeleton.nodes):
        stack = [f"n{index}_{storey}" for storey in range(max(1, int(sizes[path].height // _STOREY)))]
        top[path], bottom[path] = stack[0], stack[-1]
        yield f"{', '.join(stack)} [width={sizes[path].width / POINTS_PER_INCH:.3f}]"
        yield from (f"{upper} -> {lower} [weight=100]" for upper, lower in pairwise(stack))
    yield f"{{rank=source; {top[skeleton.start]}}}"
    if skeleton.ends_below:
        yield f"{{rank=sink; {top[skeleton.end]}}}"
    outgoing = Counter(source for source, _ in skeleton.edges)
    incoming = Counter(target for _, target in skeleton.edges)
    for source, target in skeleton.edges:
        # Weight keeps a plain chain straight.
        yield f"{bottom[source]} -> {top[target]} [weight={8 if outgoing[source] == incoming[target] == 1 else 1}]"
    for host, helper in skeleton.partners.items():
        yield f"{{rank=same; {top[host]} -> {top[helper]} [weight=50]}}"


def plain_rows(skeleton: Skeleton, sizes: Mapping[NodePath, Size]) -> list[Row]:
    """Rows by distance from START, in linear time, for when `dot` takes too long."""
    successors = defaultdict(list)
    for source, target in skeleton.edges:
        successors[source].append(target)
    seen = {skeleton.end, *skeleton.partners.values()}
    rows = []
    for root in skeleton.nodes:
        layer = [root]
        while layer := [path for path in dict.fromkeys(layer) if path not in seen]:
            seen.update(layer)
            paired = [each for path in layer for each in (path, skeleton.partners.get(path)) if each]
            for first in range(0, len(paired), _LONGEST_PLAIN_ROW):
                rows.append(_centred(paired[first : first + _LONGEST_PLAIN_ROW], sizes))
            layer = [target for path in layer for target in successors[path]]
    return [*rows, {skeleton.end: 0}] if skeleton.ends_below else rows


def _centred(paths: list[NodePath], sizes: Mapping[NodePath, Size]) -> Row:
    row = {}
    left = -sum(sizes[path].width + NODE_GAP for path in paths) / 2
    for path in paths:
        row[path] = left + (sizes[path].width + NODE_GAP) / 2
        left += sizes[path].width + NODE_GAP
    return row
