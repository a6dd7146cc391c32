"""Gives every node a position, keeping those that are known."""

from collections.abc import Mapping

from engine.worker.shape import NodePath
from studio.layout.arranging import arrange
from studio.layout.diagram import CARD_HEIGHT, Card, Diagram
from studio.layout.drawing import frame_box
from studio.layout.geometry import Box, Point
from studio.layout.graphviz import Graphviz
from studio.layout.obstacles import Obstacles, nearest_free

Positions = Mapping[NodePath, Point]
"""The middle of each card's top edge. Inside a subgraph, it is relative to the position of the subgraph's node."""

ARRANGING_SECONDS = 5
"""How long `dot` may take before the plain arrangement is used."""

_CLEARANCE = 22
_STRIDE = Point(48, 44)


def needs_arranging(diagram: Diagram, known: Positions) -> bool:
    """Whether `place` would have a use for Graphviz."""
    return any(_mostly_new(level, known) for level in diagram.levels())


def place(diagram: Diagram, known: Positions, graphviz: Graphviz | None = None) -> dict[NodePath, Point]:
    """A known node moves only to get out of an open subgraph's frame."""
    positions = dict(known)
    for level in reversed(list(diagram.levels())):
        positions |= _place_level(level, positions, graphviz)
    return positions


def _mostly_new(diagram: Diagram, known: Positions) -> bool:
    return 2 * sum(path not in known for path in diagram.cards) > len(diagram.cards)


def _place_level(diagram: Diagram, known: Positions, graphviz: Graphviz | None) -> dict[NodePath, Point]:
    boxes = {path: frame_box(card, known) if card.inside else card.box for path, card in diagram.cards.items()}
    placed = {path: box.moved(known[path]) for path, box in boxes.items() if path in known}
    for path in placed:
        if diagram.cards[path].inside:
            _make_room(path, placed)
    if len(placed) < len(boxes):
        arranged = arrange(diagram, boxes, graphviz) if _mostly_new(diagram, known) else {}
        taken = Obstacles(placed.values())
        for path in [path for path in boxes if path not in placed]:
            wish = arranged.get(path) or boxes[path].moved(_near_neighbours(diagram.cards[path], diagram, placed))
            placed[path] = nearest_free(wish, _STRIDE, lambda box: not taken.within(box.grown(_CLEARANCE)))
            taken.add(placed[path])
    return {path: Point(box.left - boxes[path].left, box.top - boxes[path].top) for path, box in placed.items()}


def _near_neighbours(card: Card, diagram: Diagram, placed: Mapping[NodePath, Box]) -> Point:
    """Below a node that leads here, above one that follows, or else halfway down the graph."""
    for source, target in diagram.links:
        if target == card.path and source in placed:
            return Point(placed[source].centre.x, placed[source].bottom + CARD_HEIGHT)
    for source, target in diagram.links:
        if source == card.path and target in placed:
            return Point(placed[target].centre.x, placed[target].top - 2 * CARD_HEIGHT)
    graph = Box.around(placed.values())
    # Beside the graph rather than in a gap, where it would seem to belong to the edges that pass.
    x = graph.centre.x if len(placed) <= 2 else graph.right + 2 * _CLEARANCE + card.width / 2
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
