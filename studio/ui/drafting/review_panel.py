"""Shows the diff of an edit that reaches into function bodies or other files, before it is written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from studio.source.change import SourceChange
from studio.ui.drafting.editing import Editing
from studio.ui.theme import code_font, colours
from studio.ui.widgets.parts import button, column, paragraph, row

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)")


class ReviewPanel(QFrame):
    needed = Signal(bool)

    def __init__(self, editing: Editing, root: Path, focus_afterwards: QWidget) -> None:
        super().__init__()
        self._editing, self._root, self._focus_afterwards = editing, root, focus_afterwards
        self._change: SourceChange | None = None
        self.title, self.diff = paragraph(), QPlainTextEdit(readOnly=True)
        self.apply_button = button("Apply", editing.accept_review, "primary")
        self.cancel_button = button("Cancel", editing.cancel_review)
        self.diff.setAccessibleName("The change")
        self.diff.setFont(code_font())
        _DiffHighlighter(self.diff.document())
        heading = row(self.title, self.apply_button, self.cancel_button)
        heading.setStretch(0, 1)
        self.setProperty("role", "notice")
        self.setLayout(column(heading, self.diff, margins=(16, 8, 16, 10)))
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
        self.needed.emit(False)

    def _show(self, change: SourceChange) -> None:
        reach = f"{len(change.files)} files" if len(change.files) > 1 else "this code"
        self.title.setText(f"{change.description}: change {reach}?")
        self.diff.setPlainText("\n".join(_lines_of(change, self._root)))
        self.needed.emit(True)
        self.apply_button.setFocus()


def _lines_of(change: SourceChange, root: Path) -> Iterator[str]:
    """A unified diff in which each hunk is headed by its file and line alone."""
    for file in change.files:
        _, heading, *lines = replace(change, files=(file,)).diff(root, context=1).removesuffix("\n").split("\n")
        for line in lines:
            hunk = _HUNK.match(line)
            yield f"@ {heading.removeprefix('+++ ')}:{hunk[1]}" if hunk else line


class _DiffHighlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        palette, look = colours(), QTextCharFormat()
        colour = {"+": palette.green, "-": palette.red, "@": palette.blue}.get(text[:1], palette.quiet)
        look.setForeground(QColor(colour))
        # Qt counts in UTF-16, and clips a length that is too great.
        self.setFormat(0, 2 * len(text), look)
