"""Gives keys another meaning in some widgets. Delete among the store's items must never delete the selected node."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence


class KeyOverrides(QObject):
    def __init__(self, parent: QObject, actions: dict[Qt.Key | QKeySequence.StandardKey, QAction]) -> None:
        super().__init__(parent)
        self._actions = [(QKeySequence(key), action) for key, action in actions.items()]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        action = next((action for keys, action in self._actions if keys == QKeySequence(event.keyCombination())), None)
        if action and event.type() == QEvent.Type.KeyPress:
            action.trigger()
        elif action:
            # An accepted ShortcutOverride keeps the window's own shortcut from firing.
            event.accept()
        return action is not None
