import os
import sys
import venv

import pytest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from studio.project.project import find_project
from studio.ui.panels.cards import TrustCard
from studio.ui.workspace import Workspace
from tests.projects import write_graph, write_manifest

GRAPH = """
    builder = StateGraph(State)
    builder.add_node("greet", lambda state: {"value": os.environ["GREETING"]})
    builder.add_edge(START, "greet")
    graph = builder.compile()
    """


def words_on(card):
    return "\n".join(label.text() for label in card.findChildren(QLabel))


def button_on(card, text):
    return next(button for button in card.findChildren(QPushButton) if button.text() == text)


@pytest.mark.skipif(sys.platform == "win32", reason="The interpreter here is a shell script.")
def test_nothing_in_a_folder_runs_until_it_is_trusted(person, tmp_path):
    file, started = write_graph(tmp_path, GRAPH), tmp_path / "started"
    (python := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\ntouch "{started}"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    person.start(file, trusts=False)
    assert person.status == "Not trusted yet" and "greet" in person.nodes
    person.add_node("drawn_meanwhile")
    person.press("Ctrl+R")
    person.press("F5")
    person.press("Ctrl+3")
    code = person.space.stage.code
    person.qtbot.keyClicks(code.edit, "os.(")
    person.wait_until(code.fault_bar.isVisible)
    person.choose("Discard this file")
    assert not started.exists()

    person.click(person.card(TrustCard).trust_button)
    person.sees("Ready")
    assert started.exists()
    person.quit()
    person.start(file, trusts=False).sees("Ready")
    person.choose("Trust this folder")
    person.sees("Not trusted yet")


def test_a_missing_package_then_a_missing_key_then_a_missing_variable_are_each_supplied(person, tmp_path):
    venv.create(tmp_path / ".venv", symlinks=os.name != "nt")
    write_graph(tmp_path, f"\n    import openai\n    client = openai.OpenAI(){GRAPH}")
    (tmp_path / "config").mkdir()
    person.start(write_manifest(tmp_path, graphs={"g": "graph.py:graph"}, env="config/local.env"))
    person.click(button_on(person.failure, "Copy"))
    assert ".venv" in QApplication.clipboard().text() and QApplication.clipboard().text().endswith(" openai")

    person.click(person.window.statusBar().python)
    # Our own environment may be named .venv too, so it is picked by its place as well.
    place, name = os.path.split(sys.prefix)
    person.pick(f"{name} {place[-30:]}")
    person.wait_until(lambda: "valid OPENAI_API_KEY" in words_on(person.failure))
    assert str(find_project(tmp_path).python()) == sys.executable

    for name, status in (("OPENAI_API_KEY", "Ready"), ("GREETING", None)):
        person.click(button_on(person.failure, f"Set {name}"))
        person.qtbot.keyClicks(person.space.stage.code.edit, "hello")
        person.press("Ctrl+S")
        person.wait_for_graph()
        if status:
            person.sees(status)
        person.press("F5")
        person.wait_until(lambda: person.space.session.moment and not person.space.session.runner.is_busy)
    assert person.state["value"] == "hello"
    assert (tmp_path / "config/local.env").read_text() == "OPENAI_API_KEY=hello\nGREETING=hello"


def test_an_empty_canvas_says_why_until_the_graph_has_loaded(person, tmp_path):
    file = tmp_path / "graph.py"
    file.write_text("from langgraph.func import entrypoint\n\ngraph = entrypoint()(lambda given: given)\n")
    person.start(file, trusts=False)
    notices = person.space.stage.notices
    person.wait_until(lambda: "cannot be drawn from its source" in notices.text.text())
    person.click(person.card(TrustCard).trust_button)
    person.sees("Ready")
    assert person.nodes and not notices.isVisible()


def test_a_project_that_is_still_opening_gives_way_to_the_next(person, tmp_path):
    first, second = (write_graph(tmp_path / name, f"graph = chain({name}=None).compile()") for name in ("one", "two"))
    person.start().window.open_path(first)
    assert person.space is None and not person.window.commands["run"].isEnabled()
    person.open_path(second)
    person.wait_for_graph()
    assert person.space.session.project.path == second and person.space.isVisible()
    person.wait_until(lambda: person.window.findChildren(Workspace) == [person.space])
