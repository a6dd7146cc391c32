"""What there is to draw for a graph, and how large each part is. Nothing here has a position yet."""

import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodePath, NodeShape
from studio.layout.geometry import Box
from studio.printable import one_line

EdgeKey = tuple[NodePath, NodePath]
Direction = Literal["down", "right"]

CARD_HEIGHT = 48
CARD_PADDING = 14
LABEL_HEIGHT = 20
_CARD_WIDTH = 140
WIDEST_FOR_SUMMARY = 260
# Marks come and go during a run. Their room is kept for them, so that no card changes size.
_BADGE_ROOM = 58
_NOTE_ROOM = 52


@dataclass(frozen=True)
class TextStyle:
    pixels: int
    bold: bool = False


NAME = TextStyle(14, bold=True)
QUIET = TextStyle(12)

Measure = Callable[[str, TextStyle], float]
"""Gives the width of a line of text."""


@dataclass(frozen=True)
class Card:
    """A node, START or END. An open subgraph is drawn as a frame, at least as wide as its card."""

    path: NodePath
    title: str
    summary: str
    width: float
    height: float
    kind: Literal["node", "terminal", "subgraph"] = "node"
    targets_unknown: bool = False
    inside: "Diagram | None" = None

    @property
    def box(self) -> Box:
        """Relative to the node's position, which is the middle of its top edge."""
        return Box(-self.width / 2, 0, self.width / 2, self.height)


@dataclass(frozen=True)
class Link:
    """All the edges from one node to another, drawn as one line."""

    source: NodePath
    target: NodePath
    style: Literal["solid", "dashed", "dotted"]
    label: str = ""
    label_width: float = 0
    joins: bool = False
    """Whether its target waits for it together with others."""
    is_implied: bool = False
    """It leads to END from a node that no edge leaves."""


@dataclass(frozen=True)
class Diagram:
    """One graph. No link leaves it, so each subgraph is placed and routed alone."""

    path: NodePath
    cards: Mapping[NodePath, Card]
    links: Mapping[EdgeKey, Link]
    direction: Direction = "down"

    @property
    def start(self) -> NodePath:
        return (*self.path, START)

    @property
    def end(self) -> NodePath:
        return (*self.path, END)

    def levels(self) -> Iterator["Diagram"]:
        """This graph, then its open subgraphs at any depth."""
        yield self
        for card in self.cards.values():
            if card.inside:
                yield from card.inside.levels()

    def around(self, paths: Collection[NodePath]) -> "Diagram":
        """Only these of its nodes, with their edges and the nodes at the other ends."""
        links = {key: link for key, link in self.links.items() if key[0] in paths or key[1] in paths}
        kept = (*paths, *(end for key in links for end in key))
        return replace(self, cards={path: self.cards[path] for path in kept}, links=links)

    def with_seen_edges(self, seen: Collection[EdgeKey]) -> "Diagram":
        """Adds a dotted link for each edge that a run took but the graph does not declare."""
        cards = {
            path: replace(card, inside=card.inside.with_seen_edges(seen)) if card.inside else card
            for path, card in self.cards.items()
        }
        extra = {key: Link(*key, "dotted") for key in sorted(seen) if key[0] in cards and key[1] in cards}
        return replace(self, cards=cards, links={**extra, **self.links})


def diagram_of(
    shape: GraphShape,
    measure: Measure,
    closed: Collection[NodePath] = (),
    direction: Direction = "down",
    path: NodePath = (),
) -> Diagram:
    """`closed` lists the subgraphs to draw as plain cards."""
    unknown = {router.source for router in shape.routers if not router.targets_known}
    unknown.update(node.id for node in shape.nodes if not node.targets_known)

    def terminal(name: str, title: str) -> Card:
        width, height = (54, 16) if path else (76, 24)
        return Card((*path, name), title, "", width, height, "terminal", name in unknown)

    def card(node: NodeShape) -> Card:
        here = (*path, node.id)
        title, summary = one_line(node.id), one_line(node.summary) or _stock_summary(node)
        for_title = measure(f"▾ {title}" if node.subgraph else title, NAME) + _BADGE_ROOM + 2 * CARD_PADDING
        for_summary = min(measure(summary, QUIET) + _NOTE_ROOM + 2 * CARD_PADDING, WIDEST_FOR_SUMMARY)
        # Even, so that both sides of the card fall on whole pixels.
        width = 2 * round(max(_CARD_WIDTH, for_title, for_summary) / 2)
        shown = None if here in closed else node.subgraph
        inside = diagram_of(shown, measure, closed, direction, here) if shown else None
        kind: Literal["node", "subgraph"] = "subgraph" if node.subgraph else "node"
        return Card(here, title, summary, width, CARD_HEIGHT, kind, node.id in unknown, inside)

    cards = {each.path: each for each in (terminal(START, "START"), *map(card, shape.nodes), terminal(END, "END"))}
    bundles: dict[EdgeKey, list[EdgeShape]] = {}
    for edge in shape.edges:
        source, target = (*path, edge.source), (*path, edge.target)
        if source in cards and target in cards:
            bundles.setdefault((source, target), []).append(edge)
    links = [_link(key, edges, measure) for key, edges in bundles.items()]
    links += [Link((*path, name), (*path, END), "dotted", is_implied=True) for name in last_nodes(shape)]
    return Diagram(path, cards, {(link.source, link.target): link for link in links}, direction)


def last_nodes(shape: GraphShape) -> list[str]:
    """Those that an edge reaches and none leaves. A run ends there, as if they led to END."""
    leading_on = {edge.source for edge in shape.edges} | {router.source for router in shape.routers}
    last = {edge.target for edge in shape.edges} - leading_on
    return [node.id for node in shape.nodes if node.id in last and node.targets_known]


def _stock_summary(node: NodeShape) -> str:
    if not node.subgraph:
        return node.kind
    return "1 node" if len(node.subgraph.nodes) == 1 else f"{len(node.subgraph.nodes)} nodes"


def _link(key: EdgeKey, edges: list[EdgeShape], measure: Measure) -> Link:
    label = ", ".join(dict.fromkeys(one_line(edge.label) for edge in edges if edge.label))
    width = measure(label, QUIET) + 14 if label else 0
    declared = [edge for edge in edges if not edge.inferred]
    if not declared:
        return Link(*key, "dotted", label, width)
    joins = any(edge.kind == "join" for edge in declared)
    return Link(*key, "dashed" if all(edge.conditional for edge in declared) else "solid", label, width, joins)


def estimated_width(text: str, style: TextStyle) -> float:
    """A `Measure` for where no font is at hand. It errs on the wide side."""

    def ems(char: str) -> float:
        if char in "mwMW@%" or unicodedata.east_asian_width(char) in "WF":
            return 1.05
        return 0.8 if char.isupper() else 0.66 if style.bold else 0.6

    return style.pixels * sum(map(ems, text))
