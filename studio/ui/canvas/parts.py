"""Where the small parts of a card lie, and which part of the board is under a point."""

import math
from dataclasses import dataclass
from typing import Literal

from engine.worker.shape import NodePath
from studio.layout.diagram import CARD_HEIGHT, CARD_PADDING, EdgeKey, one_line
from studio.layout.drawing import FRAME_HEADER, Route
from studio.layout.geometry import Box, Point, distance_to, point_along
from studio.ui.canvas.board import Board, Selection

_REACH = 9
_EDGE_REACH = 6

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


def port_centre(box: Box) -> Point:
    return Point(box.centre.x, box.bottom)


def breakpoint_centre(box: Box) -> Point:
    return Point(box.left, box.top + CARD_HEIGHT / 2)


def fold_centre(box: Box) -> Point:
    return Point(box.left + CARD_PADDING + 3, box.top + 17)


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
    if board.has_port(path) and math.dist(point, port_centre(box)) <= reach:
        return "port"
    if kind != "terminal" and abs(point.x - box.left) <= _REACH and 0 <= point.y - box.top <= CARD_HEIGHT:
        return "breakpoint"
    if kind == "subgraph" and math.dist(point, fold_centre(box)) <= _REACH:
        return "fold"
    return "body" if box.holds(point) else None


def hit_at(board: Board, point: Point) -> NodeHit | EdgeHit | None:
    node = node_at(board, point)
    if node and not (node.part == "body" and board.drawing.cards[node.path].inside):
        return node
    distances = [
        (-1 if route.label and route.label.holds(point) else distance_to(route.line, point), key)
        for key, route in board.drawing.routes.items()
        if route.bounds.holds(point)
    ]
    return EdgeHit(min(distances)[1]) if distances and min(distances)[0] <= _EDGE_REACH else node


def description(board: Board, hit: NodeHit | EdgeHit) -> list[str]:
    """The lines of a tooltip."""
    if isinstance(hit, EdgeHit):
        inferred = board.drawing.routes[hit.key].link.style == "dotted"
        lines = ["Not declared: found in the code or seen in a run." * inferred, board.edge_locks.get(hit.key, "")]
    elif hit.part == "body":
        card = board.drawing.cards[hit.path]
        unknown = "Its router does not declare where it can go." * card.targets_unknown
        lines = [card.summary, board.marks.of(hit.path).words, unknown, board.node_locks.get(hit.path, "")]
    else:
        hints = {"port": "Drag to another node to add an edge", "breakpoint": "Breakpoint", "fold": "Open or close"}
        lines = [hints[hit.part]]
    return [one_line(line) for text in lines for line in text.splitlines()]
