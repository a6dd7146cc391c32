"""What a press of the mouse starts. A gesture ends with the button's release, or Escape cancels it."""

import math
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import EdgeKey
from studio.layout.geometry import ORIGIN, Box, Point
from studio.layout.routing import Port, direct_route
from studio.palette import Palette
from studio.ui.canvas import ink, parts
from studio.ui.canvas.board import Board, Selection
from studio.ui.canvas.camera import Camera
from studio.ui.canvas.detail import CORNER_RADIUS


class Gesture:
    """Positions are in the viewport. `drag` is called only once the mouse has moved further than a shaky click does."""

    cursor = Qt.CursorShape.ArrowCursor

    def drag(self, position: QPointF) -> None:
        pass

    def click(self) -> None:
        """Ends a gesture in which the mouse stayed where it was."""

    def drop(self) -> None:
        """Ends a gesture in which the mouse was dragged."""

    def cancel(self) -> None:
        pass

    def paint(self, painter: QPainter, palette: Palette) -> None:
        pass


class Pan(Gesture):
    cursor = Qt.CursorShape.ClosedHandCursor

    def __init__(self, camera: Camera, start: QPointF, clicked: Callable[[], None] = lambda: None) -> None:
        self._camera, self._start, self._clicked = camera, start, clicked
        self._held = camera.to_scene(start)
        self._was_framed = camera.is_framed

    def drag(self, position: QPointF) -> None:
        self._camera.pin(self._held, position)

    def click(self) -> None:
        self._clicked()

    def cancel(self) -> None:
        self.drag(self._start)
        self._camera.is_framed = self._was_framed


class MoveNodes(Gesture):
    """One node that is not yet connected can be dropped onto an edge."""

    cursor = Qt.CursorShape.ClosedHandCursor

    def __init__(
        self,
        board: Board,
        camera: Camera,
        start: QPointF,
        clicked: Callable[[], None],
        moved: Callable[[], None],
        inserted: Callable[[NodePath, parts.Spot], None],
    ) -> None:
        self._board, self._camera = board, camera
        self._clicked, self._moved, self._inserted = clicked, moved, inserted
        self._held = camera.to_scene(start)
        self._positions, self._drawing = board.positions, board.drawing
        first, *others = board.selection.nodes
        self._loose = first if board.editable and not others and board.is_loose(first) else None
        self._spot: parts.Spot | None = None

    def drag(self, position: QPointF) -> None:
        step = Point(*map(round, self._camera.to_scene(position).minus(self._held)))
        selected = self._board.selection.nodes
        # A node inside a frame that moves is carried along.
        moving = (path for path in selected if not any(path[:length] in selected for length in range(1, len(path))))
        moved = {path: self._positions[path].plus(step) for path in moving}
        if self._loose:
            # Against the edges as they were, since they step aside for a card that comes near.
            before = replace(self._board, drawing=self._drawing)
            self._spot = parts.spot_at(before, parts.grip(before, self._loose).plus(step), self._loose)
            self._board.lit_edge = self._spot.edge
        self._board.drag(moved)
        if lit := self._board.lit_edge:
            routes = {**self._board.drawing.routes, lit: self._drawing.routes[lit]}
            self._board.drawing = replace(self._board.drawing, routes=routes)

    def click(self) -> None:
        self._clicked()

    def drop(self) -> None:
        # From the drawing as it was, so that edges which only stepped aside on the way go back.
        self._board.show(self._board.diagram, self._board.positions, self._drawing)
        self._moved()
        if self._loose and self._spot and self._spot.edge:
            self._inserted(self._loose, self._spot)

    def cancel(self) -> None:
        self._board.show(self._board.diagram, self._positions, self._drawing)


