"""What a press of the mouse starts. A gesture ends with the button's release, or Escape cancels it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from engine.worker.shape import NodePath
from studio.layout.geometry import Box, Point
from studio.layout.routing import Port, direct_route
from studio.palette import Palette
from studio.ui.canvas import ink, parts
from studio.ui.canvas.board import Board, Selection
from studio.ui.canvas.camera import Camera
from studio.ui.canvas.detail import CORNER_RADIUS

_ROUTING_SECONDS_WHILE_DRAGGING = 0.025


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
        self._was_fitted = camera.fitted

    def drag(self, position: QPointF) -> None:
        self._camera.pin(self._held, position)

    def click(self) -> None:
        self._clicked()

    def cancel(self) -> None:
        self.drag(self._start)
        self._camera.fitted = self._was_fitted


class MoveNodes(Gesture):
    cursor = Qt.CursorShape.ClosedHandCursor

    def __init__(
        self, board: Board, camera: Camera, start: QPointF, clicked: Callable[[], None], moved: Callable[[], None]
    ) -> None:
        self._board, self._camera, self._clicked, self._moved = board, camera, clicked, moved
        self._held = camera.to_scene(start)
        self._positions, self._drawing = board.positions, board.drawing

    def drag(self, position: QPointF) -> None:
        step = Point(*map(round, self._camera.to_scene(position).minus(self._held)))
        selected = self._board.selection.nodes
        # A node inside a frame that moves is carried along.
        moving = (path for path in selected if not any(path[:length] in selected for length in range(1, len(path))))
        moved = {path: self._positions[path].plus(step) for path in moving}
        self._board.move({**self._positions, **moved}, _ROUTING_SECONDS_WHILE_DRAGGING)

    def click(self) -> None:
        self._clicked()

    def drop(self) -> None:
        # From the drawing as it was, so that edges which only stepped aside on the way go back.
        self._board.show(self._board.diagram, self._board.positions, self._drawing)
        self._moved()

    def cancel(self) -> None:
        self._board.show(self._board.diagram, self._positions, self._drawing)


class Connect(Gesture):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(
        self, board: Board, camera: Camera, source: NodePath, connected: Callable[[NodePath, NodePath], None]
    ) -> None:
        self._board, self._camera, self._source, self._connected = board, camera, source, connected
        self._tip: Point | None = None
        self._target: NodePath | None = None

    def drag(self, position: QPointF) -> None:
        self._tip = self._camera.to_scene(position)
        hit = parts.node_at(self._board, self._tip)
        self._target = hit.path if hit and self._board.can_connect(self._source, hit.path) else None

    def drop(self) -> None:
        if self._target:
            self._connected(self._source, self._target)

    def paint(self, painter: QPainter, palette: Palette) -> None:
        if not self._tip:
            return
        start, tip = parts.port_centre(self._board.drawing.boxes[self._source]), self._tip
        if self._target:
            box = self._board.drawing.boxes[self._target]
            radius = box.height / 2 if self._board.drawing.cards[self._target].kind == "terminal" else CORNER_RADIUS
            ink.rounded(painter, box.grown(3), radius + 3, None, ink.pen(palette.blue, 2))
            tip = Point(box.centre.x, box.top - 3)
        outwards = Point(0, -1) if self._target or tip.y > start.y else start.minus(tip).unit()
        ink.arrow(painter, direct_route(Port(start, Point(0, 1)), Port(tip, outwards)), ink.pen(palette.blue, 2))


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
        if hit := parts.hit_at(self._board, self._corner):
            self._select(self._before.toggled(hit.selection))

    def cancel(self) -> None:
        self._select(self._before)

    def paint(self, painter: QPainter, palette: Palette) -> None:
        ink.rounded(painter, self._band, 0, None, ink.pen(palette.blue, 1 / self._camera.zoom))
        painter.setOpacity(0.12)
        ink.rounded(painter, self._band, 0, palette.blue)
        painter.setOpacity(1)
