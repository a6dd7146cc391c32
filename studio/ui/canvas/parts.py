"""Where the small parts of a card lie, and which part of the board is under a point."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import CARD_HEIGHT, CARD_PADDING, EdgeKey
from studio.layout.drawing import FRAME_HEADER, Route
from studio.layout.geometry import Box, Point, distance_to, point_along
from studio.layout.routing import Port
from studio.printable import one_line
from studio.ui.canvas.board import Board, Selection

TITLE_LINE = 15

_REACH = 9
_EDGE_REACH = 6
"""On the screen, whatever the zoom."""
_DROP_REACH = CARD_HEIGHT / 2

Part = Literal["body", "port", "breakpoint", "fold"]


@dataclass(frozen=True)
class NodeHit:
    path: NodePath
    part: Part

    @property
    def selection(self) -> Selection:
        return Selection.of_nodes([self.path])


@dataclass(frozen=True)
class EdgeHit:
    key: EdgeKey

    @property
    def selection(self) -> Selection:
        return Selection(edges=frozenset([self.key]))


@dataclass(frozen=True)
class Spot:
    """Where a node is to go."""

    graph: NodePath
    middle: Point | None = None
    """Relative to that graph's origin. With none, the canvas chooses."""
    edge: EdgeKey | None = None


def out_port(board: Board, path: NodePath) -> Port:
    """Where a new edge is drawn from."""
    box = board.drawing.boxes[path]
    if board.diagram.direction == "down":
        return Port(Point(box.centre.x, box.bottom), Point(0, 1))
    return Port(Point(box.right, box.top + min(box.height, CARD_HEIGHT) / 2), Point(1, 0))


def breakpoint_centre(box: Box) -> Point:
    return Point(box.left, box.top + CARD_HEIGHT / 2)


def finding_centre(box: Box) -> Point:
    return Point(box.right - 2, box.top + 1)


def fold_centre(box: Box) -> Point:
    return Point(box.left + CARD_PADDING + 3, box.top + TITLE_LINE)


def grip(board: Board, path: NodePath) -> Point:
    """Where to take hold of a node. The middle of a frame belongs to the nodes inside."""
    box = board.drawing.boxes[path]
    return Point(box.centre.x, box.top + FRAME_HEADER / 2) if board.drawing.cards[path].inside else box.centre


def edge_centre(route: Route) -> Point:
    return route.label.centre if route.label else point_along(route.line, 0.5)


def node_at(board: Board, point: Point) -> NodeHit | None:
    for path, box in reversed(board.drawing.boxes.items()):
        if box.top - _REACH <= point.y <= box.bottom + _REACH and (part := _part_at(board, path, point)):
            return NodeHit(path, part)
    return None


def _part_at(board: Board, path: NodePath, point: Point) -> Part | None:
    box, kind = board.drawing.boxes[path], board.drawing.cards[path].kind
    reach = min(_REACH, box.height / 3)
    if board.has_port(path) and math.dist(point, out_port(board, path).point) <= reach:
        return "port"
    if kind != "terminal" and abs(point.x - box.left) <= _REACH and 0 <= point.y - box.top <= CARD_HEIGHT:
        return "breakpoint"
    if kind == "subgraph" and math.dist(point, fold_centre(box)) <= _REACH:
        return "fold"
    return "body" if box.holds(point) else None


def hit_at(board: Board, point: Point, zoom: float) -> NodeHit | EdgeHit | None:
    # The ends of a selected edge lie on cards and their ports, and come before them.
    for key in board.selection.edges:
        if (route := board.drawing.routes.get(key)) and any(
            math.dist(point, end.point) <= _REACH for end in route.ports
        ):
            return EdgeHit(key)
    node = node_at(board, point)
    if node and not (node.part == "body" and board.drawing.cards[node.path].inside):
        return node
    edge = _nearest_edge(board.drawing.routes, point, min(_EDGE_REACH / zoom, _DROP_REACH))
    return EdgeHit(edge) if edge else node


def spot_at(board: Board, point: Point, moving: NodePath | None = None) -> Spot:
    """For a new node, in the innermost open subgraph there. A node that is `moving` stays in its own graph."""
    drawing = board.drawing
    frames = (path for path, card in drawing.cards.items() if card.inside and drawing.boxes[path].holds(point))
    graph = moving[:-1] if moving else max(frames, key=len, default=())
    routes = {key: route for key, route in drawing.routes.items() if key[0][:-1] == graph and moving not in key}
    middle = Point(*map(round, point.minus(board.origin(graph))))
    return Spot(graph, middle, _nearest_edge(routes, point, _DROP_REACH))


def spot_on(board: Board, edge: EdgeKey) -> Spot:
    graph = edge[0][:-1]
    return Spot(graph, Point(*map(round, edge_centre(board.drawing.routes[edge]).minus(board.origin(graph)))), edge)


def _nearest_edge(routes: Mapping[EdgeKey, Route], point: Point, reach: float) -> EdgeKey | None:
    near = Box(*point, *point).grown(reach)
    distances = [
        (-1 if route.label and route.label.holds(point) else distance_to(route.line, point), key)
        for key, route in routes.items()
        if route.bounds.overlaps(near)
    ]
    return min(distances)[1] if distances and min(distances)[0] <= reach else None


def description(board: Board, hit: NodeHit | EdgeHit) -> list[str]:
    """The lines of a tooltip."""
    if isinstance(hit, EdgeHit):
        link = board.drawing.routes[hit.key].link
        why = "no edge leaves this node, so a run ends" if link.is_implied else "found in the code or seen in a run"
        undeclared = f"Not declared: {why}."
        lines = [
            undeclared * (link.style == "dotted"),
            "Part of a join: its target waits for all of them." * link.joins,
            board.edge_locks.get(hit.key, ""),
        ]
    elif hit.part == "body":
        card = board.drawing.cards[hit.path]
        unknown = "Its router does not declare where it can go." * card.targets_unknown
        lines = [card.summary, board.marks.of(hit.path).words, unknown, board.node_locks.get(hit.path, "")]
        lines.append(board.marks.findings.get(hit.path, ""))
    else:
        hints = {"port": "Drag to another node to add an edge", "breakpoint": "Breakpoint", "fold": "Open or close"}
        lines = [hints[hit.part]]
    return [one_line(line) for text in lines for line in text.splitlines()]
