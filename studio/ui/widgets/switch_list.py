"""A list of things that have an `is_enabled`. A dot turns one off or on, and a double click opens it."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from studio.ui.widgets.dot_list import DotList, DotRow

_REMOVING = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_OPENING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2)


class SwitchList(DotList):
    edit_requested = Signal(object)
    switch_requested = Signal(object)
    removal_requested = Signal(object)
    has_clickable_dots = True

    def __init__(self, name: str, row_height: int) -> None:
        super().__init__(name, row_height)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.dot_clicked.connect(self.switch_requested)
        self.doubleClicked.connect(lambda index: self.edit_requested.emit(self.rows[index.row()].key))

    def show_in_place(self, rows: Sequence[DotRow]) -> None:
        """The selection stays at its height, since a row that is switched or edited has a new key."""
        index = self.currentRow()
        self.show_rows(rows, next((row.key for row in rows[index : index + 1]), None))

    def event(self, event: QEvent) -> bool:
        # The window's shortcuts would otherwise delete or rename the selected node.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(event.key() in (*_REMOVING, *_OPENING))
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current = self._current
        if current and event.key() in _REMOVING:
            self.removal_requested.emit(current)
        elif current and event.key() in _OPENING:
            self.edit_requested.emit(current)
        elif current and event.key() == Qt.Key.Key_Space:
            self.switch_requested.emit(current)
        else:
            super().keyPressEvent(event)

    @property
    def _current(self) -> Any:
        return self.rows[self.currentRow()].key if self.currentRow() >= 0 else None

    def _show_menu(self, point: QPoint) -> None:
        if current := self._current:
            menu = QMenu(self)
            menu.addAction("Edit…", lambda: self.edit_requested.emit(current))
            menu.addAction("Turn off" if current.is_enabled else "Turn on", lambda: self.switch_requested.emit(current))
            menu.addAction("Remove", lambda: self.removal_requested.emit(current))
            menu.aboutToHide.connect(menu.deleteLater)
            menu.popup(self.viewport().mapToGlobal(point))
