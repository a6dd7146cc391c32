"""A person who draws graphs. Nothing here waits for the source, unless it says so."""

from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.ui.canvas import TEMPLATE_MIME
from tests.journeys.person import LEFT, Person, path_of

SHIFT = Qt.KeyboardModifier.ShiftModifier


class Designer(Person):
    def open(self, file):
        self.file = file
        return self.start(file)

    @property
    def source(self):
        """Once the edits so far are written, and the graph that they give is drawn."""
        self.wait_for_graph()
        return self.file.read_text(encoding="utf-8")

    @property
    def built(self):
        """The edges of the graph that the worker builds from the source."""
        self.wait_for_graph()
        runner = self.space.session.runner
        assert runner.load_failed is None
        return {(edge.source, edge.target): edge.label or edge.kind for edge in runner.loaded.shape.edges}

    def middle_of(self, source, target):
        return self.canvas.edge_centre(path_of(source), path_of(target))

    def also_click(self, point):
        QTest.mouseClick(self.canvas.viewport(), LEFT, SHIFT, point)

    def draw(self, source, target):
        self.click_node(source)
        self.drag(self.canvas.port_centre(path_of(source)), self.canvas.node_centre(path_of(target)))

    def drag_end(self, edge, end, node):
        """End 0 is the source, and 1 the target."""
        self.click_edge(*edge)
        self.drag(self.canvas.edge_ends(*map(path_of, edge))[end], self.canvas.node_centre(path_of(node)))

    def hover_template(self, template, point, kinds=(QDragEnterEvent, QDragMoveEvent)):
        # The drag itself is the window system's. These are the events that it sends.
        data = QMimeData()
        data.setData(TEMPLATE_MIME, template.encode())
        for kind in kinds:
            event = kind(QPointF(point), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(self.canvas.viewport(), event)

    def drop_template(self, template, point, name):
        self.hover_template(template, point, (QDragEnterEvent, QDragMoveEvent, QDropEvent))
        self.enter(name)

    def enter(self, text):
        assert self.space.stage.name_box.isVisible()
        self.type_into(self.space.stage.name_box.field, text)
        self.press("Return")

    def retype(self, old, new):
        """In the code pane."""
        self.press("Ctrl+F")
        QTest.keyClicks(self.window.focusWidget(), old)
        self.press("Esc")
        QTest.keyClicks(self.space.stage.code.edit, new)

    def answer(self, text):
        self.question.form.setFocus()
        self.type_into(self.window.focusWidget(), text)
        self.click(self.question.send_button)

    def menu_at(self, point):
        viewport = self.canvas.viewport()
        click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
        QApplication.sendEvent(viewport, click)
        return QApplication.activePopupWidget()

    def choose_at(self, point, text):
        menu = self.menu_at(point)
        action = next(action for action in menu.actions() if action.text() == text)
        assert action.isEnabled()
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        if not QApplication.activePopupWidget():
            # Offscreen, no window manager gives the focus back.
            self.window.activateWindow()
            self.wait_until(self.window.isActiveWindow)

    def colour_at(self, point):
        return self.canvas.viewport().grab().toImage().pixelColor(point).name()
