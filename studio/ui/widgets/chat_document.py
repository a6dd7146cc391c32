"""Writes passages into a text document. Users' words go in as plain text, never as markup."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument

from studio.ui.theme import code_font, colours, text_font
from studio.values.conversation import Passage
from studio.values.preview import counted

PassageKey: TypeAlias = tuple[int, int]
"""The index of a message, and which of its passages this is."""

_SIDE = 12
_PADDING = 9
_GAP = 8
_SPEECH_LIMIT = 4000
_TOOL_LIMIT = 400
_GROWTH_PER_UNFOLDING = 5


@dataclass(frozen=True)
class Card:
    """A passage, and the blocks of the document that hold it."""

    key: PassageKey
    passage: Passage
    first_block: int
    last_block: int

    def box(self, document: QTextDocument, width: int) -> QRectF:
        layout = document.documentLayout()
        top = layout.blockBoundingRect(document.findBlockByNumber(self.first_block)).top() - _PADDING
        bottom = layout.blockBoundingRect(document.findBlockByNumber(self.last_block)).bottom() + _PADDING
        return QRectF(0.5, round(top) + 0.5, width - 1, round(bottom - top) - 1)


class ChatWriter:
    def __init__(self, document: QTextDocument, unfolded: Mapping[PassageKey, int]) -> None:
        """`unfolded` says how often "Show more" was chosen on each passage."""
        self._cursor = QTextCursor(document)
        self._unfolded = unfolded
        palette = colours()
        self._heading = _style(text_font(11, bold=True), palette.quiet)
        self._speech = _style(text_font(), palette.text)
        self._aside = _style(text_font(12), palette.quiet)
        self._call = _style(code_font(), palette.text)
        self._result = _style(code_font(), palette.quiet)
        self._failure = _style(code_font(), palette.red)
        self._link = _style(text_font(12), palette.blue)
        self._link.setAnchor(True)
        self._first_line, self._next_line = _margins(2 * _PADDING + _GAP), _margins(4)

    def write(self, passages: list[Passage], earlier: int, later: int) -> list[Card]:
        """Replaces the document. `earlier` and `later` count the messages that are left out."""
        cursor = self._cursor
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.removeSelectedText()
        self._write_edge(earlier, "earlier message", top=0)
        cards: list[Card] = []
        seen: Counter[int] = Counter()
        for passage in passages:
            seen[passage.message] += 1
            first = cursor.blockNumber() + 1
            key = (passage.message, seen[passage.message])
            self._write_passage(passage, key, len(cards))
            cards.append(Card(key, passage, first, cursor.blockNumber()))
        cursor.insertBlock()
        self._write_edge(later, "later message", top=_PADDING + _GAP)
        cursor.endEditBlock()
        return cards

    def _write_edge(self, count: int, noun: str, top: int) -> None:
        block = _margins(top)
        block.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._cursor.setBlockFormat(block)
        self._cursor.setBlockCharFormat(self._aside if count else _style(text_font(1), colours().quiet))
        self._cursor.insertText(counted(count, noun) if count else "", self._aside)

    def _write_passage(self, passage: Passage, key: PassageKey, number: int) -> None:
        tool = passage.kind == "tool"
        limit = (_TOOL_LIMIT if tool else _SPEECH_LIMIT) * _GROWTH_PER_UNFOLDING ** self._unfolded.get(key, 0)
        first_line = self._first_line if number else _margins(_PADDING + 2)
        hidden = self._write_line(first_line, passage.heading, self._call if tool else self._heading, limit)
        if passage.failed:
            hidden += self._write_line(self._next_line, f"Failed: {passage.text}", self._failure, limit)
        elif passage.text:
            style = self._result if tool else self._aside if passage.kind == "other" else self._speech
            hidden += self._write_line(self._next_line, passage.text, style, limit)
        if hidden:
            self._link.setAnchorHref(f"more:{number}")
            self._write_line(self._next_line, f"Show more ({counted(hidden, 'character')} left)", self._link, limit)

    def _write_line(self, block: QTextBlockFormat, text: str, style: QTextCharFormat, limit: int) -> int:
        """Writes up to `limit` characters as one block, and says how many are left."""
        shown = "\N{LINE SEPARATOR}".join(text[:limit].splitlines())
        self._cursor.insertBlock(block, self._aside)
        self._cursor.insertText(shown + ("…" if len(text) > limit else ""), style)
        return max(len(text) - limit, 0)


def _style(font: QFont, colour: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setFont(font)
    style.setForeground(QColor(colour))
    return style


def _margins(top: int) -> QTextBlockFormat:
    block = QTextBlockFormat()
    block.setTopMargin(top)
    block.setLeftMargin(_SIDE)
    block.setRightMargin(_SIDE)
    block.setLineHeight(2, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    return block
