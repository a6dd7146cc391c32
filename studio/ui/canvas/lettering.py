"""The canvas's fonts. One object both measures and paints text, so that a name always fits its card."""

from functools import cache, lru_cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from studio.layout.diagram import TextStyle
from studio.layout.geometry import Point
from studio.ui.theme import text_font


class Lettering:
    def __init__(self) -> None:
        self._font = cache(_unhinted_font)
        self._metrics = cache(lambda style: QFontMetricsF(_unhinted_font(style)))
        self.width = lru_cache(maxsize=20_000)(self._width)

    def _width(self, text: str, style: TextStyle) -> float:
        return self._metrics(style).horizontalAdvance(text)

    def elided(self, text: str, style: TextStyle, room: float) -> str:
        if self.width(text, style) <= room:
            return text
        return self._metrics(style).elidedText(text, Qt.TextElideMode.ElideRight, room)

    def write(self, painter: QPainter, text: str, style: TextStyle, colour: str, left_middle: Point) -> None:
        painter.setFont(self._font(style))
        painter.setPen(QColor(colour))
        painter.drawText(QPointF(left_middle.x, left_middle.y + 0.36 * style.pixels), text)

    def write_centred(self, painter: QPainter, text: str, style: TextStyle, colour: str, centre: Point) -> None:
        self.write(painter, text, style, colour, Point(centre.x - self.width(text, style) / 2, centre.y))


def _unhinted_font(style: TextStyle) -> QFont:
    """Hinted text does not scale evenly, and would outgrow its card at some zooms."""
    font = QFont(text_font(style.pixels, bold=style.bold))
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font
