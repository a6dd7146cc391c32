"""Asks for a name or a label, on the canvas itself."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from studio.errors import StepgraphError
from studio.ui.widgets.parts import column, paragraph, restyle

_WIDTH = 270
_BELOW_TABS = 40


class NameBox(QFrame):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._accept: Callable[[str], None] | None = None
        self.field, self.hint = QLineEdit(), paragraph()
        self.hint.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setProperty("role", "card")
        self.setLayout(column(self.field, self.hint, spacing=6, margins=(10, 10, 10, 8)))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.field)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.hide()
        self.field.returnPressed.connect(self._finish)
        self.field.installEventFilter(self)

    def ask(self, title: str, suggestion: str, effect: str, accept: Callable[[str], None], at: QPoint | None) -> None:
        """`effect` says what Enter does. If `accept` raises `StepgraphError`, the box stays and shows why."""
        self._accept = accept
        self._say(f"Enter {effect}. Esc cancels.", "quiet")
        room = self._canvas.size() - self.size()
        wanted = at - QPoint(_WIDTH // 2, 26) if at is not None else QPoint(16, 0)
        self.move(max(0, min(wanted.x(), room.width())), max(_BELOW_TABS, min(wanted.y(), room.height())))
        self.show()
        self.field.setAccessibleName(title)
        self.field.setPlaceholderText(title)
        self.field.setText(suggestion)
        self.field.selectAll()
        self.field.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Nothing typed here is for the canvas beneath.
        if event.key() == Qt.Key.Key_Escape:
            self._close()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        passing = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in passing:
            self.hide()
        return False

    def _finish(self) -> None:
        assert self._accept
        try:
            self._accept(self.field.text().strip())
        except StepgraphError as error:
            self._say(str(error), "error")
        else:
            self._close()

    def _say(self, text: str, role: str) -> None:
        self.hint.setText(text)
        restyle(self.hint, role=role)
        self.ensurePolished()
        self.resize(_WIDTH, self.heightForWidth(_WIDTH))

    def _close(self) -> None:
        self._canvas.setFocus()
        self.hide()
