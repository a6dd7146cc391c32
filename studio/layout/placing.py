"""Gives every node a position, keeping those that are known."""

from collections.abc import Mapping
from functools import partial
from operator import attrgetter

from engine.worker.protocol.shape import NodePath
from studio.layout.arranging import arrange
from studio.layout.diagram import CARD_HEIGHT, LABEL_HEIGHT, WIDEST_FOR_SUMMARY, Card, Diagram, EdgeKey
from studio.layout.drawing import frame_box
from studio.layout.geometry import Box, Point
from studio.layout.graphviz import Graphviz
from studio.layout.obstacles import Obstacles, nearest_free

Positions = Mapping[NodePath, Point]
"""The middle of each card's top edge. Inside a subgraph, it is relative to the position of the subgraph's node."""

ARRANGING_SECONDS = 5
"""How long `dot` may take before the plain arrangement is used."""

_CLEARANCE = 18
_STRIDE = Point(48, 44)
_EDGE_ROOM = 44
_MOST_CARDS_IN_A_LINE = 3
"""START, one node and END, as in a new subgraph."""


def needs_arranging(diagram: Diagram, known: Positions) -> bool:
    """Whether `place` would have a use for Graphviz."""
    return any(len(level.cards) > _MOST_CARDS_IN_A_LINE and _mostly_new(level, known) for level in diagram.levels())


def place(diagram: Diagram, known: Positions, graphviz: Graphviz | None = None) -> dict[NodePath, Point]:
    """A known node moves only to get out of an open subgraph's frame."""
    positions = dict(known)
    for level in reversed(list(diagram.levels())):
        positions |= _place_level(level, positions, graphviz)
    return positions


def place_near(diagram: Diagram, known: Positions, path: NodePath, middle: Point, edge: EdgeKey | None) -> Positions:
    """Puts a node as near a point as is free. On an edge, what lies beyond moves on to make room for it."""
    level = next(level for level in diagram.levels() if path in level.cards)
    positions = place(diagram, {**known, path: middle})
    boxes = _boxes(level, positions)
    if path not in known:
        boxes[path] = _with_room_to_grow(boxes[path])
    placed = {each: box.moved(known[each]) for each, box in boxes.items() if each in known and each != path}
    wish = boxes[path].moved(middle.minus(boxes[path].centre))
    if edge and edge[0] != edge[1] and all(end in placed for end in edge):
        wish = _open_gap(level, placed, wish, path, edge)
    placed[path] = _nearest_free(wish, Obstacles(placed.values()))
    inner = {each: point for each, point in positions.items() if each[: len(path)] == path}
    return {**known, **inner, **_positions(placed, boxes)}


def _with_room_to_grow(box: Box) -> Box:
    """A new node's card widens once its code has been read and gives it a summary."""
    return Box.around((box, Box.centred(box.centre, WIDEST_FOR_SUMMARY, 0)))


def _open_gap(diagram: Diagram, placed: dict[NodePath, Box], wish: Box, path: NodePath, edge: EdgeKey) -> Box:
    """An edge that leads back has room enough beside it."""
    arriving, runs_down = diagram.links.get((edge[0], path)), diagram.direction == "down"
    label = Box(0, 0, arriving.label_width, LABEL_HEIGHT) if arriving and arriving.label else Box(0, 0, 0, 0)
    source, target = (_turned(placed[end], runs_down) for end in edge)
    if source.top >= target.bottom:
        return wish
    # Between two nodes that lie side by side, the gap opens across the graph.
    is_across = target.top < source.bottom
    turned = partial(_turned, downwards=runs_down != is_across)
    near, far = sorted((turned(placed[end]) for end in edge), key=attrgetter("top"))
    box, room = turned(wish), _EDGE_ROOM + turned(label).height
    top = max(near.bottom + room, min(box.top, far.top - _EDGE_ROOM - box.height))
    step = Point(0, round(max(0, top + box.height + _EDGE_ROOM - far.top)))
    for other, each in placed.items():
        if turned(each).top >= min(top, far.top):
            placed[other] = turned(turned(each).moved(step))
    return turned(box.moved(Point(round(near.centre.x - box.centre.x) * is_across, round(top - box.top))))


