"""A view of source that can be typed in. It keeps no undo stack: the window's one stack serves it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QTextCursor

from studio.text import indentation
from studio.text.exact import shown, without_stand_ins
from studio.text.lexing import qt_length
from studio.text.splice import Splice
from studio.text.syntax import Fault
from studio.ui.background import Background
from studio.ui.editor.code_view import CodeView

_Key, _Move, _KEEP = Qt.Key, QTextCursor.MoveOperation, QTextCursor.MoveMode.KeepAnchor
_BLOCK_END = "\u2029"
_POPUP_KEYS = (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Tab, _Key.Key_Backtab, _Key.Key_Escape)
# Even in a read-only file these belong to the text, not to the selected node or the timeline.
_OWN_KEYS = (_Key.Key_Delete, _Key.Key_Backspace, _Key.Key_Left, _Key.Key_Right)


class CodeEdit(CodeView):
    typed = Signal()
    dot_typed = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__(background)
        self.is_completing: Callable[[], bool] = lambda: False
        self.textChanged.connect(self._take_typing)

    @property
    def before_cursor(self) -> str:
        """The line, as far as the cursor or the start of the selection."""
        cursor = self.textCursor()
        cursor.setPosition(cursor.selectionStart())
        cursor.movePosition(_Move.StartOfBlock, _KEEP)
        return cursor.selectedText()

    def toggle_comment(self) -> None:
        self._rewrite_lines(indentation.comment_toggled)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_undo = event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
            if is_undo or event.key() in _OWN_KEYS:
                event.setAccepted(not is_undo)
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.is_completing() and event.key() in _POPUP_KEYS:
            event.ignore()
        elif self.isReadOnly() or not self._take_key(event):
            super().keyPressEvent(event)
            if event.text() == "." and not self.isReadOnly():
                self.dot_typed.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = self.createStandardContextMenu()
        for action in menu.actions():
            action.setVisible(action.objectName() not in ("edit-undo", "edit-redo"))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(event.globalPos())

    def createMimeDataFromSelection(self) -> QMimeData:
        data = super().createMimeDataFromSelection()
        data.text()  # Qt fills it lazily, with normalised text, which would replace ours.
        data.clear()
        data.setText(without_stand_ins(self.textCursor().selectedText().replace(_BLOCK_END, "\n")))
        return data

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insertPlainText(shown(source.text()))

    def _take_typing(self) -> None:
        if self._is_changing_itself:
            return
        old, self.source = self.source, self.document().toRawText().replace(_BLOCK_END, "\n")
        if self.source == old:
            return
        edit = Splice.between(old, self.source)
        self.line = None
        if self.fault and old.count("\n", 0, edit.end) < self.fault.line:
            self.fault = Fault(self.fault.line + edit.added.count("\n") - edit.removed.count("\n"), self.fault.message)
        self.decorate()
        self.typed.emit()

    def _take_key(self, event: QKeyEvent) -> bool:
        if event.modifiers() & ~(Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier):
            return False
        cursor, before, unit = self.textCursor(), self.before_cursor, indentation.indent_unit(self.source)
        in_indent = bool(before) and not before.strip(" \t")
        match event.key():
            case _Key.Key_Return | _Key.Key_Enter:
                if in_indent and not cursor.hasSelection():
                    cursor.movePosition(_Move.StartOfBlock, _KEEP)  # So that no line is left with only an indent.
                cursor.insertText("\n" + indentation.indent_after(before, unit))
            case _Key.Key_Tab if _BLOCK_END in cursor.selectedText():
                self._rewrite_lines(partial(indentation.indented, unit=unit))
            case _Key.Key_Tab:
                cursor.insertText(indentation.to_next_stop(before, unit))
            case _Key.Key_Backtab:
                self._rewrite_lines(partial(indentation.dedented, unit=unit))
            case _Key.Key_Backspace if in_indent and not cursor.hasSelection():
                cursor.movePosition(_Move.Left, _KEEP, indentation.to_previous_stop(before, unit))
                cursor.removeSelectedText()
            case _Key.Key_Home:
                indent = indentation.indent_of(cursor.block().text())
                column = 0 if cursor.positionInBlock() == len(indent) else len(indent)
                extends = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
                cursor.setPosition(cursor.block().position() + column, _KEEP if extends else cursor.MoveMode.MoveAnchor)
                self.setTextCursor(cursor)
            case _:
                return False
        self.ensureCursorVisible()
        return True

    def _rewrite_lines(self, rewrite: Callable[[list[str]], list[str]]) -> None:
        """The cursor's line, or the selected lines, which stay selected."""
        cursor = self.textCursor()
        had_selection, column = cursor.hasSelection(), cursor.positionInBlock()
        last = max(cursor.selectionEnd() - 1, cursor.selectionStart())
        start = self.document().findBlock(cursor.selectionStart()).position()
        cursor.setPosition(start)
        cursor.setPosition(last, _KEEP)
        cursor.movePosition(_Move.EndOfBlock, _KEEP)
        old = cursor.selectedText()
        cursor.insertText(new := "\n".join(rewrite(old.split(_BLOCK_END))))
        if had_selection:
            cursor.setPosition(start, _KEEP)
        else:
            cursor.setPosition(start + max(column + qt_length(new) - qt_length(old), 0))
        self.setTextCursor(cursor)
