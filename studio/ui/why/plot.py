"""A number from step to step."""

from itertools import chain, pairwise
from operator import itemgetter

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from studio.runner.threads.thread import Step
from studio.ui.theme import colours, text_font

_MOST_DOTS = 80
_MOST_CORNERS = 600


class Plot(QWidget):
    chosen = Signal(object)
    """The step nearest to a click."""

    def __init__(self) -> None:
        super().__init__()
        self.points: list[tuple[Step, float]] = []
        self._selected: Step | None = None
        self._steps, self._values = (0, 0), (0.0, 0.0)
        self._drawn: list[tuple[int, float]] = []
        self.setAccessibleName("Plot")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_points(self, points: list[tuple[Step, float]]) -> None:
        """Each value holds until the next. Fewer than two make no plot."""
        self.points = points
        self.setVisible(len(points) > 1)
        if points:
            values = [value for _, value in points]
            self._steps, self._values = (points[0][0].number, points[-1][0].number), (min(values), max(values))
            self._drawn = _extremes([(step.number, value) for step, value in points])
        self.update()

    def mark(self, step: Step | None) -> None:
        self._selected = step
        self.update()

    def position_of(self, number: int, value: float) -> QPointF:
        area, (first, last), (low, high) = self._area(), self._steps, self._values
        across, up = (number - first) / (last - first or 1), (value - low) / (high - low) if high > low else 0.5
        return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = event.position().x()
        self.chosen.emit(min(self.points, key=lambda each: abs(self.position_of(each[0].number, 0).x() - x))[0])

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, area, align = colours(), self._area(), Qt.AlignmentFlag
        corners = [self.position_of(*point) for point in self._drawn]
        with QPainter(self) as painter:
            painter.setFont(text_font(11))
            for value in self._values:
                y = self.position_of(0, value).y()
                painter.setPen(palette.border)
                painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
                painter.setPen(palette.quiet)
                painter.drawText(QRectF(0, y - 8, area.left() - 8, 16), align.AlignRight, f"{value:.5g}")
            below = QRectF(area.left(), area.bottom() + 6, area.width(), 16)
            for number, side in zip(self._steps, (align.AlignLeft, align.AlignRight), strict=True):
                painter.drawText(below, side, f"step {number:,}")
            if self._selected and self._steps[0] <= self._selected.number <= self._steps[1]:
                x = self.position_of(self._selected.number, 0).x()
                painter.setPen(QPen(QColor(palette.quiet), 1, Qt.PenStyle.DashLine))
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
            is_sparse = len(corners) <= _MOST_DOTS
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, is_sparse)
            painter.setPen(QPen(QColor(palette.blue), 1.6 if is_sparse else 1))
            painter.setBrush(QColor(palette.blue))
            held = [QPointF(after.x(), before.y()) for before, after in pairwise(corners)]
            painter.drawPolyline([*chain.from_iterable(zip(corners, held, strict=False)), *corners[-1:]])
            for corner in corners if is_sparse else ():
                painter.drawEllipse(corner, 2.5, 2.5)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(56, 10, -10, -24)


def _extremes(points: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """Thins a long series to the lowest and highest point of each stretch, so that no spike is lost."""
    size = len(points) * 2 // _MOST_CORNERS + 1
    stretches = (points[at : at + size] for at in range(0, len(points), size))
    return sorted({pick(each, key=itemgetter(1)) for each in stretches for pick in (min, max)})
