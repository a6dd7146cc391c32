"""What a conversation paints around its text: each card's ground, and the small controls at its top."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from studio.ui.theme import colours, text_font
from studio.values.conversation import Passage

_HEIGHT, _ROOM = 20, 6


class Control(NamedTuple):
    """A shortcut, for the mouse, to a command that is in a menu too. With nothing to perform it is a label."""

    text: str
    perform: Callable[[], object] | None = None
    tip: str = ""


def placed(controls: Sequence[Control], passage: Passage, box: QRectF) -> Iterator[tuple[Control, QRectF]]:
    # A tool call's heading takes the whole line, so its controls sit on its border.
    right, top = box.right() - _ROOM, box.top() + (-_HEIGHT / 2 - 1 if passage.kind == "tool" else 6)
    for control in reversed(controls):
        width = QFontMetrics(_font(control)).horizontalAdvance(control.text) + 2 * _ROOM
        right -= width
        yield control, QRectF(right, top, width, _HEIGHT)


def _font(control: Control) -> QFont:
    is_arrow = len(control.text) == 1
    return text_font(15 if is_arrow else 11, bold=is_arrow)


def paint_ground(
    painter: QPainter, passage: Passage, box: QRectF, ornaments: Iterable[tuple[str, QRectF]], *, is_selected: bool
) -> None:
    palette = colours()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(palette.card) if passage.kind == "human" else Qt.BrushStyle.NoBrush)
    if passage.kind == "tool":
        painter.setPen(palette.red if passage.failed else palette.border)
        painter.setBrush(QColor(palette.red_wash if passage.failed else palette.canvas))
    if is_selected:
        painter.setPen(palette.blue)
    painter.drawRoundedRect(box, 8, 8)
    painter.setPen(Qt.PenStyle.NoPen)
    for kind, area in ornaments:
        painter.setBrush(QColor(palette.canvas if kind == "code" else palette.border))
        painter.drawRoundedRect(area, *(6, 6) if kind == "code" else (0, 0))


def paint_controls(painter: QPainter, passage: Passage, controls: Iterable[tuple[Control, QRectF]]) -> None:
    palette = colours()
    for control, area in controls:
        painter.setFont(_font(control))
        painter.fillRect(area, QColor(palette.card if passage.kind == "human" else palette.panel))
        painter.setPen(palette.blue if control.perform else palette.quiet)
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, control.text)
