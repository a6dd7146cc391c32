"""Shows words beside a widget's content: in its place when there is none, or in a tooltip."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from studio.printable import printable
from studio.ui.theme import colours, text_font


def paint_notice(viewport: QWidget, text: str) -> None:
    with QPainter(viewport) as painter:
        painter.setFont(text_font())
        painter.setPen(colours().quiet)
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(viewport.rect().adjusted(24, 8, -24, -8), flags, text)


def as_tooltip(text: str) -> str:
    """Qt takes a tooltip for HTML whenever it looks like HTML, so users' text is always escaped."""
    return f'<p style="white-space: pre-wrap">{escape(printable(text))}</p>' if text else ""
