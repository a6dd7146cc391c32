"""Finds text in the code pane, in either case."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QLineEdit, QWidget

from studio.ui.editor.code_view import CodeView
from studio.ui.widgets.parts import button, label, row


class FindBar(QWidget):
    def __init__(self, view: CodeView) -> None:
        super().__init__()
        self._view = view
        self.field, self.count = QLineEdit(placeholderText="Find"), label(role="quiet")
        self.field.setAccessibleName("Find in the code")
        moves = {"↑": ("Previous match", self.previous), "↓": ("Next match", self.next), "×": ("Close", self.dismiss)}
        layout = row(self.field, self.count, spacing=4, margins=(8, 6, 8, 6))
        for sign, (name, move) in moves.items():
            layout.addWidget(made := button(sign, move, "flat"))
            made.setAccessibleName(name)
        self.setLayout(layout)
        self.hide()
        self.field.textEdited.connect(self._find_here)

    def begin(self) -> None:
        selected = self._view.textCursor().selectedText()
        if selected and selected.isprintable():
            self.field.setText(selected)
        self.show()
        self.field.selectAll()
        self.field.setFocus()
        self._find_here()

    def next(self) -> None:
        self._find(self._view.textCursor(), backward=False)

    def previous(self) -> None:
        self._find(self._view.textCursor(), backward=True)

    def dismiss(self) -> None:
        self._view.setFocus()
        self._view.mark_matches("")
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._find(self._view.textCursor(), backward=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            super().keyPressEvent(event)

    def _find_here(self) -> None:
        start = self._view.textCursor()
        start.setPosition(start.selectionStart())
        self._find(start, backward=False)

    def _find(self, start: QTextCursor, *, backward: bool) -> None:
        view, sought = self._view, self.field.text()
        direction = QTextDocument.FindFlag.FindBackward if backward else QTextDocument.FindFlag(0)
        match = view.document().find(sought, start, direction)
        if match.isNull():
            match = view.document().find(sought, view.document().characterCount() - 1 if backward else 0, direction)
        if match.isNull():
            self.count.setText("No match" if sought else "")
        else:
            top = view.verticalScrollBar().value()
            view.setTextCursor(match)
            if view.verticalScrollBar().value() != top:
                view.centerCursor()
            match.setPosition(match.selectionStart())
            match.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
            earlier, total = (text.lower().count(sought.lower()) for text in (match.selectedText(), view.source))
            self.count.setText(f"{earlier + 1} of {total}")
        view.mark_matches(sought if self.isVisible() else "")
