"""Shows source with colours, line numbers, one marked line, a fault and the matches of a search."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QTextBlock, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from studio.text.lexing import lexer_for, qt_length
from studio.text.splice import LineMap, Splice
from studio.text.syntax import Fault
from studio.ui.background import Background
from studio.ui.editor.highlighter import highlight
from studio.ui.theme import code_font, colours, text_font
from studio.ui.widgets.notices import paint_notice

if TYPE_CHECKING:
    from pygments.lexer import Lexer


class CodeView(QPlainTextEdit):
    def __init__(self, background: Background, *, is_numbered: bool = True) -> None:
        super().__init__()
        self._is_numbered = is_numbered
        self.source = ""
        """What is shown. `toPlainText` would turn a no-break space into a plain one."""
        self.notice = ""
        """Why no source is shown, where none is."""
        self.line: int | None = None
        self.fault: Fault | None = None
        self._sought = ""
        self._background = background
        self._lexer: Lexer | None = None
        self._is_changing_itself = False
        """Colouring, too, counts as a change of the document."""
        self._gutter = _Gutter(self)
        self.setAccessibleName("Source code")
        self.setProperty("role", "page")
        self.setFont(code_font())
        self.setUndoRedoEnabled(False)
        self.set_editable(False)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.updateRequest.connect(self._gutter.repaint_numbers)
        self.verticalScrollBar().valueChanged.connect(self.decorate)

    @property
    def cursor_line(self) -> int:
        return self.textCursor().blockNumber() + 1

    def set_editable(self, is_editable: bool) -> None:
        self.setReadOnly(not is_editable)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)

    def show_source(self, source: str, language: str) -> None:
        self.source, self.line, self.fault, self._lexer = source, None, None, None
        self._is_changing_itself = True
        self.setPlainText(source)
        self._is_changing_itself = False
        self._background.run(partial(lexer_for, language), self._take_lexer)
        self.decorate()

    def follow(self, source: str) -> None:
        """Takes a new version of the same file. The view and the cursor stay with their lines."""
        if source == self.source:
            return
        edit, moved = Splice.between(self.source, source), LineMap(self.source, source)
        column = self.textCursor().positionInBlock()
        top, line = moved[self.verticalScrollBar().value() + 1], moved[self.cursor_line]
        left, cursor = self.horizontalScrollBar().value(), QTextCursor(self.document())
        cursor.setPosition(qt_length(self.source[: edit.start]))
        cursor.setPosition(qt_length(self.source[: edit.end]), QTextCursor.MoveMode.KeepAnchor)
        self.source = source
        self.line = self.line and moved[self.line]
        self._is_changing_itself = True
        cursor.insertText(edit.added)
        self.put_cursor(line, column)
        self.verticalScrollBar().setValue(top - 1)
        self.horizontalScrollBar().setValue(left)
        self._is_changing_itself = False
        self.decorate()

    def put_cursor(self, line: int, column: int = 0) -> None:
        block = self.document().findBlockByNumber(max(min(line, self.blockCount()), 1) - 1)
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + min(column, block.length() - 1))
        self.setTextCursor(cursor)

    def mark_line(self, line: int) -> None:
        """Marks a line, counted from 1, and scrolls to it."""
        self.line = line
        self.put_cursor(line)
        self.centerCursor()
        self.decorate()

    def mark_fault(self, fault: Fault | None) -> None:
        self.fault = fault and Fault(min(fault.line, self.blockCount()), fault.message)
        self.decorate()

    def mark_matches(self, sought: str) -> None:
        self._sought = sought
        self.decorate()

    def blocks_in_view(self) -> list[QTextBlock]:
        top, lines = self.verticalScrollBar().value(), self.viewport().height() // self.fontMetrics().height() + 2
        return [self.document().findBlockByNumber(each) for each in range(top, min(top + lines, self.blockCount()))]

    def decorate(self) -> None:
        if self._is_changing_itself or not (blocks := self.blocks_in_view()):
            return
        self._is_changing_itself = True
        highlight(blocks, self.source, self._lexer)
        self._is_changing_itself = False
        self.setExtraSelections([*self._line_marks(), *(mark for block in blocks for mark in self._matches(block))])
        self._place_gutter()
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.notice:
            paint_notice(self.viewport(), self.notice)
            return
        super().paintEvent(event)
        if self.fault:
            self._paint_fault(self.fault)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # A bar that appears must not cover the line that is being typed.
        if self.hasFocus() and 0 <= self.cursorRect().top() < event.oldSize().height():
            self.ensureCursorVisible()
        self.decorate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.source:
            self.decorate()

    def _take_lexer(self, lexer: "Lexer") -> None:
        self._lexer = lexer
        self.decorate()

    def _line_marks(self) -> list[QTextEdit.ExtraSelection]:
        washes = {self.line: colours().blue_wash, self.fault and self.fault.line: colours().red_wash}
        blocks = {wash: self.document().findBlockByNumber(line - 1) for line, wash in washes.items() if line}
        return [_mark(QTextCursor(block), wash) for wash, block in blocks.items() if block.isValid()]

    def _matches(self, block: QTextBlock) -> list[QTextEdit.ExtraSelection]:
        if not self._sought or self._sought.lower() not in block.text().lower():
            return []
        marks, match = [], self.document().find(self._sought, block.position())
        while not match.isNull() and match.block() == block:
            marks.append(_mark(match, colours().amber_wash))
            match = self.document().find(self._sought, match)
        return marks

    def _paint_fault(self, fault: Fault) -> None:
        """The message stands after its line, as far as there is room."""
        block = self.document().findBlockByNumber(fault.line - 1)
        if block not in self.blocks_in_view():
            return
        box = self.blockBoundingGeometry(block).translated(self.contentOffset())
        left = box.left() + block.layout().lineAt(0).naturalTextWidth() + 24
        room = QRectF(left, box.top(), self.viewport().width() - left - 8, self.fontMetrics().height())
        with QPainter(self.viewport()) as painter:
            painter.setFont(text_font(12))
            painter.setPen(colours().red)
            message = " ".join(fault.message.split())
            text = painter.fontMetrics().elidedText(message, Qt.TextElideMode.ElideRight, int(room.width()))
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)

    def _place_gutter(self) -> None:
        digits = max(len(str(self.blockCount())), 2)
        width = self.fontMetrics().horizontalAdvance("0" * (digits + 2)) if self._is_numbered and not self.notice else 0
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        text = self.viewport().geometry()
        self._gutter.setGeometry(text.left() - width, text.top(), width, text.height())


class _Gutter(QWidget):
    def __init__(self, view: CodeView) -> None:
        super().__init__(view)
        self._view = view

    def repaint_numbers(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        view, palette = self._view, colours()
        pens = {view.cursor_line: palette.text, view.line: palette.blue, view.fault and view.fault.line: palette.red}
        top, height = view.contentOffset().y(), view.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setFont(code_font())
            for block in view.blocks_in_view():
                number = block.blockNumber() + 1
                box = QRectF(0, top, self.width() - 10, height)
                painter.setPen(pens.get(number, palette.quiet))
                painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(number))
                top += view.blockBoundingRect(block).height()


def _mark(cursor: QTextCursor, wash: str) -> QTextEdit.ExtraSelection:
    """A cursor with no selection marks its whole line."""
    mark = QTextEdit.ExtraSelection()
    mark.cursor = cursor
    mark.format.setBackground(QColor(wash))
    mark.format.setProperty(QTextCharFormat.Property.FullWidthSelection, not cursor.hasSelection())
    return mark
