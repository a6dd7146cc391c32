"""Names, values and errors that hold markup, quotes and control characters stay text in every view and export."""

import json
import re
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QEvent, QModelIndex, QPoint
from PySide6.QtGui import QAction, QHelpEvent, Qt, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QFrame,
    QLabel,
    QMenu,
    QPushButton,
    QTabBar,
    QToolTip,
)
from shiboken6 import isValid

from tests.journeys.test_settings import fill
from tests.projects import write_graph, write_manifest

# Taken as rich text, "<b>bold" loses its tag. Taken as a button's text, "&amp" loses its ampersand.
MARKUP = "<b>bold&amp\"'`"
CONTROLS = "\x1b[31m\x9b\x07\r\n\t\u202e\\ {0} %s 日本"
ODD = MARKUP + CONTROLS + "\0\ud800"
MISREAD = re.compile("(?<!<b>)bold|boldamp")
OBEYED = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")

GRAPH = f"""
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import add_messages
from langgraph.prebuilt import ToolNode
from typing import Literal

ODD, NAME = {ODD!a}, {MARKUP + CONTROLS!a}
Odd = TypedDict("Odd", {{"messages": Annotated[list, add_messages], ODD: Any, "choice": Literal[ODD, "plain"]}})
Context = TypedDict("Context", {{"tone": str, ODD: str}})


@tool(NAME, description=NAME)
def odd_tool(text: str):
    return text


def speak(state, runtime):
    {ODD!a}
    if runtime.context:
        print("\\x1b[32mgreen\\x1b[0m", NAME)
    runtime.store.put((NAME, "inner"), ODD, {{ODD: ODD}})
    reply = AIMessage(ODD.replace("`", ""), tool_calls=[{{"name": NAME, "args": {{"text": ODD}}, "id": "1"}}])
    reply = GenericFakeChatModel(messages=iter([reply]), name=NAME, disable_streaming=True).invoke(ODD)
    return {{"messages": [reply], ODD: {{ODD: [ODD]}}, "dropped" + ODD: 1}}


def ask(state):
    interrupt({{ODD: ODD}})
    raise ValueError(ODD)


inner = StateGraph(Odd).add_node({ODD + "ask"!a}, ask).add_edge(START, {ODD + "ask"!a}).compile()
builder = StateGraph(Odd, Context)
builder.add_node({ODD!a}, speak)
builder.add_node("tools", ToolNode([odd_tool]))
builder.add_node({MARKUP + CONTROLS + "inner"!a}, inner)
builder.add_node({ODD + "stray"!a}, ask)
builder.add_edge(START, {ODD!a})
builder.add_conditional_edges({ODD!a}, lambda state: ODD, {{{ODD!a}: "tools"}})
builder.add_edge("tools", {MARKUP + CONTROLS + "inner"!a})
graph = builder.compile()
"""