class Connect(Gesture):
    """Draws an edge from a port that stays to the node under the mouse, which may be its target or its source."""

    cursor = Qt.CursorShape.CrossCursor

    def __init__(
        self,
        board: Board,
        camera: Camera,
        anchor: Port,
        edge_with: Callable[[NodePath], EdgeKey],
        connected: Callable[[EdgeKey], None],
    ) -> None:
        self._board, self._camera, self._anchor = board, camera, anchor
        self._edge_with, self._connected = edge_with, connected
        self._seeks_target = True
        self._tip: Point | None = None
        self._found: NodePath | None = None

    def drag(self, position: QPointF) -> None:
        self._tip = self._camera.to_scene(position)
        hit = parts.node_at(self._board, self._tip)
        self._found = hit.path if hit and self._board.can_connect(*self._edge_with(hit.path)) else None

    def drop(self) -> None:
        if self._found:
            self._connected(self._edge_with(self._found))

    def paint(self, painter: QPainter, palette: Palette) -> None:
        if not self._tip:
            return
        anchor, pen = self._anchor, ink.pen(palette.blue, 2)
        towards_anchor = anchor.point.minus(self._tip)
        is_ahead = towards_anchor.dot(anchor.outwards) < 0
        loose = Port(self._tip, ORIGIN.minus(anchor.outwards) if is_ahead else towards_anchor.unit())
        if self._found:
            box, out = self._board.drawing.boxes[self._found], parts.out_port(self._board, self._found)
            radius = box.height / 2 if self._board.drawing.cards[self._found].kind == "terminal" else CORNER_RADIUS
            ink.rounded(painter, box.grown(3), radius + 3, None, pen)
            depth = Point(box.width, box.height).dot(out.outwards) + 3
            loose = (
                Port(out.point.plus(out.outwards, -depth), ORIGIN.minus(out.outwards)) if self._seeks_target else out
            )
        ink.arrow(painter, direct_route(anchor, loose) if self._seeks_target else direct_route(loose, anchor), pen)


class Reconnect(Connect):
    """Moves whichever end of an edge is nearer to where it was taken hold of."""

    def __init__(
        self,
        board: Board,
        camera: Camera,
        start: QPointF,
        edge: EdgeKey,
        clicked: Callable[[], None],
        reconnected: Callable[[EdgeKey, EdgeKey], None],
    ) -> None:
        held, (tail, head) = camera.to_scene(start), board.drawing.routes[edge].ports
        # The middle, where the label is, counts as the head.
        seeks_target = math.dist(held, head.point) < 1.5 * math.dist(held, tail.point)
        super().__init__(
            board,
            camera,
            tail if seeks_target else head,
            lambda found: (edge[0], found) if seeks_target else (found, edge[1]),
            lambda moved: reconnected(edge, moved) if moved != edge else None,
        )
        self._seeks_target, self._clicked = seeks_target, clicked

    def drag(self, position: QPointF) -> None:
        self._clicked()
        super().drag(position)

    def click(self) -> None:
        self._clicked()


class RubberBand(Gesture):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, board: Board, camera: Camera, start: QPointF, select: Callable[[Selection], None]) -> None:
        self._board, self._camera, self._select = board, camera, select
        self._before = board.selection
        self._corner = camera.to_scene(start)
        self._band = Box.spanning([self._corner])

    def drag(self, position: QPointF) -> None:
        self._band = Box.spanning((self._corner, self._camera.to_scene(position)))
        self._select(Selection.of_nodes(self._before.nodes.union(filter(self._catches, self._board.drawing.boxes))))

    def _catches(self, path: NodePath) -> bool:
        """A frame must be enclosed, so that a band can pick out the nodes inside it."""
        box = self._board.drawing.boxes[path]
        if self._board.drawing.cards[path].inside:
            return Box.around((box, self._band)) == self._band
        return box.overlaps(self._band)

    def click(self) -> None:
        if hit := parts.hit_at(self._board, self._corner, self._camera.zoom):
            self._select(self._before.toggled(hit.selection))

    def cancel(self) -> None:
        self._select(self._before)

    def paint(self, painter: QPainter, palette: Palette) -> None:
        ink.rounded(painter, self._band, 0, None, ink.pen(palette.blue, 1 / self._camera.zoom))
        painter.setOpacity(0.12)
        ink.rounded(painter, self._band, 0, palette.blue)
        painter.setOpacity(1)
