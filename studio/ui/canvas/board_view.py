"""Turns the mouse and the keyboard into gestures on the board, and into signals."""

import html
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QToolTip, QWidget

from studio.layout.geometry import Point
from studio.ui.canvas import parts
from studio.ui.canvas.board import Board, Selection
from studio.ui.canvas.camera import Camera
from studio.ui.canvas.gestures import Connect, Gesture, MoveNodes, Pan, Reconnect, RubberBand
from studio.ui.canvas.lettering import Lettering
from studio.ui.canvas.overview import Overview
from studio.ui.canvas.painting import paint_board
from studio.ui.theme import colours

TEMPLATE_MIME = "application/x-stepgraph-template"
"""A drag of this type carries a template's key, in UTF-8."""

_ZOOM_PER_WHEEL_UNIT = 1.0014
_SHAKE = 4


class BoardView(QGraphicsView):
    """The scene holds no items: thousands of them take longer to create, and to paint, than the drawing they show."""

    selection_changed = Signal()
    connect_requested = Signal(object, object)
    reconnect_requested = Signal(object, object)
    insert_requested = Signal(object, parts.Spot)
    template_dropped = Signal(str, parts.Spot)
    breakpoint_toggled = Signal(object)
    fold_toggled = Signal(object)
    node_opened = Signal(object)
    edge_opened = Signal()
    nodes_moved = Signal()
    menu_requested = Signal(QPoint)
    _gesture_ended = Signal()
    _stepped_to = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._board = Board()
        self._camera = Camera(self)
        self._lettering = Lettering()
        self._overview = Overview(self._board)
        self._gesture: Gesture | None = None
        self._pressed_at: QPointF | None = None
        """Set until the mouse has moved far enough for a drag."""
        self._menu_point: Point | None = None
        """Where a context menu was last asked for, until the next click."""
        self._space_held = False
        self._frozen = False
        """Set while what is shown is about to be replaced, when only the camera may move."""
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.viewport().setMouseTracking(True)

    def _select(self, selection: Selection) -> None:
        if selection != self._board.selection:
            self._board.selection, self._menu_point = selection, None
            self.setAccessibleDescription(", ".join(self._board.drawing.cards[path].title for path in selection.nodes))
            self.viewport().update()
            self.selection_changed.emit()

    def _hit(self, position: QPointF | QPoint) -> parts.NodeHit | parts.EdgeHit | None:
        point = self._camera.to_scene(QPointF(position))
        return None if self._frozen else parts.hit_at(self._board, point, self._camera.zoom)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        paint_board(painter, self._board, self._camera, self._overview, self._lettering, colours())
        if self._gesture:
            self._gesture.paint(painter, colours())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._gesture and event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._pressed_at, self._menu_point = event.position(), None
            self._gesture = self._gesture_for(event)

    def _gesture_for(self, event: QMouseEvent) -> Gesture:
        board, camera, start = self._board, self._camera, event.position()
        if self._space_held or self._frozen or event.button() == Qt.MouseButton.MiddleButton:
            return Pan(camera, start)
        if event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
            return RubberBand(board, camera, start, self._select)
        hit = self._hit(start)
        select = partial(self._select, hit.selection if hit else Selection())
        if isinstance(hit, parts.EdgeHit) and board.editable:
            return Reconnect(board, camera, start, hit.key, select, self.reconnect_requested.emit)
        if not isinstance(hit, parts.NodeHit):
            return Pan(camera, start, select)
        if hit.part in ("breakpoint", "fold"):
            signal = self.fold_toggled if hit.part == "fold" else self.breakpoint_toggled
            return Pan(camera, start, partial(signal.emit, hit.path))
        if hit.part == "port":
            port = parts.out_port(board, hit.path)
            return Connect(board, camera, port, lambda to: (hit.path, to), lambda e: self.connect_requested.emit(*e))
        if not board.selection.includes(hit.selection):
            select()
        return MoveNodes(board, camera, start, select, self.nodes_moved.emit, self.insert_requested.emit)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._gesture:
            self._hover(self._hit(event.position()))
        elif self._pressed_at is None or (event.position() - self._pressed_at).manhattanLength() >= _SHAKE:
            self._pressed_at = None
            self._gesture.drag(event.position())
            self.viewport().setCursor(self._gesture.cursor)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton and (gesture := self._end_gesture()):
            if self._pressed_at is None:
                gesture.drop()
            else:
                gesture.click()
            self._gesture_ended.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self._hit(event.position())
        if not hit or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        elif isinstance(hit, parts.EdgeHit):
            self._select(hit.selection)
            if self._board.editable:
                self.edge_opened.emit()
        elif hit.part == "body":
            self._select(hit.selection)
            self.node_opened.emit(hit.path)
        else:
            self.mousePressEvent(event)

    def _end_gesture(self) -> Gesture | None:
        gesture, self._gesture = self._gesture, None
        self.viewport().unsetCursor()
        self._light(None)
        return gesture

    def _cancel_gesture(self) -> None:
        if gesture := self._end_gesture():
            gesture.cancel()
            self._gesture_ended.emit()

    def _hover(self, hit: parts.NodeHit | parts.EdgeHit | None) -> None:
        path, part = (hit.path, hit.part) if isinstance(hit, parts.NodeHit) else (None, "body")
        shape = Qt.CursorShape
        cursor = {"body": shape.ArrowCursor, "port": shape.CrossCursor}.get(part, shape.PointingHandCursor)
        self.viewport().setCursor(shape.OpenHandCursor if self._space_held else cursor)
        if path != self._board.hovered:
            self._board.hovered = path
            self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._cancel_gesture()
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            hit = self._hit(event.pos())
            if not hit or not self._board.selection.includes(hit.selection):
                self._select(hit.selection if hit else Selection())
            self._menu_point = self._camera.to_scene(QPointF(event.pos()))
            self.menu_requested.emit(event.globalPos())
        else:
            grips = (self._camera.to_viewport(parts.grip(self._board, path)) for path in self._board.selection.nodes)
            self.menu_requested.emit(self.viewport().mapToGlobal(next(grips, self._camera.middle.toPoint())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._camera.zoom_to(self._camera.zoom * _ZOOM_PER_WHEEL_UNIT ** event.angleDelta().y(), event.position())

    def event(self, event: QEvent) -> bool:
        # The window may use Escape as a shortcut, but a gesture comes first.
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and event.type() == QEvent.Type.ShortcutOverride and self._gesture:
            event.accept()
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            hit = self._hit(event.pos())
            lines = parts.description(self._board, hit) if hit else []
            # Qt guesses whether a tooltip is markup, so it always is, and the text is escaped.
            text = f"<qt>{'<br>'.join(map(html.escape, lines))}</qt>" if lines else ""
            QToolTip.showText(event.globalPos(), text, self)
            return True
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._camera.zoom_to(self._camera.zoom * (1 + event.value()), event.position())
            return True
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape and self._gesture:
            self._cancel_gesture()
        elif key == Qt.Key.Key_Space:
            self._hold_space(True)
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and not self._gesture:
            if path := self._board.neighbour_in_reading_order(1 if key == Qt.Key.Key_Down else -1):
                self._stepped_to.emit(path)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and len(self._board.selection.nodes) == 1:
            self.node_opened.emit(*self._board.selection.nodes)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)
        event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._cancel_gesture()
        self._hold_space(False)
        super().focusOutEvent(event)

    def _hold_space(self, held: bool) -> None:
        self._space_held = held
        if not self._gesture:
            self._hover(None)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        spot = self._spot_of(event)
        event.setAccepted(spot is not None)
        self._light(spot)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._light(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self._light(None)
        if spot := self._spot_of(event):
            event.acceptProposedAction()
            key = bytes(event.mimeData().data(TEMPLATE_MIME).data()).decode(errors="replace")
            self.template_dropped.emit(key, spot)

    def _spot_of(self, event: QDropEvent) -> parts.Spot | None:
        is_taken = self._board.editable and not self._frozen and event.mimeData().hasFormat(TEMPLATE_MIME)
        return parts.spot_at(self._board, self._camera.to_scene(event.position())) if is_taken else None

    def _light(self, spot: parts.Spot | None) -> None:
        self._board.lit_edge, self._board.lit_frame = (spot.edge, spot.graph) if spot else (None, ())
        self.viewport().update()
