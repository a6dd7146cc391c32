"""Asks for a new node's name, on the canvas itself."""

from collections.abc import Callable, Collection

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from studio.ui.parts import column, label, restyle

_HINT = "Enter adds the node. Esc cancels."


class NameBox(QFrame):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._taken: Collection[str] = ()
        self._accept: Callable[[str], None] | None = None
        self.field, self._hint = QLineEdit(), label(_HINT, "quiet")
        self.field.setAccessibleName("Name of the new node")
        self.setProperty("role", "card")
        self.setLayout(column(self.field, self._hint, spacing=6, margins=(10, 10, 10, 8)))
        self.setFixedWidth(260)
        self.hide()
        self.field.returnPressed.connect(self._finish)

    def ask(self, suggestion: str, taken: Collection[str], accept: Callable[[str], None], *, at_pointer: bool) -> None:
        self._taken, self._accept = taken, accept
        self._say(_HINT, "quiet")
        self.adjustSize()
        room = self._canvas.size() - self.size()
        wanted = self._canvas.mapFromGlobal(QCursor.pos()) - self.rect().center() if at_pointer else QPoint(16, 12)
        self.move(max(0, min(wanted.x(), room.width())), max(0, min(wanted.y(), room.height())))
        self.show()
        self.field.setText(suggestion)
        self.field.selectAll()
        self.field.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Nothing typed here is for the canvas beneath.
        if event.key() == Qt.Key.Key_Escape:
            self._close()

    def _finish(self) -> None:
        name = self.field.text().strip()
        if not name or name in self._taken:
            self._say("There is a node of that name." if name else "A node needs a name.", "error")
        elif self._accept:
            self._close()
            self._accept(name)

    def _say(self, text: str, role: str) -> None:
        self._hint.setText(text)
        restyle(self._hint, role=role)

    def _close(self) -> None:
        self._canvas.setFocus()
        self.hide()
