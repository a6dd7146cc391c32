"""The left side: threads, breakpoints, and the nodes that can be added."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QMimeData, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QDrag, QMouseEvent
from PySide6.QtWidgets import QApplication, QPushButton, QScrollArea, QSizePolicy, QWidget

from studio.source.edits.templates import NODE_TEMPLATES
from studio.ui.actions import Actions
from studio.ui.canvas import TEMPLATE_MIME
from studio.ui.debugging.breakpoint_list import BreakpointList
from studio.ui.pins.pin_list import PinList
from studio.ui.session import Session
from studio.ui.travel.threads_panel import ThreadsPanel
from studio.ui.widgets.parts import STRETCH, action_button, column, holder, label, paragraph, row


class Sidebar(QWidget):
    def __init__(self, session: Session, actions: Actions, select_node: Callable[[tuple[str, ...]], None]) -> None:
        super().__init__()
        self._session = session
        self.threads, self.breakpoints = ThreadsPanel(session, actions), BreakpointList(session)
        self._no_breakpoints = paragraph("Select a node and press F9.", "quiet")
        self._no_breakpoints.setContentsMargins(8, 0, 0, 0)
        self.templates = {
            each.key: _Template(each.key, each.title, actions[f"add_{each.key}"]) for each in NODE_TEMPLATES
        }
        new_thread = action_button(actions["new_thread"], "flat")
        new_thread.setAccessibleName("New thread")
        self.add_breakpoint = action_button(actions["add_breakpoint"], "flat")
        self.add_breakpoint.setAccessibleName("Add a breakpoint")
        self.breakpoints_heading = holder(row(_heading("BREAKPOINTS"), STRETCH, self.add_breakpoint))
        self.pins = PinList(session.pins)
        pins = holder(column(10, _heading("PINS"), self.pins, spacing=4))
        pins.hide()
        self.pins.filled.connect(pins.setVisible)
        self.pins.chosen.connect(lambda pin: select_node(pin.node))
        for_code = holder(
            column(
                14,
                self.breakpoints_heading,
                self.breakpoints,
                self._no_breakpoints,
                pins,
                14,
                _heading("ADD TO GRAPH"),
                _ScrollsIfShort(holder(column(*self.templates.values(), spacing=5, margins=(6, 2, 6, 0)))),
                spacing=4,
            )
        )
        if not session.project.has_code:
            for_code.hide()
        heading = row(_heading("THREADS"), STRETCH, new_thread)
        self.setLayout(column(heading, self.threads, for_code, STRETCH, spacing=4, margins=(6, 10, 6, 12)))
        self.breakpoints.chosen.connect(lambda breakpoint: select_node(breakpoint.node) if breakpoint.node else None)
        session.breakpoints.changed.connect(self._show_breakpoints)
        self._show_breakpoints()

    def _show_breakpoints(self) -> None:
        self.breakpoints.setVisible(bool(self.breakpoints.rows))
        self._no_breakpoints.setVisible(not self.breakpoints.rows)


class _ScrollsIfShort(QScrollArea):
    """As tall as its content where there is room. A crowded sidebar must not push the window off the screen."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self._content = content
        self.setWidget(content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        # Qt's own is cached, from before the style sheet made the buttons taller.
        return self._content.sizeHint()


class _Template(QPushButton):
    """Click to add the node, or drag it to its place."""

    def __init__(self, key: str, title: str, action: QAction) -> None:
        super().__init__(title)
        self._key, self._pressed_at = key, QPoint()
        self.setProperty("role", "template")
        self.setToolTip("Click to add it, or drag it onto the canvas or onto an edge.")
        self.setEnabled(action.isEnabled())
        self.clicked.connect(action.trigger)
        action.enabledChanged.connect(self.setEnabled)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = event.position().toPoint()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        distance = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if self.isDown() and distance >= QApplication.startDragDistance():
            self.setDown(False)
            data, drag = QMimeData(), QDrag(self)
            data.setData(TEMPLATE_MIME, QByteArray(self._key.encode()))
            drag.setMimeData(data)
            drag.setPixmap(self.grab())
            # Beside the pointer, so that it does not hide the edge that lights up.
            drag.setHotSpot(QPoint(-14, -14))
            drag.exec(Qt.DropAction.CopyAction)


def _heading(text: str) -> QWidget:
    heading = label(text, "heading")
    heading.setContentsMargins(8, 4, 0, 4)
    return heading
