"""Paints a whole graph in a few batched calls, for the minimap and for views too far out to read."""

from itertools import pairwise

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import EdgeKey
from studio.layout.drawing import Drawing, Route
from studio.palette import Palette
from studio.ui.canvas import ink
from studio.ui.canvas.board import Board


class Overview:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._drawing = Drawing()
        self._cards: dict[NodePath, QRectF] = {}
        self._frames: list[QRectF] = []
        self._routes: dict[EdgeKey, Route] = {}
        self._lines: dict[EdgeKey, list[QLineF]] = {}

    def paint_nodes(self, painter: QPainter, palette: Palette) -> None:
        self._follow_drawing()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(ink.pen(palette.violet, 0))
        painter.drawRects(self._frames)
        colours = {
            path: ink.status_colour(mark.status, palette) or palette.green
            for path, mark in self._board.marks.nodes.items()
            if mark.status != "idle"
        }
        colours |= {path: getattr(palette, tag.tone) for path, tag in self._board.marks.pins.items()}
        colours |= dict.fromkeys(self._board.selection.nodes, palette.blue)
        batches = {palette.quiet: list(self._cards.values())}
        for path, colour in colours.items():
            if path in self._cards:
                batches.setdefault(colour, []).append(self._cards[path])
        for colour, rects in batches.items():
            # The hairline keeps a card in sight when it is smaller than a pixel.
            painter.setPen(ink.pen(colour, 0))
            painter.setBrush(QColor(colour))
            painter.drawRects(rects)

    def paint_edges(self, painter: QPainter, palette: Palette) -> None:
        if (routes := self._board.drawing.routes) is not self._routes:
            # A drag changes only a few of them in each frame.
            self._lines = {
                key: self._lines[key] if self._routes.get(key) is route else _lines_of(route)
                for key, route in routes.items()
            }
            self._routes = routes
        lines = self._lines
        batches = (palette.border, lines), (palette.green, self._board.marks.taken)
        for colour, keys in (*batches, (palette.blue, self._board.selection.edges)):
            painter.setPen(ink.pen(colour, 0))
            painter.drawLines([line for key in keys for line in lines.get(key, ())])

    def _follow_drawing(self) -> None:
        drawing = self._board.drawing
        if drawing is not self._drawing:
            boxes, rects, self._drawing = self._drawing.boxes, self._cards, drawing
            self._cards = {
                path: rects[path] if boxes.get(path) is box and path in rects else ink.rect_of(box)
                for path, box in drawing.boxes.items()
            }
            self._frames = [self._cards.pop(path) for path, card in drawing.cards.items() if card.inside]


def _lines_of(route: Route) -> list[QLineF]:
    return [QLineF(*start, *end) for start, end in pairwise(curve.start for curve in route.curves[1:])]
