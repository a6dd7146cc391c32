"""Everything the canvas shows, as plain data. Gestures change it, and painters read it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from engine.constants import END, START
from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import Diagram, EdgeKey, Link
from studio.layout.drawing import Drawing, draw, within
from studio.layout.geometry import ORIGIN, Point
from studio.layout.placing import Positions
from studio.ui.canvas.marks import Marks

_ROUTING_SECONDS = 0.08
_ROUTING_SECONDS_WHILE_DRAGGING = 0.025
_MOST_CARDS_REDRAWN_WHILE_DRAGGING = 150


@dataclass(frozen=True)
class Selection:
    nodes: frozenset[NodePath] = frozenset()
    edges: frozenset[EdgeKey] = frozenset()

    @staticmethod
    def of_nodes(paths: Iterable[NodePath]) -> "Selection":
        return Selection(nodes=frozenset(paths))

    def includes(self, other: "Selection") -> bool:
        return other.nodes <= self.nodes and other.edges <= self.edges

    def toggled(self, other: "Selection") -> "Selection":
        return Selection(self.nodes ^ other.nodes, self.edges ^ other.edges)


@dataclass
class Board:
    diagram: Diagram = field(default_factory=lambda: Diagram((), {}, {}))
    positions: Positions = field(default_factory=dict)
    drawing: Drawing = field(default_factory=Drawing)
    marks: Marks = field(default_factory=Marks)
    node_locks: Mapping[NodePath, str] = field(default_factory=dict)
    edge_locks: Mapping[EdgeKey, str] = field(default_factory=dict)
    selection: Selection = field(default_factory=Selection)
    hovered: NodePath | None = None
    editable: bool = True
    stale: bool = False
    lit_edge: EdgeKey | None = None
    """The edge into which what is being dragged would be inserted."""
    lit_frame: NodePath = ()
    """The open subgraph to which it would be added."""
    _undeclared: frozenset[EdgeKey] = frozenset()
    _declared: frozenset[EdgeKey] = frozenset()

    def show(self, diagram: Diagram, positions: Positions, drawing: Drawing | None = None) -> None:
        self.diagram = diagram
        self._declared = frozenset(key for level in diagram.levels() for key in level.links)
        self._undeclared = self.marks.taken - self._declared
        self.drawing = drawing or self.drawing
        self.move(positions)

    def mark(self, marks: Marks) -> None:
        self.marks = marks
        if (undeclared := marks.taken - self._declared) != self._undeclared:
            self._undeclared = undeclared
            self.move(self.positions)

    def move(self, positions: Positions) -> None:
        self.positions = positions
        self.drawing = draw(self._drawn(), positions, self.drawing, within(_ROUTING_SECONDS))

    def drag(self, moved: Positions) -> None:
        """In a large graph only the edges of these nodes follow. The others step aside at the next `move`."""
        self.positions = {**self.positions, **moved}
        diagram, hurry = self._drawn(), within(_ROUTING_SECONDS_WHILE_DRAGGING)
        if len(diagram.cards) <= _MOST_CARDS_REDRAWN_WHILE_DRAGGING:
            self.drawing = draw(diagram, self.positions, self.drawing, hurry)
        else:
            part = diagram.around({path[:1] for path in moved})
            self.drawing = self.drawing.overlaid(draw(part, self.positions, hurry=hurry))

    def _drawn(self) -> Diagram:
        return self.diagram.with_seen_edges(self._undeclared) if self._undeclared else self.diagram

    def was_taken(self, link: Link) -> bool:
        if link.is_implied:
            return self.marks.of(link.source).visits > 0
        return (link.source, link.target) in self.marks.taken

    def visible_selection(self) -> Selection:
        nodes, edges = self.selection.nodes, self.selection.edges
        return Selection(nodes.intersection(self.drawing.cards), edges.intersection(self.drawing.routes))

    def stand_in(self, path: NodePath) -> NodePath:
        """The node itself, or the closed subgraph that hides it."""
        outwards = (path[:length] for length in range(len(path), 0, -1))
        return next((each for each in outwards if each in self.drawing.cards), path)

    def has_port(self, path: NodePath) -> bool:
        return self.editable and path[-1] != END

    def can_connect(self, source: NodePath, target: NodePath) -> bool:
        return self.has_port(source) and source != target and source[:-1] == target[:-1] and target[-1] != START

    def origin(self, graph: NodePath) -> Point:
        """What the positions in a subgraph are relative to."""
        return self.origin(graph[:-1]).plus(self.positions[graph]) if graph else ORIGIN

    def is_loose(self, path: NodePath) -> bool:
        """Nothing leads to it, and no fixed edge leaves it, so an edge can be led through it."""
        links = (route.link for key, route in self.drawing.routes.items() if path in key)
        is_node = self.drawing.cards[path].kind != "terminal"
        return is_node and not any(link.target == path or link.style == "solid" for link in links)

    def neighbour_in_reading_order(self, step: int) -> NodePath | None:
        """The node after (1) or before (-1) the selected one: row by row, with a subgraph's nodes after its frame."""

        def reading_order(path: NodePath) -> list[Point]:
            boxes = (self.drawing.boxes[path[: length + 1]] for length in range(len(path)))
            return [Point(box.top, box.left) for box in boxes]

        paths = sorted(self.drawing.cards, key=reading_order)[::step]
        selected = [index for index, path in enumerate(paths) if path in self.selection.nodes]
        return paths[min(selected[-1] + 1, len(paths) - 1) if selected else 0] if paths else None
