import pytest
from PySide6.QtCore import Qt

from studio.ui.canvas import Canvas
from studio.ui.theme import apply_theme
from tests.studio.layout.graphs import SUPPORT


@pytest.fixture
def canvas(qtbot, qapp):
    """Shows the support agent."""
    apply_theme("dark")
    canvas = Canvas()
    qtbot.addWidget(canvas)
    canvas.resize(950, 720)
    with qtbot.waitExposed(canvas):
        canvas.show()
    with qtbot.waitSignal(canvas.arranged, timeout=30_000):
        canvas.show_graph(SUPPORT)
    return canvas


@pytest.fixture
def mouse(qtbot, canvas):
    class Mouse:
        def click(self, point, modifier=Qt.KeyboardModifier.NoModifier):
            qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, modifier, point)

        def drag(self, start, end, button=Qt.MouseButton.LeftButton, modifier=Qt.NoModifier, escape=False):
            qtbot.mousePress(canvas.viewport(), button, modifier, start)
            for point in ((start + end) / 2, end):
                qtbot.mouseMove(canvas.viewport(), point)
                canvas.viewport().repaint()
            if escape:
                qtbot.keyClick(canvas, Qt.Key.Key_Escape)
            qtbot.mouseRelease(canvas.viewport(), button, modifier, end)

    return Mouse()


@pytest.fixture
def heard():
    """Gives the list into which a signal's arguments are collected."""

    def listen(signal):
        calls = []
        signal.connect(lambda *arguments: calls.append(arguments))
        return calls

    return listen