@pytest.fixture
def project(tmp_path, history_url, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HISTORY", history_url)
    folder = tmp_path / MARKUP
    write_graph(folder, GRAPH)
    return write_manifest(folder, graphs={MARKUP + CONTROLS + "\0": "./graph.py:graph"})


def test_commands_send_the_terminal_nothing_to_obey(stepgraph, project):
    thread = ["--thread", MARKUP + CONTROLS]
    done = [
        stepgraph(*command)
        for command in (
            ("run", project, *thread, "--input", json.dumps({ODD: ODD})),
            ("run", project, *thread, "--resume", json.dumps(ODD)),
            ("history", project),
            ("history", project, *thread),
            ("versions", project),
            ("check", project),
        )
    ]
    assert [each.returncode for each in done] == [0, 1, 0, 0, 0, 1], [each.stderr for each in done]
    for each in done:
        assert "<b>bold" in each.stdout and not OBEYED.search(each.stdout + each.stderr)
    assert stepgraph("history", project, *thread, "--json").json[-1]["values"][ODD] == {ODD: [ODD]}


@pytest.mark.parametrize("history_url", ["sqlite"], indirect=True)
@pytest.mark.in_process
def test_exports_and_generated_python_keep_the_names(stepgraph, project, tmp_path):
    import pygraphviz

    name = MARKUP + CONTROLS
    for edit in (("add-node", name), ("add-edge", "tools", name), ("rename-node", "tools", name + "2")):
        done = stepgraph("edit", project, *edit)
        assert done.returncode == 0 and not OBEYED.search(done.stdout + done.stderr), done.stderr
    exported = {}
    for suffix in ("json", "svg", "dot", "mmd"):
        file = tmp_path / f"graph.{suffix}"
        assert stepgraph("export", project, "-o", file).returncode == 0
        exported[suffix] = file.read_text(encoding="utf-8")
    graph = json.loads(exported.pop("json"))
    assert (name + "2", name) in [(edge["source"], edge["target"]) for edge in graph["edges"]]
    assert ODD in [node["id"] for node in graph["nodes"]]
    assert not any(map(OBEYED.search, [*exported.values(), (project / "graph.py").read_text(encoding="utf-8")]))
    assert "".join(ElementTree.fromstring(exported["svg"]).itertext()).count(MARKUP) >= 5
    assert len(pygraphviz.AGraph(string=exported["dot"])) == len(graph["nodes"])
    assert "<b>" not in exported["mmd"] and all(line.count('"') in (0, 2) for line in exported["mmd"].splitlines())


def cells(model):
    for row in range(min(model.rowCount(QModelIndex()), 30)):
        for column in range(12):
            if (index := model.index(row, column, QModelIndex())).isValid():
                yield index


def tooltips_of(widget):
    yield widget.toolTip()
    if isinstance(widget, QAbstractItemView) and widget.model():
        yield from (index.data(Qt.ItemDataRole.ToolTipRole) or "" for index in cells(widget.model()))
    if isinstance(widget, QAbstractScrollArea) and widget.isVisible():
        area = widget.viewport()
        for point in (QPoint(x, y) for x in range(8, area.width(), 150) for y in range(8, area.height(), 30)):
            QApplication.sendEvent(area, QHelpEvent(QEvent.Type.ToolTip, point, area.mapToGlobal(point)))
            yield QToolTip.text()


def as_read(text):
    """What is seen of a text that Qt may take for rich text."""
    if not Qt.mightBeRichText(text):
        return text
    document = QTextDocument()
    document.setHtml(text)
    return document.toPlainText()


def captions_of(widget):
    if isinstance(widget, QAbstractButton):
        yield widget.text()
    if isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    if isinstance(widget, QMenu):
        widget.aboutToShow.emit()
    yield from map(QAction.text, widget.actions())


def texts_on_show():
    """Each as a person would read it, with the kind of widget that has it."""
    # A tooltip's own label goes when the next is shown.
    for widget in filter(isValid, QApplication.allWidgets()):
        texts = [
            *map(as_read, set(tooltips_of(widget))),
            *(re.sub("&(.)", r"\1", each) for each in captions_of(widget)),
        ]
        if isinstance(widget, QLabel):
            texts.append(widget.text() if widget.textFormat() == Qt.TextFormat.PlainText else as_read(widget.text()))
        texts += [each.toPlainText() for each in widget.findChildren(QTextDocument) if not widget.parent()]
        yield from ((type(widget).__name__, text) for text in texts if "bold" in text)


def look_everywhere(person):
    seen = set(texts_on_show())
    for bar in [each for each in person.window.findChildren(QTabBar) if each.isVisible()]:
        for index in [*range(bar.count()), bar.currentIndex()]:
            bar.setCurrentIndex(index)
            for rows in person.window.findChildren(QAbstractItemView):
                if rows.isVisible() and not rows.currentIndex().isValid() and rows.model():
                    rows.setCurrentIndex(rows.model().index(0, 0))
            QApplication.processEvents()
            person.window.grab()
            seen |= set(texts_on_show())
    return seen


def test_no_widget_takes_it_for_markup(person, project):
    person.start(project)
    fill(person, tone=MARKUP)
    person.click(person.space.input.settings.bar.save_button)
    person.space.input.settings.bar.name_field.setText(ODD)
    person.press("Return")
    person.type_into(person.space.input.form.control("messages"), MARKUP)
    person.press("F5")
    person.wait_until(lambda: person.status.startswith("Waiting for your answer"))
    assert person.state[ODD] == {ODD: [ODD]}
    person.click_node(ODD)
    seen = look_everywhere(person)
    assert "\ngreen <b>bold" in person.space.output.text.toPlainText()

    for command in ("rename_thread", "name_branch"):
        person.window.commands[command].trigger()
        QApplication.focusWidget().setText(ODD)
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    for command in ("toggle_breakpoint", "pin_output", "type_output"):
        person.click_node(ODD)
        person.window.commands[command].trigger()
    person.click(next(each for each in person.question.findChildren(QAbstractButton) if each.text() == "No"))
    person.wait_until(lambda: person.status.startswith("Failed in"))
    seen |= look_everywhere(person)
    assert not {each for each in seen if each[0] in ("_Label", "QPushButton", "QMenu") and OBEYED.search(each[1])}
    assert {"ElidedLabel", "_Label", "QPushButton", "QMenu"} <= {kind for kind, _ in seen}
    assert not {each for each in seen if MISREAD.search(each[1])}


def test_the_walk_finds_careless_widgets(qtbot):
    careless = [QLabel(MARKUP), QPushButton(MARKUP), QFrame(toolTip=MARKUP)]
    for widget in careless:
        qtbot.addWidget(widget)
    assert {kind for kind, text in texts_on_show() if MISREAD.search(text)} == {"QLabel", "QPushButton", "QFrame"}
