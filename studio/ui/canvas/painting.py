"""Paints the board in as much detail as can be read at the zoom, on a dotted ground that lets the eye follow a pan."""

import math

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from studio.layout.geometry import Box
from studio.palette import Palette
from studio.ui.canvas import ink
from studio.ui.canvas.board import Board
from studio.ui.canvas.camera import Camera
from studio.ui.canvas.detail import DetailPainter
from studio.ui.canvas.lettering import Lettering
from studio.ui.canvas.overview import Overview

_LEAST_ZOOM_FOR_SMALL_PRINT = 0.595
_LEAST_ZOOM_FOR_NAMES = 0.2
_MOST_CARDS_WITH_NAMES = 160
_STALE_OPACITY = 0.5
_DOT_SPACING = 24
_LEAST_PIXELS_BETWEEN_DOTS = 16


def paint_board(
    painter: QPainter, board: Board, camera: Camera, overview: Overview, lettering: Lettering, palette: Palette
) -> None:
    area, zoom = camera.area, camera.zoom
    _paint_ground(painter, area, zoom, palette)
    painter.setOpacity(_STALE_OPACITY if board.stale else 1)
    # Handles and stubs reach beyond their card.
    near = area.grown(40)
    paths = board.drawing.cards_in(near)
    if zoom < _LEAST_ZOOM_FOR_NAMES or len(paths) > _MOST_CARDS_WITH_NAMES:
        overview.paint_edges(painter, palette)
        overview.paint_nodes(painter, palette)
    else:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        DetailPainter(painter, board, palette, lettering, zoom < _LEAST_ZOOM_FOR_SMALL_PRINT).paint(paths, near)


def _paint_ground(painter: QPainter, area: Box, zoom: float, palette: Palette) -> None:
    painter.fillRect(ink.rect_of(area.grown(2 / zoom)), QColor(palette.canvas))
    spacing = _DOT_SPACING * 2 ** max(0, math.ceil(math.log2(_LEAST_PIXELS_BETWEEN_DOTS / (_DOT_SPACING * zoom))))

    def steps(low: float, high: float) -> range:
        return range(math.floor(low / spacing) * spacing, math.ceil(high), spacing)

    painter.save()
    painter.setPen(ink.pen(palette.border, painter.device().devicePixelRatio(), is_cosmetic=True))
    row = QPolygonF([QPointF(x, 0) for x in steps(area.left, area.right)])
    for y in steps(area.top, area.bottom):
        painter.drawPoints(row.translated(0, y))
    painter.restore()
