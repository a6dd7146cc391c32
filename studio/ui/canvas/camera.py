"""Which part of the scene a view shows."""

from collections.abc import Collection

from PySide6.QtCore import QObject, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QGraphicsView, QWidget

from studio.layout.geometry import Box, Point
from studio.ui.canvas.ink import box_of, rect_of

_CLOSEST = 3.0
_FARTHEST = 0.1
_MARGIN = 10
_EXTENT = 1e7


class Camera(QObject):
    changed = Signal()

    def __init__(self, view: QGraphicsView) -> None:
        super().__init__(view)
        self._view = view
        self._farthest = _FARTHEST
        self.covers: list[QWidget] = []
        """What lies over the view, at its top or bottom."""
        self.is_framed = True
        """Whether the view is still as the framing left it."""
        # Far larger than any graph, so that panning never meets an end.
        view.setSceneRect(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)

    @property
    def zoom(self) -> float:
        return self._view.transform().m11()

    @property
    def view(self) -> Box:
        return box_of(QRectF(self._view.viewport().rect()))

    @property
    def area(self) -> Box:
        return self._under(self.view)

    @property
    def middle(self) -> QPointF:
        return QPointF(*self.view.centre)

    def to_scene(self, position: QPointF) -> Point:
        point = self._view.viewportTransform().inverted()[0].map(position)
        return Point(point.x(), point.y())

    def to_viewport(self, point: Point) -> QPoint:
        return self._view.mapFromScene(QPointF(*point))

    def pin(self, point: Point, position: QPointF, zoom: float | None = None) -> None:
        """Puts a point of the scene at a position in the viewport."""
        zoom = zoom or self.zoom
        self._view.setTransform(QTransform.fromScale(zoom, zoom))
        self._view.horizontalScrollBar().setValue(round(point.x * zoom - position.x()))
        self._view.verticalScrollBar().setValue(round(point.y * zoom - position.y()))
        self.is_framed = False
        self.changed.emit()

    def zoom_to(self, zoom: float, anchor: QPointF) -> None:
        self.pin(self.to_scene(anchor), anchor, min(max(zoom, self._farthest), _CLOSEST))

    def shows(self, box: Box) -> bool:
        return rect_of(self.area).contains(rect_of(box))

    def look_at(self, box: Box, bounds: Box, zoom: float) -> None:
        """Puts a box in the middle, or as near to it as leaves no room bare that the rest of `bounds` could fill."""
        room = self._room_clear_of(self._covered)

        def middle(wish: float, low: float, high: float, extent: float) -> float:
            half = min(extent / zoom, high - low) / 2
            return min(max(wish, low + half), high - half)

        x = middle(box.centre.x, bounds.left, bounds.right, room.width)
        y = middle(min(box.centre.y, box.top + room.height / zoom / 3), bounds.top, bounds.bottom, room.height)
        self.pin(Point(x, y), QPointF(*room.centre), zoom)

    def fit(self, bounds: Box, cards: Collection[Box]) -> None:
        """Shows all of `bounds`, as large as it can be with no card behind a cover."""
        avoided: set[Box] = set()
        while True:
            room = self._room_clear_of(avoided)
            zoom = max(min(1, room.width / bounds.width, room.height / bounds.height), 1e-4)
            self.pin(bounds.centre, QPointF(*room.centre), zoom)
            hiding = {each for each in self._covered - avoided if any(map(self._under(each).overlaps, cards))}
            if not hiding:
                break
            avoided |= hiding
        self._farthest = min(_FARTHEST, zoom / 2)

    def is_covered(self, box: Box) -> bool:
        return any(self._under(each).overlaps(box) for each in self._covered)

    @property
    def _covered(self) -> set[Box]:
        return {box_of(each.geometry().toRectF()) for each in self.covers}

    def _room_clear_of(self, covered: Collection[Box]) -> Box:
        room, middle = self.view.grown(-_MARGIN), self.view.centre.y
        top = max([room.top, *(each.bottom + _MARGIN / 2 for each in covered if each.bottom < middle)])
        bottom = min([room.bottom, *(each.top - _MARGIN / 2 for each in covered if each.top > middle)])
        return room._replace(top=top, bottom=bottom)

    def _under(self, part_of_view: Box) -> Box:
        return box_of(self._view.viewportTransform().inverted()[0].mapRect(rect_of(part_of_view)))
