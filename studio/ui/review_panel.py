"""Shows the diff of an edit that reaches into function bodies or other files, before it is written."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QSizePolicy, QWidget

from studio.source.change import SourceChange
from studio.ui.editing import Editing
from studio.ui.parts import button, column, paragraph, row
from studio.ui.theme import code_font, colours

_MOST_LINES = 12
_SHARE_OF_WINDOW = 0.22


class ReviewPanel(QFrame):
    def __init__(self, editing: Editing, root: Path, focus_afterwards: QWidget) -> None:
        super().__init__()
        self._editing, self._root, self._focus_afterwards = editing, root, focus_afterwards
        self._change: SourceChange | None = None
        self.title, self.diff = paragraph(), QPlainTextEdit(readOnly=True)
        self.apply_button = button("Apply", editing.accept_review, "primary")
        self.cancel_button = button("Cancel", editing.cancel_review)
        self.diff.setAccessibleName("The change")
        self.diff.setFont(code_font())
        self.diff.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        _DiffHighlighter(self.diff.document())
        heading = row(self.title, self.apply_button, self.cancel_button)
        heading.setStretch(0, 1)
        self.setProperty("role", "notice")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setLayout(column(heading, self.diff, margins=(16, 8, 16, 10)))
        self.hide()
        editing.changed.connect(self._redraw)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancel_button.click()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            (self.cancel_button if self.cancel_button.hasFocus() else self.apply_button).click()
        else:
            super().keyPressEvent(event)

    def _redraw(self) -> None:
        change = self._editing.under_review
        if change is self._change:
            return
        self._change = change
        if change:
            self._show(change)
            return
        if self.isAncestorOf(self.window().focusWidget()):
            self._focus_afterwards.setFocus()
        self.hide()

    def _show(self, change: SourceChange) -> None:
        reach = f"{len(change.files)} files" if len(change.files) > 1 else "code beyond the graph's own lines"
        self.title.setText(f"{change.description}. This changes {reach}.")
        self.diff.setPlainText(change.diff(self._root, context=1).rstrip())
        wanted = min(self.diff.blockCount(), _MOST_LINES) * self.diff.fontMetrics().lineSpacing() + 26
        self.diff.setFixedHeight(min(wanted, round(self.window().height() * _SHARE_OF_WINDOW)))
        self.show()
        self.apply_button.setFocus()


class _DiffHighlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        palette, look = colours(), QTextCharFormat()
        is_heading = text.startswith(("--- ", "+++ ", "@@"))
        look.setForeground(
            QColor({"+": palette.green, "-": palette.red}.get("" if is_heading else text[:1], palette.quiet))
        )
        # Qt counts in UTF-16, and clips a length that is too great.
        self.setFormat(0, 2 * len(text), look)
