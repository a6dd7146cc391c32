"""A person at the code pane."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

SOURCE = """\
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict, total=False):
    note: str


def first(state):
    return {"note": "first ran"}


def second(state):
    return {"note": "second ran"}


builder = StateGraph(State)
builder.add_node("first", first)
builder.add_node("second", second)
builder.add_edge(START, "first")
builder.add_edge("first", "second")
graph = builder.compile()
"""

_KEYS = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}


def write_project(folder, content=None):
    file = folder / "graph.py"
    file.write_bytes(content or SOURCE.encode())
    return file


class Typist:
    def __init__(self, person):
        self.person = person
        person.press("Ctrl+2")
        self.edit.setFocus()

    @property
    def pane(self):
        return self.person.space.stage.code

    @property
    def edit(self):
        return self.pane.edit

    @property
    def state(self):
        return self.pane.title.state.text()

    @property
    def line(self):
        return self.edit.textCursor().block().text()

    def type(self, text):
        for character in text:
            target = QApplication.activePopupWidget() or self.person.window.focusWidget()
            QTest.keyClick(target.focusWidget() or target, _KEYS.get(character, character))

    def go_to(self, text):
        """To the end of the first line that has the text."""
        self.edit.setFocus()
        self.person.press("Ctrl+Home")
        for _ in range(self.edit.source[: self.edit.source.index(text)].count("\n")):
            self.person.press("Down")
        self.person.press("End")

    def type_above(self, line, text):
        self.go_to(line)
        self.person.press("Home")
        self.type(text)

    def open(self, name):
        self.person.press("Ctrl+P")
        self.type(f"{name}\n")
        self.person.window.activateWindow()
        self.person.wait_until(self.edit.hasFocus)

    def accept_completion(self):
        self.person.wait_until(self.pane.completion.popup.isVisible)
        self.type("\n")
