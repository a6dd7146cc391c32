"""The code pane, the canvas and another editor, all at work on one file."""

import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint

from studio.files import write_atomically
from tests.journeys.typist import SOURCE, Typist, write_project
from tests.projects import write_manifest

THEIRS = SOURCE.replace("graph = ", 'builder.add_node("theirs", first)\ngraph = ')
MINE = SOURCE.replace("def first", "# Mine.\ndef first")


@pytest.fixture
def file(tmp_path):
    return write_project(tmp_path)


@pytest.fixture
def typist(person, file):
    """Has typed something, and not saved it."""
    typist = Typist(person.start(file))
    typist.type_above("def first", "# Mine.\n")
    return typist


def test_typing_and_gestures_are_undone_in_order_wherever_the_focus_is(person, typist, file):
    person.add_node("extra")
    with_node = file.read_text()
    assert "# Mine." in with_node and "def extra" in with_node and typist.edit.source == with_node
    typist.type_above("graph = ", "x = 1")
    last, seen = typist.edit.source, []
    for focus in (person.canvas, typist.edit, typist.edit, person.canvas):
        focus.setFocus()
        person.press("Ctrl+Z")
        seen.append((typist.edit.source, file.read_text()))
    half_typed = MINE.replace("# Mine.\n", "# Mine.")
    assert seen == [(with_node, with_node), (MINE, MINE), (half_typed, MINE), (SOURCE, SOURCE)]
    person.wait_until(lambda: "extra" not in person.nodes)
    for _ in seen:
        person.press("Ctrl+Shift+Z")
    assert (typist.edit.source, file.read_text()) == (last, with_node)


def test_undo_in_the_find_field_stays_there(person, typist):
    person.press("Ctrl+F")
    typist.type("abc")
    person.press("Ctrl+Z")
    assert (typist.pane.find_bar.field.text(), typist.edit.source) == ("", MINE)


def test_a_gesture_on_broken_text_is_refused_and_the_text_is_kept(person, typist, file):
    typist.type("(")
    person.connect("second", "first")
    assert "cannot be edited" in person.notice and ("second", "first") not in person.edges
    assert file.read_text() == typist.edit.source == MINE.replace("def first", "(def first")


def test_an_outside_save_keeps_positions_selection_thread_and_scroll(person, tmp_path):
    padding = "".join(f"# Line {number}.\n" for number in range(300))
    file = write_project(tmp_path, (SOURCE + padding).encode())
    typist = Typist(person.start(file))
    person.press("F5")
    person.sees("Done")
    start = person.canvas.node_centre(("second",))
    person.drag(start, start + QPoint(60, 0))
    person.click_node("second")
    typist.edit.verticalScrollBar().setValue(200)

    def view():
        canvas, top = person.canvas, typist.edit.firstVisibleBlock().text()
        return canvas.positions()[("second",)], canvas.selected_nodes(), person.space.session.step.id, top

    before = view()
    write_atomically(file, (THEIRS + padding).encode())
    person.wait_until(lambda: "theirs" in person.nodes and "theirs" in typist.edit.source)
    person.wait_for_graph()
    assert view() == before


@pytest.mark.parametrize(("choice", "kept", "other"), [("keep_mine", MINE, THEIRS), ("take_theirs", THEIRS, MINE)])
def test_a_conflict_offers_both_versions_and_undo_brings_back_the_other(person, typist, file, choice, kept, other):
    bar = typist.pane.disk_bar
    file.write_text(THEIRS)
    for keys in ("Ctrl+S", "F5"):
        person.press(keys)
    person.connect("second", "first")
    assert "has changed on disk" in person.notice and person.space.session.thread_on_show is None
    assert (file.read_text(), typist.edit.source) == (THEIRS, MINE)

    person.click(bar.compare)
    assert {"+# Mine.", '-builder.add_node("theirs", first)'} < set(bar.difference.source.split("\n"))
    person.click(getattr(bar, choice))
    assert (file.read_text(), typist.edit.source, bar.isHidden()) == (kept, kept, True)
    person.press("Ctrl+Z")
    assert (file.read_text(), typist.edit.source) == (THEIRS, other)


def test_a_conflict_brings_a_hidden_pane_into_sight(person, typist, file):
    person.press("Ctrl+1")
    file.write_text(THEIRS)
    person.wait_until(typist.pane.disk_bar.isVisible)


def test_a_deleted_file_is_kept_and_put_back(person, typist, file):
    file.unlink()
    person.wait_until(typist.pane.disk_bar.isVisible)
    person.click(typist.pane.disk_bar.put_back)
    assert file.read_text() == MINE


def test_a_read_only_file_keeps_the_text_unsaved_over_a_restart(person, typist, file):
    file.chmod(0o444)
    person.press("Ctrl+S")
    assert "is read-only" in person.notice
    person.restart(file)
    assert (typist.edit.source, typist.state, typist.pane.isVisible()) == (MINE, "● Unsaved", True)
    file.chmod(0o644)
    person.press("Ctrl+S")
    person.restart(file)
    assert (file.read_text(), typist.state) == (MINE, "")


def test_a_change_on_disk_while_the_window_was_closed_is_a_conflict(person, typist, file):
    person.quit()
    file.write_text(THEIRS)
    person.start(file)
    assert typist.pane.disk_bar.keep_mine.isVisible() and typist.edit.source == MINE


def test_unsaved_text_follows_a_switch_of_graph(person, file):
    project = write_manifest(file.parent, graphs={"one": "./graph.py:graph", "two": "./graph.py:builder"})
    typist = Typist(person.start(project))
    typist.type_above("def first", "# Mine.\n")
    person.space.toolbar.graph_chosen.emit("two")
    person.wait_until(lambda: person.space and person.space.session.runner.graph == "two")
    assert typist.edit.source == MINE


TYPES_AND_WAITS = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot
from tests.journeys.person import Person
from tests.journeys.typist import Typist

qt_api.set_qt_api("pyside6")
app = QApplication([])
person = Person(QtBot(None)).start(Path(sys.argv[1]))
Typist(person).type_above("def first", "# Mine.\\n")
kept = person.space.session.project.data_folder / "unsaved"
person.wait_until(lambda: any("Mine.\\\\ndef" in file.read_text() for file in kept.glob("*.json")))
print("typed", flush=True)
app.exec()
"""


def test_unsaved_text_survives_a_killed_window(person, file):
    command = [sys.executable, "-c", TYPES_AND_WAITS, file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as window:
        said = window.stdout.readline()
        window.kill()
    assert said.strip() == b"typed"
    typist = Typist(person.start(file))
    assert (typist.edit.source, file.read_text()) == (MINE, SOURCE)
    person.press("Ctrl+Z")
    assert (typist.edit.source, typist.state) == (SOURCE, "")


def test_a_changed_env_file_reaches_the_next_load_although_a_worker_was_waiting(person, tmp_path):
    named = 'import os\nbuilder.add_node(os.environ.get("EXTRA", "unset"), first)\ngraph = '
    person.start(write_project(tmp_path, SOURCE.replace("graph = ", named).encode()))
    (tmp_path / ".env").write_text("EXTRA=set\n")
    person.wait_until(lambda: "set" in person.nodes)
