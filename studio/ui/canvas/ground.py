"""The dotted ground, which lets the eye follow a pan."""

import math

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from studio.layout.geometry import Box
from studio.palette import Palette
from studio.ui.canvas import ink

_SPACING = 24
_LEAST_PIXELS_APART = 16


def paint_ground(painter: QPainter, area: Box, zoom: float, palette: Palette) -> None:
    painter.fillRect(ink.rect_of(area.grown(2 / zoom)), QColor(palette.canvas))
    spacing = _SPACING * 2 ** max(0, math.ceil(math.log2(_LEAST_PIXELS_APART / (_SPACING * zoom))))

    def steps(low: float, high: float) -> range:
        return range(math.floor(low / spacing) * spacing, math.ceil(high), spacing)

    dot = ink.pen(palette.border, painter.device().devicePixelRatio())
    dot.setCosmetic(True)
    painter.save()
    painter.setPen(dot)
    row = QPolygonF([QPointF(x, 0) for x in steps(area.left, area.right)])
    for y in steps(area.top, area.bottom):
        painter.drawPoints(row.translated(0, y))
    painter.restore()
