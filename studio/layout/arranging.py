"""Arranges one graph from nothing: `ranking` gives the rows, and this module spaces them, or makes them columns."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import CARD_HEIGHT, Diagram, Link
from studio.layout.geometry import Box, Point
from studio.layout.graphviz import Graphviz, GraphvizStopped
from studio.layout.ranking import NODE_GAP, Row, Size, Skeleton, dot_rows, plain_rows, skeleton_of

_ROW_GAP = 22
_ROW_GAP_IN_SUBGRAPH = 20
_LABEL_ROOM = 30
_LOOP_ROOM = 40
_EMPTY_GRAPH_GAP = 240
_COLUMN_GAP = 48


def arrange(diagram: Diagram, boxes: Mapping[NodePath, Box], graphviz: Graphviz | None) -> dict[NodePath, Box]:
    """Moves each node's box to its place, with START at the origin."""
    skeleton = skeleton_of(diagram)
    if diagram.direction == "down":
        placed = _stacked(diagram, _spaced_rows(diagram, skeleton, boxes, graphviz), boxes)
    else:
        sizes = {
            path: Size(box.height + _LOOP_ROOM * ((path, path) in diagram.links), box.width)
            for path, box in boxes.items()
        }
        placed = _side_by_side(diagram, _rows(skeleton, sizes, graphviz), boxes)
    return placed | _shelved(skeleton.loose, boxes, Box.around(placed.values()))


def _spaced_rows(
    diagram: Diagram, skeleton: Skeleton, boxes: Mapping[NodePath, Box], graphviz: Graphviz | None
) -> list[Row]:
    left_room, right_room = _side_room(diagram, skeleton)
    sizes = {path: Size(left_room[path] + box.width + right_room[path], box.height) for path, box in boxes.items()}
    return [
        {path: x + (left_room[path] - right_room[path]) / 2 for path, x in row.items()}
        for row in _rows(skeleton, sizes, graphviz)
    ]


def _rows(skeleton: Skeleton, sizes: Mapping[NodePath, Size], graphviz: Graphviz | None) -> list[Row]:
    if graphviz:
        with suppress(GraphvizStopped):
            return dot_rows(skeleton, sizes, graphviz)
    return plain_rows(skeleton, sizes)


def _side_room(diagram: Diagram, skeleton: Skeleton) -> tuple[dict[NodePath, float], dict[NodePath, float]]:
    """Room on the left for the edges to a partner, and on both sides for a self-loop, which takes the freer side."""
    left: dict[NodePath, float] = defaultdict(float)
    right: dict[NodePath, float] = defaultdict(float)
    for (source, target), link in diagram.links.items():
        if source == target:
            left[source] = right[source] = _LOOP_ROOM + link.label_width
    for host, helper in skeleton.partners.items():
        between = filter(None, (diagram.links.get((host, helper)), diagram.links.get((helper, host))))
        left[helper] += max(20, *(link.label_width + 8 for link in between))
    return left, right


def _stacked(diagram: Diagram, rows: list[Row], boxes: Mapping[NodePath, Box]) -> dict[NodePath, Box]:
    """Rows go on beside a tall frame, until one has a node that follows the frame or would run into it."""
    neighbours = defaultdict(list)
    for link in diagram.links.values():
        neighbours[link.target].append((link.source, link))
        neighbours[link.source].append((link.target, link))
    plain_gap = _ROW_GAP_IN_SUBGRAPH if diagram.path else _ROW_GAP
    centre = rows[0][diagram.start]
    placed: dict[NodePath, Box] = {}
    frames: list[Box] = []
    top = 0.0
    for row in rows:
        boxes_in_row = {path: Box.centred(Point(round(x - centre), 0), boxes[path].width, 0) for path, x in row.items()}
        for path, box in boxes_in_row.items():
            for other, link in neighbours[path]:
                if above := placed.get(other):
                    two_way = (link.target, link.source) in diagram.links
                    top = max(top, above.bottom + plain_gap + _extra_gap(link, two_way, above.centre.x - box.centre.x))
            for frame in frames:
                if path == diagram.end or (frame.left - NODE_GAP < box.right and box.left < frame.right + NODE_GAP):
                    top = max(top, frame.bottom + plain_gap)
        top = round(top)
        height = max(min(boxes[path].height, CARD_HEIGHT) for path in row)
        for path, box in boxes_in_row.items():
            own_top = top + max(0, height - boxes[path].height) // 2
            placed[path] = box._replace(top=own_top, bottom=own_top + boxes[path].height)
        frames = [frame for frame in frames if frame.bottom + plain_gap > top]
        frames += [placed[path] for path in row if diagram.cards[path].inside]
        top += height + plain_gap
        top += _LABEL_ROOM * any(diagram.cards[path].targets_unknown for path in row)
        if len(rows) == 2 and not diagram.path:
            top += _EMPTY_GRAPH_GAP
    return placed


def _side_by_side(diagram: Diagram, columns: list[Row], boxes: Mapping[NodePath, Box]) -> dict[NodePath, Box]:
    """Columns go on beside a wide frame, until one has a node that follows the frame or would run into it."""
    arriving = defaultdict(list)
    for link in diagram.links.values():
        arriving[link.target].append(link)
    middle = columns[0][diagram.start]
    placed: dict[NodePath, Box] = {}
    frames: list[Box] = []
    left = 0.0
    for column in columns:
        tops = {path: round(y - middle - boxes[path].height / 2) for path, y in column.items()}
        for path, top in tops.items():
            for link in arriving[path]:
                if before := placed.get(link.source):
                    for_curve = min(abs(before.top - top) * 0.14, 110)
                    left = max(left, before.right + _COLUMN_GAP + max(link.label_width, for_curve))
            for frame in frames:
                if frame.top - _ROW_GAP < top + boxes[path].height and top < frame.bottom + _ROW_GAP:
                    left = max(left, frame.right + _COLUMN_GAP)
        left = round(left)
        for path, top in tops.items():
            placed[path] = Box(left, top, left + boxes[path].width, top + boxes[path].height)
        frames += [placed[path] for path in column if diagram.cards[path].inside]
        left += max(diagram.cards[path].width for path in column) + _COLUMN_GAP
        left += _EMPTY_GRAPH_GAP * (len(columns) == 2 and not diagram.path)
    return placed


def _extra_gap(link: Link, two_way: bool, swing: float) -> float:
    """An edge needs height for its label, and to curve in if it swings far sideways."""
    for_curve = min(abs(swing) * 0.12, 110)
    return max(for_curve, for_curve / 3 + _LABEL_ROOM * bool(link.label)) + _LABEL_ROOM * two_way


def _shelved(loose: list[NodePath], boxes: Mapping[NodePath, Box], graph: Box) -> dict[NodePath, Box]:
    """Nodes with no edges wait in columns on the right of the graph."""
    placed: dict[NodePath, Box] = {}
    per_column = max(5, math.isqrt(3 * len(loose)))
    left = graph.right + 2 * NODE_GAP
    for first in range(0, len(loose), per_column):
        column = loose[first : first + per_column]
        top = graph.top + CARD_HEIGHT
        for path in column:
            placed[path] = Box(left, top, left + boxes[path].width, top + boxes[path].height)
            top = placed[path].bottom + _ROW_GAP
        left += max(boxes[path].width for path in column) + 2 * NODE_GAP
    return placed
