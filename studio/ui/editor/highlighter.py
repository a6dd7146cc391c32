"""Colours the lines in view. `QSyntaxHighlighter` would do the whole file first, and stall the window."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QColor, QTextBlock, QTextLayout

from studio.text.lexing import Span, spans_of
from studio.ui.theme import colours

if TYPE_CHECKING:
    from pygments.lexer import Lexer


def highlight(blocks: list[QTextBlock], source: str, lexer: "Lexer | None") -> None:
    first, palette = blocks[0].blockNumber(), colours()
    spans = spans_of(source, range(first, first + len(blocks)), lexer) if lexer else {}
    for line, block in enumerate(blocks, first):
        own = spans.get(line, [])
        # A block remembers its look, so that a keystroke lays out one line and not all in view.
        look = hash((block.text(), palette.text, *own)) & 0x7FFF_FFFF
        if block.userState() != look:
            block.setUserState(look)
            block.layout().setFormats([_format(span, getattr(palette, span.colour)) for span in own])
            block.document().markContentsDirty(block.position(), block.length())


def _format(span: Span, colour: str) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start, made.length = span.start, span.length
    made.format.setForeground(QColor(colour))
    return made
