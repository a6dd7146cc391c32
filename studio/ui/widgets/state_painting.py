"""The look of a row in the state tree."""

import math
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPolygonF, QTextLayout, QTextOption

from studio.ui.theme import code_font, colours, text_font
from studio.values.changes import Mark
from studio.values.outline import FoldRow, Row, TextRow

INDENT = 16

_ROW_HEIGHT = 30
_PADDING = 5
_ARROW_DOWN = QPolygonF([QPointF(-3, -2), QPointF(3, -2), QPointF(0, 2.5)])
_ARROW_RIGHT = QPolygonF([QPointF(-2, -3), QPointF(-2, 3), QPointF(2.5, 0)])
_ELIDE, _MIDDLE = Qt.TextElideMode.ElideRight, Qt.AlignmentFlag.AlignVCenter.value


def row_height(row: Row, width: int) -> int:
    if isinstance(row, TextRow):
        return math.ceil(_wrapped(row.text, _text_width(row, width)).boundingRect().height()) + 2 * _PADDING
    return _ROW_HEIGHT


def paint_background(painter: QPainter, box: QRect, row: Row, *, selected: bool, focused: bool) -> None:
    if row.mark is Mark.SAME and not selected:
        return
    palette = colours()
    washes = {Mark.ADDED: palette.green_wash, Mark.CHANGED: palette.blue_wash, Mark.REMOVED: palette.red_wash}
    painter.setPen(QColor(palette.blue if focused else palette.border) if selected else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(washes.get(row.mark, palette.card)))
    painter.drawRoundedRect(QRectF(box).adjusted(0.5, 1.5, -0.5, -1.5), 6, 6)


def paint_text(painter: QPainter, box: QRect, row: TextRow) -> None:
    painter.setPen(colours().text)
    _wrapped(row.text, _text_width(row, box.width())).draw(painter, QPointF(_left(row), box.top() + _PADDING))


def paint_arrow(painter: QPainter, box: QRect, row: Row, *, expanded: bool) -> None:
    arrow = _ARROW_DOWN if expanded else _ARROW_RIGHT
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours().quiet))
    painter.drawPolygon(arrow.translated(_left(row) - 9, box.top() + box.height() / 2))


@lru_cache(maxsize=256)
def note_left(note: str, width: int) -> int:
    return width - 1 - _PADDING - min(math.ceil(QFontMetricsF(text_font(11)).horizontalAdvance(note)) + 1, width // 4)


def paint_cells(painter: QPainter, box: QRect, row: Row, note: str, value_left: int) -> None:
    palette = colours()
    ink = palette.quiet if isinstance(row, FoldRow) else palette.text
    accents = {Mark.ADDED: palette.green, Mark.CHANGED: palette.blue, Mark.REMOVED: palette.red}

    painter.setFont(text_font(11))
    left = note_left(note, box.width())
    _paint_line(painter, box, left, box.right() - _PADDING, note, palette.quiet)

    font, letter_width = _value_font(struck_out=row.mark is Mark.REMOVED)
    painter.setFont(font)
    # Deep rows push their value along, or the key would have no room left.
    value_left = max(value_left, _left(row) + min(painter.fontMetrics().horizontalAdvance(row.label) + 12, 96))
    value_right = left - (14 if note else 0)
    _paint_line(painter, box, _left(row), value_left - 8, row.label, ink)
    limit = int((value_right - value_left) / letter_width)
    _paint_line(painter, box, value_left, value_right, row.summary(limit), accents.get(row.mark, ink))


@cache
def _value_font(*, struck_out: bool) -> tuple[QFont, float]:
    font = QFont(code_font())
    font.setStrikeOut(struck_out)
    return font, QFontMetricsF(font).horizontalAdvance("0")


def _paint_line(painter: QPainter, box: QRect, left: int, right: int, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    shown = painter.fontMetrics().elidedText(text, _ELIDE, right - left + 1)
    painter.drawText(left, box.top(), right - left + 1, box.height(), _MIDDLE, shown)


def _left(row: Row) -> int:
    return INDENT + _left(row.parent) if row.parent else 4


def _text_width(row: TextRow, width: int) -> int:
    return max(width - _left(row) - 2 * _PADDING, 60)


@lru_cache(maxsize=64)
def _wrapped(text: str, width: int) -> QTextLayout:
    layout = QTextLayout(text.replace("\r\n", "\n").replace("\n", "\N{LINE SEPARATOR}"), code_font())
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    top = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        line.setPosition(QPointF(0, top))
        top += line.height() + 2
    layout.endLayout()
    return layout
