"""Uses the window as a person does: with the mouse and the keyboard, waiting for what they would see."""

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.project.trust import set_trusted
from studio.ui.panels.cards import FailureCard
from studio.ui.panels.questions import QuestionCard
from studio.ui.window import Window

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 40_000


def path_of(node):
    return (node,) if isinstance(node, str) else node


class Person:
    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, None

    def start(self, project=None, *, trusts=True):
        self.window = Window()
        self.window.resize(1440, 900)
        self.window.show()
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        if project:
            if trusts:
                set_trusted(project if project.is_dir() else project.parent)
            self.open_path(project)
            self.wait_for_graph()
        return self

    def open_path(self, path):
        self.window.open_path(path)
        self.wait_until(lambda: self.window.opening.is_idle)

    def quit(self):
        if self.window:
            self.window.close()
            self.window.deleteLater()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def restart(self, project):
        self.quit()
        self.start(project)

    @property
    def space(self):
        return self.window.workspace

    @property
    def canvas(self):
        return self.space.stage.canvas

    @property
    def status(self):
        return self.space.toolbar.status.text().removeprefix("●  ")

    @property
    def state(self):
        return self.space.session.moment.values

    @property
    def notice(self):
        return self.space.stage.notices.text.text()

    @property
    def nodes(self):
        return [node.id for node in self.space.stage.shape.nodes]

    @property
    def edges(self):
        return {(edge.source, edge.target) for edge in self.space.stage.shape.edges}

    def card(self, kind):
        return next(card for card in self.space.card_stack.cards if isinstance(card, kind) and card.isVisible())

    @property
    def question(self):
        return self.card(QuestionCard)

    @property
    def failure(self):
        return self.card(FailureCard)

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def sees(self, status):
        def check():
            assert self.space and self.status == status

        self.qtbot.waitUntil(check, timeout=PATIENCE)

    def wait_for_graph(self):
        self.wait_until(lambda: self.window.opening.is_idle)
        space = self.space
        self.wait_until(lambda: space.editing.is_settled and space.session.runner.is_up_to_date)
        self.wait_until(lambda: space.editing.draft.is_current or space.editing.draft.is_stale)
        self.wait_until(lambda: not space.stage.canvas.is_arranging)

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT)

    def press(self, keys):
        combination = QKeySequence(keys)[0]
        target = self.window.focusWidget() or self.window
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())

    def type_into(self, control, text):
        control.setFocus()
        self.press("Ctrl+A")
        self.press("Backspace")
        QTest.keyClicks(control, text)

    def choose(self, command):
        """Finds a command by its words, and runs it."""
        self.press("Ctrl+K")
        self.pick(command)

    def pick(self, words):
        field = QApplication.activePopupWidget().field
        QTest.keyClicks(field, words)
        QTest.keyClick(field, Qt.Key.Key_Return)
        if not QApplication.activePopupWidget():
            # Offscreen, no window manager gives the focus back.
            self.window.activateWindow()
            self.qtbot.waitUntil(self.window.isActiveWindow)

    def click_tab(self, bar, title):
        index = next(index for index in range(bar.count()) if bar.tabText(index).startswith(title))
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())

    def open_side(self, title):
        self.click_tab(self.space.side.tabs, title)

    def open_bottom(self, title):
        self.click_tab(self.space.bottom_tabs.tabBar(), title)

    def click_node(self, node):
        QTest.mouseClick(self.canvas.viewport(), LEFT, pos=self.canvas.node_centre(path_of(node)))
        self.canvas.setFocus()

    def click_edge(self, source, target):
        QTest.mouseClick(self.canvas.viewport(), LEFT, pos=self.canvas.edge_centre(path_of(source), path_of(target)))

    def drag(self, start, end):
        viewport = self.canvas.viewport()
        QTest.mouseMove(viewport, start)
        QTest.mousePress(viewport, LEFT, pos=start)
        for point in ((start + end) / 2, end + QPoint(1, 0), end):
            QTest.mouseMove(viewport, point)
        QTest.mouseRelease(viewport, LEFT, pos=end)

    def connect(self, source, target):
        self.click_node(source)
        self.drag(self.canvas.port_centre(path_of(source)), self.canvas.node_centre(path_of(target)))
        self.wait_for_graph()

    def add_node(self, name, template="function"):
        self.click(self.space.sidebar.templates[template])
        self.type_into(self.space.stage.name_box.field, name)
        self.press("Return")
        self.wait_for_graph()

    def apply_review(self):
        """Returns the diff that was shown."""
        review = self.space.review
        self.wait_until(review.isVisible)
        diff = review.diff.toPlainText()
        self.click(review.apply_button)
        self.wait_for_graph()
        return diff

    def click_step(self, step):
        timeline = self.space.timeline.timeline
        timeline.select(step.id)  # Scrolls it into view, and nothing more.
        timeline.select(None)
        QTest.mouseClick(timeline.viewport(), LEFT, pos=timeline.step_centre(step.id))

    def edit_state(self, **typed):
        self.press("Ctrl+E")
        editor, before = self.space.state.editor, self.space.session.step
        for key, text in typed.items():
            self.type_into(editor.form.control(key), text)
        self.click(editor.apply_button)
        self.wait_until(lambda: self.space.session.step is not before and not self.space.session.runner.is_busy)

    def click_row(self, rows, index):
        QTest.mouseClick(rows.viewport(), LEFT, pos=rows.visualItemRect(rows.item(index)).center())
