"""The few shapes that the canvas is painted with."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen

from studio.layout.geometry import Box, Curve, Point
from studio.palette import Palette
from studio.ui.canvas.marks import Status

_DASHES = {"solid": [], "dashed": [6, 3.5], "dotted": [1.6, 3]}


def rect_of(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.width, box.height)


def box_of(rect: QRectF) -> Box:
    return Box(rect.left(), rect.top(), rect.right(), rect.bottom())


def status_colour(status: Status, palette: Palette) -> str | None:
    """Only for a node that needs a look now. One that has run says so with its badge."""
    colours = {"next": palette.blue, "running": palette.green, "waiting": palette.amber, "failed": palette.red}
    return palette.amber if status == "untested" else colours.get(status)


def heated(colour: str, heat: float, palette: Palette) -> str:
    """Never so far that text on it is hard to read."""
    cold, hot, share = QColor(colour), QColor(palette.green), 0.38 * heat
    parts = ((cold.red(), hot.red()), (cold.green(), hot.green()), (cold.blue(), hot.blue()))
    return "#" + "".join(f"{round(start + (end - start) * share):02x}" for start, end in parts)


@lru_cache
def pen(colour: str, width: float = 1, style: str = "solid", *, is_cosmetic: bool = False) -> QPen:
    """Pens are shared, so leave it as it is. A cosmetic one has the same width at any zoom."""
    result = QPen(QColor(colour), width)
    result.setCosmetic(is_cosmetic)
    result.setCapStyle(Qt.PenCapStyle.FlatCap)
    if dashes := _DASHES[style]:
        result.setDashPattern([length / width for length in dashes])
    return result


def rounded(painter: QPainter, box: Box, radius: float, fill: str | None, outline: QPen | None = None) -> None:
    painter.setPen(outline or Qt.PenStyle.NoPen)
    painter.setBrush(QBrush(QColor(fill)) if fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect_of(box), radius, radius)


def disc(painter: QPainter, centre: Point, radius: float, fill: str, outline: QPen) -> None:
    rounded(painter, Box.centred(centre, 2 * radius, 2 * radius), radius, fill, outline)


def stroke(painter: QPainter, curves: Sequence[Curve], line: QPen) -> None:
    path = QPainterPath(QPointF(*curves[0].start))
    for _, start_handle, end_handle, end in curves:
        path.cubicTo(*start_handle, *end_handle, *end)
    painter.strokePath(path, line)


def triangle(painter: QPainter, base: Point, tip: Point, half_width: float, colour: str) -> None:
    heading = tip.minus(base).unit()
    across = Point(-heading.y, heading.x)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    corners = tip, base.plus(across, half_width), base.plus(across, -half_width)
    painter.drawConvexPolygon([QPointF(*corner) for corner in corners])


def arrow(painter: QPainter, curves: Sequence[Curve], line: QPen) -> None:
    """The last curve is the arrowhead."""
    stroke(painter, curves[:-1], line)
    triangle(painter, curves[-1].start, curves[-1].end, 4.2, line.color().name())


def pushpin(painter: QPainter, centre: Point, colour: str) -> None:
    stroke(painter, [Curve.line(centre, centre.plus(Point(-3.5, 3.5)))], pen(colour, 1.3))
    disc(painter, centre.plus(Point(1.2, -1.2)), 2.4, colour, pen(colour))


def padlock(painter: QPainter, centre: Point, colour: str) -> None:
    rounded(painter, Box.centred(centre.plus(Point(0, -1.5)), 4.6, 7), 2.3, None, pen(colour, 1.2))
    rounded(painter, Box.centred(centre.plus(Point(0, 2)), 8, 6), 1.3, colour)
