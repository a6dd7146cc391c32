"""The sidebar's breakpoints. A dot turns one off or on, and a double click opens it."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from engine.worker.protocol import Breakpoint
from studio.ui.session import Session
from studio.ui.widgets.dot_list import DotList, DotRow
from studio.ui.wording import breakpoint_title

_REMOVING = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
_OPENING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2)


class BreakpointList(DotList):
    edit_requested = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__("Breakpoints", 26)
        self._session = session
        self.setToolTip("Double-click a breakpoint to edit it. Click its dot to turn it off or on.")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.dot_clicked.connect(self._switch)
        self.doubleClicked.connect(lambda: self.edit_requested.emit(self._current))
        session.breakpoints_changed.connect(self._redraw)
        self._redraw()

    def event(self, event: QEvent) -> bool:
        # The window's shortcuts would otherwise delete or rename the selected node.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(event.key() in (*_REMOVING, *_OPENING))
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current = self._current
        if current and event.key() in _REMOVING:
            self._session.replace_breakpoint(current, None)
        elif current and event.key() in _OPENING:
            self.edit_requested.emit(current)
        elif current and event.key() == Qt.Key.Key_Space:
            self._switch(current)
        else:
            super().keyPressEvent(event)

    @property
    def _current(self) -> Breakpoint | None:
        return self.rows[self.currentRow()].key if self.currentRow() >= 0 else None

    def _redraw(self) -> None:
        breakpoints, index = self._session.settings.breakpoints, self.currentRow()
        self.show_rows([_row_of(each) for each in breakpoints], next(iter(breakpoints[index : index + 1]), None))

    def _switch(self, breakpoint: Breakpoint) -> None:
        self._session.replace_breakpoint(breakpoint, replace(breakpoint, is_enabled=not breakpoint.is_enabled))

    def _show_menu(self, point: QPoint) -> None:
        if current := self._current:
            menu = QMenu(self)
            menu.addAction("Edit…", lambda: self.edit_requested.emit(current))
            menu.addAction("Turn off" if current.is_enabled else "Turn on", lambda: self._switch(current))
            menu.addAction("Remove", lambda: self._session.replace_breakpoint(current, None))
            menu.aboutToHide.connect(menu.deleteLater)
            menu.popup(self.viewport().mapToGlobal(point))


def _row_of(breakpoint: Breakpoint) -> DotRow:
    title = breakpoint_title(breakpoint)
    return DotRow(breakpoint, "red", title) if breakpoint.is_enabled else DotRow(breakpoint, "quiet", f"off: {title}")
