"""The geometry and the look of the timeline, in coordinates that ignore scrolling."""

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPainterPath, QPen

from studio.ui.theme import colours, text_font
from studio.ui.widgets.lanes import Dot, Lanes, Place

COLUMN_WIDTH = 90
LANE_HEIGHT = 64
NAMES_WIDTH = 100
RULER_HEIGHT = 26

_DOT_TOP = 16
_LABEL_WIDTH = COLUMN_WIDTH - 18
# Each status has a sign as well as a colour. These are its strokes, around the centre of the dot.
_SIGNS: dict[str, list[list[tuple[float, float]]]] = {
    "paused": [[(-2, -3), (-2, 3)], [(2, -3), (2, 3)]],
    "waiting": [[(0, -4), (0, 0.5), (3, 2)]],
    "failed": [[(-3, -3), (3, 3)], [(-3, 3), (3, -3)]],
    "done": [[(-3.5, 0), (-1, 2.7), (3.5, -2.5)]],
}


def cell(place: Place) -> QRect:
    left, top = NAMES_WIDTH + place.column * COLUMN_WIDTH, RULER_HEIGHT + place.lane * LANE_HEIGHT
    return QRect(left, top, COLUMN_WIDTH, LANE_HEIGHT)


def centre(place: Place) -> QPoint:
    return cell(place).topLeft() + QPoint(COLUMN_WIDTH // 2, _DOT_TOP)


def place_at(point: QPoint) -> Place:
    return Place((point.y() - RULER_HEIGHT) // LANE_HEIGHT, (point.x() - NAMES_WIDTH) // COLUMN_WIDTH)


class TimelinePainting:
    """One painting of the part of the lanes that lies in `view`."""

    def __init__(self, painter: QPainter, lanes: Lanes, view: QRect, selected: Place | None) -> None:
        self._painter, self._lanes, self._view, self._selected = painter, lanes, view, selected
        self._colours = colours()
        first, last = place_at(view.topLeft()), place_at(view.bottomRight())
        self._rows = range(max(first.lane, 0), min(last.lane + 1, len(lanes.lanes)))
        # One column more, for the lines that lead out of view.
        self._columns = range(max(first.column, 0), min(last.column + 2, lanes.columns))

    def paint(self) -> None:
        view = self._view
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._painter.translate(-view.topLeft())
        self._painter.setClipRect(view.adjusted(NAMES_WIDTH, RULER_HEIGHT, 0, 0))
        self._paint_lines()
        for place in (Place(row, column) for row in self._rows for column in self._columns):
            if step := self._lanes.at(place):
                self._paint_dot(step, place)
                self._paint_label(step, place)
        self._painter.setClipRect(view.adjusted(NAMES_WIDTH, 0, 0, 0))
        self._paint_numbers()
        self._painter.setClipRect(view.adjusted(0, RULER_HEIGHT, 0, 0))
        self._paint_names()

    def _lane_colour(self, row: int) -> str:
        return self._colours.violet if row else self._colours.blue

    def _paint_lines(self) -> None:
        for column in self._columns:
            for source, target in self._lanes.forks.get(column, ()):
                if source < self._rows.stop and target >= self._rows.start:
                    curve = _fork_curve(centre(Place(source, column - 1)), centre(Place(target, column)))
                    self._painter.strokePath(curve, _pen(self._colours.violet, 2))
        for row in self._rows:
            lane = self._lanes.lanes[row]
            first, last = max(lane.first_column, self._columns.start - 1), min(lane.last_column, self._columns.stop)
            if first < last:
                self._painter.setPen(_pen(self._lane_colour(row), 2))
                self._painter.drawLine(centre(Place(row, first)), centre(Place(row, last)))

    def _paint_dot(self, step: Dot, place: Place) -> None:
        painter, palette, middle = self._painter, self._colours, QPointF(centre(place))
        colour = {"waiting": palette.amber, "failed": palette.red}.get(step.status or "", self._lane_colour(place.lane))
        hollow = step.kind != "step"
        if place == self._selected:
            painter.setPen(_pen(colour, 1.8))
            painter.setBrush(QColor(palette.panel))
            painter.drawEllipse(middle, 12.5, 12.5)
        radius = 7.5 if step.status else 6.5
        painter.setPen(_pen(colour, 2))
        painter.setBrush(QColor(palette.panel if hollow else colour))
        painter.drawEllipse(middle, radius, radius)
        painter.setPen(_pen(colour if hollow else palette.on_accent, 1.7))
        for stroke in _SIGNS.get(step.status or "", ()):
            painter.drawPolyline([middle + QPointF(x, y) for x, y in stroke])

    def _paint_label(self, step: Dot, place: Place) -> None:
        painter = self._painter
        painter.setFont(text_font(12, bold=place == self._selected))
        painter.setPen(self._colours.text)
        text = on_two_lines(" ".join(step.label.split()), painter.fontMetrics(), _LABEL_WIDTH)
        painter.drawText(cell(place).adjusted(0, _DOT_TOP + 15, 0, 0), Qt.AlignmentFlag.AlignHCenter, text)

    def _paint_numbers(self) -> None:
        self._painter.setFont(text_font(11))
        self._painter.setPen(self._colours.quiet)
        for column in self._columns:
            box = QRectF(cell(Place(0, column)).left(), self._view.top() + 10, COLUMN_WIDTH, RULER_HEIGHT - 10)
            self._painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(column))

    def _paint_names(self) -> None:
        for row in self._rows:
            current = self._selected is not None and self._selected.lane == row
            self._painter.setFont(text_font(12, bold=current))
            self._painter.setPen(self._colours.text if current else self._colours.quiet)
            box = QRect(self._view.left() + 16, cell(Place(row, 0)).top(), NAMES_WIDTH - 16, 2 * _DOT_TOP)
            name = self._lanes.lanes[row].name
            fitting = self._painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, box.width())
            self._painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, fitting)


def on_two_lines(text: str, metrics: QFontMetrics, width: int) -> str:
    """Breaks after an underscore or a space, where there is one."""
    if metrics.horizontalAdvance(text) <= width:
        return text
    first = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width).removesuffix("…")
    end = max(first.rfind("_"), first.rfind(" ")) + 1
    end = end if end > 1 else len(first)
    return f"{text[:end].rstrip()}\n{metrics.elidedText(text[end:], Qt.TextElideMode.ElideRight, width)}"


def _fork_curve(start: QPoint, end: QPoint) -> QPainterPath:
    """Descends in the gap between two columns, so that it crosses no label however many lanes it passes."""
    gap, bend = (start.x() + end.x()) / 2, LANE_HEIGHT / 2
    lean = 9 if end.y() - start.y() == LANE_HEIGHT else 0
    path = QPainterPath(start)
    path.cubicTo(gap - 24, start.y(), gap - lean, start.y() + 14, gap, start.y() + bend)
    path.lineTo(gap, end.y() - bend)
    path.cubicTo(gap + lean, end.y() - 14, gap + 24, end.y(), end.x(), end.y())
    return path


def _pen(colour: str, width: float) -> QPen:
    return QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
