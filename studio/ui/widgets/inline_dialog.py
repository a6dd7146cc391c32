"""The keys of a dialog, for a form that lies in the window and blocks nothing."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractButton, QFrame


class InlineDialog(QFrame):
    """Esc cancels. Enter confirms, unless the focus is on a button that does something else."""

    confirmed = Signal()
    cancelled = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        focused = self.focusWidget()
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif isinstance(focused, QAbstractButton) and not focused.isChecked():
            focused.click()
        else:
            self.confirmed.emit()
