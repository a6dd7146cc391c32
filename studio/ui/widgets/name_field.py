"""A line that appears to ask for a name, and goes again."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

_LONGEST = 80


class NameField(QLineEdit):
    """Enter accepts. Esc cancels, and so does leaving the field."""

    def __init__(self, name: str, named_in: QWidget) -> None:
        super().__init__(placeholderText=name, maxLength=_LONGEST)
        self._named_in = named_in
        self._accept: Callable[[str], object] = str
        self.setAccessibleName(name)
        self.hide()

    def ask(self, current: str, accept: Callable[[str], object]) -> None:
        self._accept = accept
        self.setText(current)
        self.selectAll()
        self.show()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            super().keyPressEvent(event)
            return
        self._named_in.setFocus()
        self.hide()
        if event.key() != Qt.Key.Key_Escape:
            self._accept(" ".join(self.text().split()))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        # A menu, or another program's window, takes the focus only for a while.
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.hide()
