"""Keeps a text document in step with some cards, by rewriting only the rows that differ.

So a streamed token costs one paragraph's layout, and text that is selected elsewhere stays selected. Users' words go
in through a cursor, never as markup.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from itertools import accumulate, groupby
from typing import TypeAlias

from PySide6.QtCore import QRectF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextImageFormat,
    QTextOption,
    QTextTableFormat,
)

from studio.palette import Palette
from studio.text.markdown import Row, Words
from studio.ui.theme import code_font, colours, text_font
from studio.ui.widgets.pictures import thumbnail
from studio.values.conversation import Passage

PassageKey: TypeAlias = tuple[int, int]
"""The index of a message, and which of its passages this is."""

COPY = "code:copy"
SIDE, INDENT = 12, 20

_PADDING, _GAP, _CODE_INSET = 9, 8, 9
_PICTURE_SIDE = 280
_SPACE_ABOVE = {"text": 6, "item": 3, "code top": 13, "code": 0, "rule": 2, "table": 6}
_ALIGNMENTS = {"right": Qt.AlignmentFlag.AlignRight, "center": Qt.AlignmentFlag.AlignHCenter}


@dataclass
class Card:
    """A passage as it is written. One with no passage is an edge of the document, which counts what is left out."""

    key: PassageKey
    rows: Sequence[Row]
    passage: Passage | None = None
    start: int = 0
    """The position just before the break that begins its first row."""
    lengths: list[int] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + sum(self.lengths)

    def row_at(self, position: int) -> int:
        return sum(end < position for end in accumulate(self.lengths, initial=self.start)) - 1


class ChatDocument:
    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        document.setUndoRedoEnabled(False)
        document.setDocumentMargin(0)
        self.clear()

    def clear(self) -> None:
        self.cards: list[Card] = []
        self._document.clear()
        # Every row begins with a break, so the block before the first is spare.
        QTextCursor(self._document).setBlockFormat(_flat_block())

    def write(self, cards: list[Card]) -> None:
        cursor, old = QTextCursor(self._document), self.cards
        cursor.beginEditBlock()
        changes = SequenceMatcher(None, [card.key for card in old], [card.key for card in cards], autojunk=False)
        position = 0
        for change, old_start, old_stop, start, stop in changes.get_opcodes():
            if change != "equal":
                _remove(cursor, position, sum(sum(card.lengths) for card in old[old_start:old_stop]))
            for offset, card in enumerate(cards[start:stop]):
                card.start = position
                self._rewrite(cursor, card, old[old_start + offset] if change == "equal" else Card(card.key, ()))
                position = card.end
        self.cards = cards
        cursor.endEditBlock()

    def box(self, card: Card, width: int) -> QRectF:
        top, bottom = self._extent(card.start + 1, card.end)
        return QRectF(0.5, round(top - _PADDING) + 0.5, width - 1, round(bottom - top) + 2 * _PADDING - 1)

    def ornaments(self, card: Card, width: int) -> Iterator[tuple[str, QRectF]]:
        """What is painted behind a card's text: the ground of "code", a "quote"'s bar, or a "rule"."""
        placed = zip(card.rows, accumulate(card.lengths, initial=card.start), card.lengths, strict=False)
        for kind, group in groupby(placed, lambda each: "quote" if each[0].is_quoted else each[0].kind[:4]):
            if kind in ("code", "quote", "rule"):
                rows = list(group)
                top, bottom = self._extent(rows[0][1] + 1, rows[-1][1] + rows[-1][2])
                left = SIDE + INDENT * rows[0][0].indent
                if kind == "code":
                    yield kind, QRectF(left, top - 6, width - left - SIDE, bottom - top + 12)
                elif kind == "quote":
                    yield kind, QRectF(SIDE + 4, top, 2, bottom - top)
                else:
                    yield kind, QRectF(left, round((top + bottom) / 2), width - left - SIDE, 1)

    def _extent(self, first: int, last: int) -> tuple[float, float]:
        place, find = self._document.documentLayout().blockBoundingRect, self._document.findBlock
        return place(find(first)).top(), place(find(last)).bottom()

    def _rewrite(self, cursor: QTextCursor, card: Card, before: Card) -> None:
        kept = len(card.rows) if card.rows == before.rows else 0
        while kept < min(len(card.rows), len(before.rows)) and card.rows[kept] == before.rows[kept]:
            kept += 1
        # A reply that has been committed differs from the streamed one in its heading alone.
        is_heading = kept == 0 and len(before.rows) > 1 and card.rows[1:] == before.rows[1:]
        card.lengths = before.lengths[:kept]
        if kept == len(card.rows) == len(before.rows):
            return
        _remove(cursor, card.end, sum(before.lengths[kept : 1 if is_heading else None]))
        for number in range(kept, 1 if is_heading else len(card.rows)):
            position, row = cursor.position(), card.rows[number]
            self._write_row(cursor, row, _block_for(row, card.rows[number - 1] if number else None, card))
            card.lengths.append(cursor.position() - position)
        card.lengths += before.lengths[1:] if is_heading else ()

    def _write_row(self, cursor: QTextCursor, row: Row, block: QTextBlockFormat) -> None:
        palette = colours()
        cursor.insertBlock(block, _style(("code",) if row.kind == "code" else ("small",), "", palette))
        if row.cells:
            self._write_table(cursor, row)
            return
        if row.marker:
            cursor.insertText(f"{row.marker}\t", _style(("quiet",), "", palette))
        self._write_words(cursor, row.words)
        if row.kind == "code top":
            self._write_words(cursor, (Words("   ", ("small",)), Words("Copy", ("small",), COPY)))

    def _write_words(self, cursor: QTextCursor, line: Sequence[Words]) -> None:
        palette = colours()
        for words in line:
            if "image" in words.styles:
                self._write_image(cursor, words.text)
            else:
                style = _style(words.styles, "link" if words.link else "", palette)
                if words.link:
                    style = QTextCharFormat(style)
                    style.setAnchorHref(words.link)
                cursor.insertText(_within_a_block(words.text), style)

    def _write_image(self, cursor: QTextCursor, base64: str) -> None:
        if (image := thumbnail(base64, 2 * _PICTURE_SIDE)) is None:
            self._write_words(cursor, [Words("[an image that cannot be shown]", ("quiet",))])
            return
        form, scale = QTextImageFormat(), min(1, _PICTURE_SIDE / max(image.width(), image.height()))
        form.setName(f"picture:{abs(hash(base64))}")
        form.setWidth(image.width() * scale)
        form.setHeight(image.height() * scale)
        self._document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(form.name()), image)
        cursor.insertImage(form)

    def _write_table(self, cursor: QTextCursor, row: Row) -> None:
        form = QTextTableFormat()
        form.setBorder(1)
        form.setBorderCollapse(True)
        form.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        form.setBorderBrush(QColor(colours().border))
        form.setCellPadding(5)
        form.setTopMargin(_SPACE_ABOVE["table"])
        form.setLeftMargin(SIDE + INDENT * row.indent)
        form.setRightMargin(SIDE)
        table = cursor.insertTable(len(row.cells), len(row.cells[0]), form)
        for down, cells in enumerate(row.cells):
            for across, cell in enumerate(cells):
                inside, block = table.cellAt(down, across).firstCursorPosition(), QTextBlockFormat()
                block.setAlignment(_ALIGNMENTS.get(cell.align, Qt.AlignmentFlag.AlignLeft))
                inside.setBlockFormat(block)
                self._write_words(inside, cell.words)
        # Qt keeps a block on either side of a table.
        cursor.setPosition(table.lastPosition() + 1)
        cursor.setBlockFormat(_flat_block())
        self._write_words(cursor, [Words(" ", ("small",))])


def _remove(cursor: QTextCursor, position: int, length: int) -> None:
    cursor.setPosition(position)
    if length:
        # An empty block would take on the format of the one that is joined to it.
        block = cursor.blockFormat()
        cursor.setPosition(position + length, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        cursor.setBlockFormat(block)


def _within_a_block(text: str) -> str:
    """Without the characters by which Qt begins a block or a frame."""
    lines = text.replace("\r\n", "\n")
    return lines.translate({10: 0x2028, 13: 0x2028, 0x2029: 0x2028, 0xFDD0: 0xFFFD, 0xFDD1: 0xFFFD})


def _flat_block() -> QTextBlockFormat:
    block = QTextBlockFormat()
    block.setLineHeight(1, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
    return block


def _block_for(row: Row, above: Row | None, card: Card) -> QTextBlockFormat:
    if row.cells or not (card.passage or row.words):
        block = _flat_block()
        block.setTopMargin(_PADDING if above is None and card.key[0] >= 0 else 0)
        return block
    block, inset = QTextBlockFormat(), _CODE_INSET if row.kind.startswith("code") else 0
    if above:
        block.setTopMargin(_SPACE_ABOVE[row.kind] + (7 if above.kind == "code" and row.kind != "code" else 0))
    else:
        block.setTopMargin(2 * _PADDING + _GAP if card.key[0] >= 0 else 0)
    block.setLeftMargin(SIDE + INDENT * row.indent + inset)
    block.setRightMargin(SIDE + inset)
    block.setLineHeight(2, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    if row.marker:
        block.setTextIndent(-INDENT)
        block.setTabPositions([QTextOption.Tab(INDENT + 12 * max(len(row.marker) - 3, 0), QTextOption.TabType.LeftTab)])
    if not card.passage:
        block.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return block


@cache
def _style(styles: tuple[str, ...], link: str, palette: Palette) -> QTextCharFormat:
    size = next((pixels for name, pixels in (("small", 11), ("large", 16)) if name in styles), 13)
    style = QTextCharFormat()
    style.setFont(code_font() if "code" in styles else text_font(size, bold="bold" in styles))
    style.setFontItalic("italic" in styles)
    style.setFontStrikeOut("struck" in styles)
    style.setAnchor(bool(link))
    colour = "blue" if link else next((name for name in styles if hasattr(palette, name)), "text")
    style.setForeground(QColor(getattr(palette, colour)))
    return style
