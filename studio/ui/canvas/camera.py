"""Which part of the scene a view shows."""

from collections.abc import Collection

from PySide6.QtCore import QObject, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QTransform
from PySide6.QtWidgets import QGraphicsView

from studio.layout.geometry import Box, Point
from studio.ui.canvas.ink import box_of, rect_of

_CLOSEST = 3.0
_FARTHEST = 0.1
_MARGIN = 18
_EXTENT = 1e7


class Camera(QObject):
    changed = Signal()

    def __init__(self, view: QGraphicsView) -> None:
        super().__init__(view)
        self._view = view
        self._farthest = _FARTHEST
        self.fitted = True
        """Whether the view is still as `fit` left it."""
        # Far larger than any graph, so that panning never meets an end.
        view.setSceneRect(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)

    @property
    def zoom(self) -> float:
        return self._view.transform().m11()

    @property
    def area(self) -> Box:
        return box_of(self._view.viewportTransform().inverted()[0].mapRect(QRectF(self._view.viewport().rect())))

    @property
    def middle(self) -> QPointF:
        return QRectF(self._view.viewport().rect()).center()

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
        self.fitted = False
        self.changed.emit()

    def zoom_to(self, zoom: float, anchor: QPointF) -> None:
        self.pin(self.to_scene(anchor), anchor, min(max(zoom, self._farthest), _CLOSEST))

    def shows(self, box: Box) -> bool:
        return rect_of(self.area).contains(rect_of(box))

    def reveal(self, box: Box) -> None:
        if not self.shows(box):
            self.pin(Point(box.centre.x, min(box.centre.y, box.top + self.area.height / 3)), self.middle)

    def fit(self, bounds: Box, cards: Collection[Box], controls: Box) -> None:
        """Shows all of `bounds`, as large as it can be with no card behind the controls at the bottom."""
        whole = box_of(QRectF(self._view.viewport().rect())).grown(-_MARGIN)
        for room in (whole, whole._replace(bottom=controls.top - _MARGIN / 2)):
            zoom = max(min(1, room.width / bounds.width, room.height / bounds.height), 1e-4)
            self.pin(bounds.centre, QPointF(*room.centre), zoom)
            hidden = box_of(self._view.viewportTransform().inverted()[0].mapRect(rect_of(controls)))
            if not any(map(hidden.overlaps, cards)):
                break
        self._farthest = min(_FARTHEST, self.zoom / 2)
        self.fitted = True