def _turned(box: Box, downwards: bool) -> Box:
    return box if downwards else box.transposed()


def _boxes(diagram: Diagram, known: Positions) -> dict[NodePath, Box]:
    return {path: frame_box(card, known) if card.inside else card.box for path, card in diagram.cards.items()}


def _positions(placed: Mapping[NodePath, Box], boxes: Mapping[NodePath, Box]) -> dict[NodePath, Point]:
    return {path: Point(box.left - boxes[path].left, box.top - boxes[path].top) for path, box in placed.items()}


def _nearest_free(wish: Box, taken: Obstacles) -> Box:
    return nearest_free(wish, _STRIDE, lambda box: not taken.within(box.grown(_CLEARANCE)))


def _mostly_new(diagram: Diagram, known: Positions) -> bool:
    return 2 * sum(path not in known for path in diagram.cards) > len(diagram.cards)


def _place_level(diagram: Diagram, known: Positions, graphviz: Graphviz | None) -> dict[NodePath, Point]:
    boxes = _boxes(diagram, known)
    placed = {path: box.moved(known[path]) for path, box in boxes.items() if path in known}
    for path in placed:
        if diagram.cards[path].inside:
            _make_room(path, placed)
    if len(placed) < len(boxes):
        arranged = arrange(diagram, boxes, graphviz) if _mostly_new(diagram, known) else {}
        taken = Obstacles(placed.values())
        for path in [path for path in boxes if path not in placed]:
            if not arranged and diagram.cards[path].kind == "node":
                boxes[path] = _with_room_to_grow(boxes[path])
            wish = arranged.get(path) or boxes[path].moved(_near_neighbours(diagram.cards[path], diagram, placed))
            placed[path] = _nearest_free(wish, taken)
            taken.add(placed[path])
    return _positions(placed, boxes)


def _near_neighbours(card: Card, diagram: Diagram, placed: Mapping[NodePath, Box]) -> Point:
    """After a node that leads here, before one that follows, or else at the side of the graph."""
    step = Point(0, 2 * CARD_HEIGHT) if diagram.direction == "down" else Point(card.width + 2 * _CLEARANCE + 8, 0)
    for source, target in diagram.links:
        if target == card.path and source in placed:
            return Point(placed[source].centre.x, placed[source].bottom - CARD_HEIGHT).plus(step)
    for source, target in diagram.links:
        if source == card.path and target in placed:
            return Point(placed[target].centre.x, placed[target].top).minus(step)
    graph = Box.around(placed.values())
    # Beside the graph rather than in a gap, where it would seem to belong to the edges that pass.
    if diagram.direction == "right" and len(placed) > 2:
        return Point(round(graph.centre.x), graph.bottom + 2 * _CLEARANCE)
    x = graph.centre.x if len(placed) <= 2 else graph.right + 2 * _CLEARANCE + max(card.width, WIDEST_FOR_SUMMARY) / 2
    return Point(round(x), round(graph.centre.y - card.height / 2))


def _make_room(frame_path: NodePath, placed: dict[NodePath, Box]) -> None:
    """Pushes whatever the frame covers outwards, along with everything beyond, so that the rest keeps its order."""
    for path in placed:
        frame, box = placed[frame_path], placed[path]
        if path == frame_path or not box.overlaps(frame):
            continue
        room = frame.grown(2 * _CLEARANCE)
        if box.top >= frame.top + CARD_HEIGHT:
            step = Point(0, room.bottom - box.top)
            beyond = [other for other, each in placed.items() if each.top >= box.top]
        elif box.centre.x >= frame.centre.x:
            step = Point(room.right - box.left, 0)
            beyond = [other for other, each in placed.items() if each.left >= box.left]
        else:
            step = Point(room.left - box.right, 0)
            beyond = [other for other, each in placed.items() if each.right <= box.right]
        for other in beyond:
            if other != frame_path:
                placed[other] = placed[other].moved(step)
