"""Keeps the board's drawing in step with a graph, through edits, folds and fresh arrangements."""

from PySide6.QtCore import QObject, Qt, Signal

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.layout.diagram import Diagram, Direction, Measure, diagram_of
from studio.layout.geometry import Point
from studio.layout.placing import Positions, needs_arranging, place, place_near
from studio.layout.succession import node_paths
from studio.ui.canvas.arranger import Arrangement, Arranger
from studio.ui.canvas.board import Board
from studio.ui.canvas.parts import Spot


class Placement(QObject):
    postponed = Signal()
    """What is drawn will be replaced by an arrangement that takes a while."""
    drawn = Signal(bool, bool)
    """Says whether it was arranged, and whether saved positions are now out of date."""

    def __init__(self, board: Board, measure: Measure, parent: QObject) -> None:
        super().__init__(parent)
        self._board, self._measure = board, measure
        self.shape = GraphShape()
        self.direction: Direction = "down"
        self.wishes: dict[NodePath, Spot] = {}
        """Where nodes go that the next update brings."""
        self._closed: set[NodePath] = set()
        self._awaited: Diagram | None = None
        self._kept: Positions = {}
        """The positions that the awaited arrangement keeps."""
        self._as_arranged: Positions = {}
        """The last arrangement made from nothing. While it stands, there are no places of the user's to keep."""
        self._has_moved = False
        self._arranger = arranger = Arranger()
        arranger.finished.connect(self._take, Qt.ConnectionType.QueuedConnection)
        parent.destroyed.connect(lambda: arranger.stop())

    @property
    def is_arranging(self) -> bool:
        return self._awaited is not None

    def positions(self) -> dict[NodePath, Point]:
        # The board also remembers deleted nodes, so that undoing puts them back where they were.
        present = node_paths(self.shape)
        return {path: point for path, point in self._known.items() if path in present}

    def show(self, shape: GraphShape, positions: Positions, direction: Direction) -> None:
        self.shape, self.direction, self._has_moved = shape, direction, False
        self._closed.clear()
        self.wishes.clear()
        self._arrange_later(self._diagram(), positions)

    def update(self, shape: GraphShape, renamed: dict[NodePath, NodePath]) -> None:
        known = self._known
        self.shape, self._closed = shape, {renamed.get(path, path) for path in self._closed}
        if known == self._as_arranged and not self.wishes and needs_arranging(self._diagram(), known):
            # The few places that are known, such as those of a partial sketch, would only spoil the new arrangement.
            known = {}
        self._redraw({**known, **{new: known[old] for old, new in renamed.items() if old in known}})

    def arrange(self, direction: Direction | None) -> None:
        self.direction, self._has_moved = direction or self.direction, True
        self._arrange_later(self._diagram(), {})

    def toggle_subgraph(self, path: NodePath) -> None:
        """Closes an open subgraph into a card, or opens it again."""
        self._closed ^= {path}
        self._redraw({} if self._board.positions == self._as_arranged else self._board.positions)

    @property
    def _known(self) -> Positions:
        return self._kept if self._awaited else self._board.positions

    def _diagram(self) -> Diagram:
        return diagram_of(self.shape, self._measure, self._closed, self.direction)

    def _redraw(self, known: Positions) -> None:
        diagram = self._diagram()
        wishes, self.wishes = self.wishes, {}
        for path, spot in wishes.items():
            if spot.middle and any(path in level.cards for level in diagram.levels()):
                known = place_near(diagram, known, path, spot.middle, spot.edge)
                self._has_moved = True
        if self._awaited or needs_arranging(diagram, known):
            self._arrange_later(diagram, known)
        else:
            self._board.show(diagram, place(diagram, known))
            self._announce(is_arranged=False)

    def _arrange_later(self, diagram: Diagram, known: Positions) -> None:
        self._awaited, self._kept = diagram, known
        self._arranger.start(diagram, known)
        self.postponed.emit()

    def _take(self, arrangement: Arrangement) -> None:
        # One that was replaced may still have been on its way.
        if arrangement.diagram is self._awaited:
            self._awaited = None
            self._as_arranged = {} if self._kept else arrangement.positions
            self._board.show(arrangement.diagram, arrangement.positions, arrangement.drawing)
            self._announce(is_arranged=True)

    def _announce(self, *, is_arranged: bool) -> None:
        has_moved, self._has_moved = self._has_moved, False
        self.drawn.emit(is_arranged, has_moved)
