"""Two windows on one project, and a project that changes under an open window."""

import json
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint

from studio.project.project import find_project
from studio.project.settings import AppSettings, ProjectSettings
from tests.journeys.person import Person
from tests.journeys.typist import SOURCE, Typist, write_project


@pytest.fixture
def other(qtbot):
    someone = Person(qtbot)
    yield someone
    someone.quit()


def turn_to(person):
    person.window.activateWindow()
    person.wait_until(person.window.isActiveWindow)
    return person


def move(person, node):
    start = turn_to(person).canvas.node_centre((node,))
    person.drag(start, start + QPoint(150, 0))
    return person.canvas.positions()[(node,)]


def test_each_window_keeps_what_the_other_has_set_moved_and_edited(person, other, tmp_path):
    file = write_project(tmp_path)
    person.start(file), other.start(file)
    person.space.session.breakpoints.toggle(("second",))
    person.window.set_theme("dark")

    first = move(person, "first")
    other.wait_until(lambda: other.canvas.positions()[("first",)] == pytest.approx(first, abs=1))
    other.wait_for_graph()
    second = move(other, "second")
    [saved] = json.loads((tmp_path / "stepgraph.layout.json").read_text())["graphs"].values()
    across = {each["node"][0]: each["x"] for each in saved}
    assert (across["first"], across["second"]) == (round(first.x), round(second.x))

    turn_to(person).add_node("mine")
    other.wait_until(lambda: "mine" in other.nodes)
    other.wait_for_graph()
    turn_to(other).add_node("theirs")
    assert {"mine", "theirs"} <= set(other.nodes)
    other.press("F5")
    other.sees("Done")
    thread = other.space.session.thread_on_show.id

    other.quit(), person.quit()
    settings = ProjectSettings.read(find_project(file)).of("graph")
    assert ([each.node for each in settings.breakpoints], settings.thread) == ([("second",)], thread)
    assert AppSettings.read().theme == "dark"


def test_unsaved_text_is_each_windows_own_and_both_texts_come_back(person, other, tmp_path):
    file = write_project(tmp_path)
    Typist(person.start(file)).type_above("def first", "# One.\n")
    person.wait_until(lambda: any(person.space.session.project.data_folder.glob("unsaved/*.json")))
    typist = Typist(other.start(file))
    assert typist.edit.source == SOURCE
    typist.type_above("def first", "# Two.\n")
    person.quit(), other.quit()
    texts = {Typist(each.start(file)).edit.source for each in (person, other)}
    assert texts == {SOURCE.replace("def first", f"# {word}.\ndef first") for word in ("One", "Two")}


def test_the_settings_of_a_newer_version_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HOME", str(tmp_path))
    (tmp_path / "settings.json").write_text('{"version": 2}')
    AppSettings.read().note_opened(tmp_path)
    assert (tmp_path / "settings.json").read_text() == '{"version": 2}'


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not remove a folder that a process works in.")
def test_the_window_follows_git_and_outlasts_its_folder(person, tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    file = write_project(folder)

    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@t", *arguments], cwd=folder, check=True)

    git("init", "-qb", "main"), git("add", "."), git("commit", "-qm", "One")
    git("switch", "-qc", "renamed")
    file.write_text(SOURCE.replace("second", "other"))
    git("commit", "-qam", "Two"), git("switch", "-q", "main")
    runner = person.start(file).space.session.runner
    person.press("F10")
    person.wait_until(lambda: runner.live and runner.live.paused)
    git("switch", "-q", "renamed")
    person.wait_until(lambda: "other" in person.nodes)
    person.wait_for_graph()
    person.press("F5")
    person.sees("Done")
    assert person.state == {"note": "other ran"}

    typist = Typist(person)
    typist.type_above("def first", "# Mine.\n")
    shutil.rmtree(folder)
    person.wait_until(lambda: runner.load_failed and runner.is_up_to_date)
    assert "graph.py" in runner.load_failed.failure.message and "no such file" in runner.load_failed.failure.message
    assert person.state == {"note": "other ran"}
    person.press("Ctrl+S")
    assert "# Mine.\ndef first" in file.read_text()
    person.wait_until(lambda: runner.is_up_to_date and not runner.load_failed)
    file.write_text(SOURCE)
    person.wait_until(lambda: runner.loaded.shape.node_at(("second",)))
