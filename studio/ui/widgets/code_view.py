"""A read-only pane of source, with line numbers and one marked line."""

import tokenize
from pathlib import Path

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from studio.ui.theme import code_font, colours
from studio.ui.widgets.highlighter import PythonHighlighter
from studio.ui.widgets.notices import paint_notice


class CodeView(QPlainTextEdit):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.path: Path | None = None
        self.line: int | None = None
        self.notice = ""
        """Why no source is shown, where none is."""
        self._source = ""
        self._highlighter = PythonHighlighter(self.document())
        self._gutter = _Gutter(self)
        self.setAccessibleName("Source code")
        self.setProperty("role", "page")
        self.setFont(code_font(13))
        self.setReadOnly(True)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.updateRequest.connect(self._gutter.repaint_numbers)

    def show_file(self, path: Path, line: int | None = None) -> None:
        """Shows a file, marking a line (counted from 1) and scrolling to it."""
        self.path, self.line = path, line
        self._load(path)
        block = self.document().findBlockByNumber((line or 0) - 1)
        if block.isValid():
            self.setTextCursor(QTextCursor(block))
            self.centerCursor()

    def reload(self) -> None:
        """Reads the file again, keeping the scroll position."""
        if self.path is not None:
            positions = {bar: bar.value() for bar in (self.verticalScrollBar(), self.horizontalScrollBar())}
            self._load(self.path)
            for bar, position in positions.items():
                bar.setValue(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.notice:
            paint_notice(self.viewport(), self.notice)
        else:
            super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._highlighter.recolour()
            self._mark_line()

    def _load(self, path: Path) -> None:
        source, self.notice = _read(path)
        if source != self._source:
            self._source = source
            self._highlighter.read(source)
            self.setPlainText(source)
        self.setAccessibleDescription(self.notice or path.name)
        self._place_gutter()
        self._mark_line()
        self.viewport().update()

    def _mark_line(self) -> None:
        block = self.document().findBlockByNumber((self.line or 0) - 1)
        mark = QTextEdit.ExtraSelection()
        mark.cursor = QTextCursor(block)
        mark.format.setBackground(QColor(colours().blue_wash))
        mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.setExtraSelections([mark] if block.isValid() else [])

    def _place_gutter(self) -> None:
        digits = max(len(str(self.blockCount())), 2)
        width = self.fontMetrics().horizontalAdvance("0" * (digits + 2)) if self._source else 0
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
        block = view.firstVisibleBlock()
        with QPainter(self) as painter:
            painter.setFont(code_font())
            while block.isValid():
                line = view.blockBoundingGeometry(block).translated(view.contentOffset())
                if line.top() > self.height():
                    break
                number = block.blockNumber() + 1
                box = QRectF(0, line.top(), self.width() - 10, view.fontMetrics().height())
                painter.setPen(palette.blue if number == view.line else palette.quiet)
                painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(number))
                block = block.next()


def _read(path: Path) -> tuple[str, str]:
    """The file's source, or else why there is none."""
    try:
        with tokenize.open(path) as file:
            return file.read(), ""
    except FileNotFoundError:
        return "", f"{path} does not exist. It may have been moved or deleted."
    except OSError as error:
        return "", f"{path} cannot be read: {error.strerror}."
    except (SyntaxError, UnicodeError, LookupError) as error:
        return "", f"{path} cannot be decoded: {error}. Save it as UTF-8."
