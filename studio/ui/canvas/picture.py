"""Saves the board as a picture, painted by the same code as the canvas."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QColor, QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from studio.layout.export import png_scale, write_export
from studio.layout.geometry import Box
from studio.ui.canvas.board import Board, Selection
from studio.ui.canvas.detail import DetailPainter
from studio.ui.canvas.ink import rect_of
from studio.ui.canvas.lettering import Lettering
from studio.ui.theme import colours

PICTURE_SUFFIXES = (".svg", ".png")
_MARGIN = 24


def take_picture(board: Board, lettering: Lettering, file: Path) -> Callable[[], None]:
    """Paints all of the graph, with its marks but without the selection. Any thread may call the result to save it."""
    area = Box(*map(round, board.drawing.bounds.grown(_MARGIN)))

    def paint(device: QPaintDevice, scale: float) -> None:
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            painter.translate(-area.left, -area.top)
            painter.fillRect(rect_of(area), QColor(colours().canvas))
            untouched = replace(board, selection=Selection(), hovered=None)
            DetailPainter(painter, untouched, colours(), lettering).paint(list(board.drawing.boxes), area)

    size = rect_of(area).size()
    if file.suffix.lower() == ".svg":
        svg = QSvgGenerator()
        output = QBuffer()
        svg.setOutputDevice(output)
        svg.setResolution(96)
        svg.setTitle(file.stem)
        svg.setDescription("")
        svg.setSize(size.toSize())
        svg.setViewBox(QRectF(0, 0, area.width, area.height))
        paint(svg, 1)
        return partial(write_export, file, bytes(output.data().data()))
    image = QImage((size * png_scale(area)).toSize(), QImage.Format.Format_RGB32)
    paint(image, png_scale(area))
    return partial(_save_png, image, file)


def _save_png(image: QImage, file: Path) -> None:
    output = QBuffer()
    QImageWriter(output, b"png").write(image)
    write_export(file, bytes(output.data().data()))
