"""The whole graph in small, while part of it is out of view. A click or a drag moves the view there."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from studio.layout.geometry import Box, Point
from studio.ui.canvas import ink
from studio.ui.canvas.board import Board
from studio.ui.canvas.camera import Camera
from studio.ui.canvas.overview import Overview
from studio.ui.theme import colours

_PADDING = 9
_LARGEST_SCALE = 0.13


class Minimap(QWidget):
    def __init__(self, board: Board, camera: Camera, overview: Overview, parent: QWidget) -> None:
        super().__init__(parent)
        self._board, self._camera, self._overview = board, camera, overview
        self._bounds: Box | None = None
        """As they were before a drag, in which the map keeps its scale."""
        self.setFixedSize(122, 98)
        self.setAccessibleName("Minimap")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def show_if_useful(self) -> None:
        self._bounds = self._board.drawing.bounds if self._board.drawing.boxes else None
        # In a narrow canvas it would cover the graph, and be hardly smaller.
        has_room = self._camera.view.width > 4 * self.width()
        self.setVisible(has_room and self._bounds is not None and not self._camera.shows(self._bounds))

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, outline = colours(), ink.box_of(QRectF(self.rect()))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            ink.rounded(painter, outline.grown(-0.5), 7, palette.panel, ink.pen(palette.border))
            seen = self._from_scene().mapRect(ink.rect_of(self._camera.area)).adjusted(-1, -1, 1, 1)
            seen &= ink.rect_of(outline.grown(-3))
            ink.rounded(painter, ink.box_of(seen), 3, palette.blue_wash, ink.pen(palette.blue))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setTransform(self._from_scene())
            self._overview.paint_nodes(painter, palette)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            point = self._from_scene().inverted()[0].map(event.position())
            self._camera.pin(Point(point.x(), point.y()), self._camera.middle)

    def _from_scene(self) -> QTransform:
        bounds = self._bounds
        assert bounds
        room = ink.box_of(QRectF(self.rect())).grown(-_PADDING)
        scale = min(room.width / bounds.width, room.height / bounds.height, _LARGEST_SCALE)
        shift = QPointF(*room.centre.plus(bounds.centre, -scale))
        return QTransform(scale, 0, 0, scale, shift.x(), shift.y())
