"""Typing in the code pane."""

import json
import sys

import pytest
from PySide6.QtGui import QGuiApplication

from engine.worker.protocol.shape import Place
from tests.journeys.typist import SOURCE, Typist, write_project
from tests.projects import line_of, write_manifest


@pytest.fixture
def file(tmp_path):
    return write_project(tmp_path)


@pytest.fixture
def typist(person, file):
    return Typist(person.start(file))


def test_typed_code_is_visibly_unsaved_and_the_graph_follows_a_save(person, typist, file):
    typist.type_above("graph = ", 'builder.add_node("third", first)\n')
    assert (typist.state, file.read_text()) == ("● Unsaved", SOURCE)
    person.press("Ctrl+1")
    assert typist.pane.title.state.isVisible()
    person.press("Ctrl+S")
    person.wait_until(lambda: "third" in person.nodes)
    assert typist.state == ""


def test_selecting_a_node_shows_its_code_even_below_unsaved_lines(person, typist, file):
    typist.type_above("def first", "# One.\n# Two.\n")
    person.click_node("second")
    assert typist.line == "def second(state):" and typist.pane.line == line_of(file, "def second") + 2


def test_a_new_node_shows_its_code_once_it_is_written(person, typist):
    person.add_node("extra")
    person.wait_until(lambda: typist.line.startswith("def extra"))


def test_the_message_of_an_error_does_not_cover_the_line_being_typed(person, tmp_path):
    typist = Typist(person.start(write_project(tmp_path, (SOURCE + "\n" * 100).encode())))
    person.press("Ctrl+End")
    typist.type("(")
    person.wait_until(typist.pane.fault_bar.isVisible)
    person.wait_until(lambda: typist.edit.viewport().rect().contains(typist.edit.cursorRect()))


def test_run_saves_first(person, typist, file):
    typist.go_to('"second ran"')
    person.press("Shift+Home")
    typist.type('return {"note": "typed"}')
    person.press("F5")
    person.sees("Done")
    assert person.state["note"] == "typed" and '"typed"' in file.read_text()
    assert typist.edit.hasFocus()


def test_keys_indent_as_python_wants(person, typist):
    typist.type_above("builder = ", "\n")
    person.press("Up")
    typist.type("def f(x):\nif x:\nreturn 1\n\ny = 2\n")
    person.press("Backspace")
    typist.type("z = 3")
    assert "def f(x):\n    if x:\n        return 1\n\n    y = 2\nz = 3\n" in typist.edit.source
    for keys in ("Shift+Up", "Tab", "Tab", "Backtab", "Ctrl+/"):
        person.press(keys)
    assert "\n    #     y = 2\n    # z = 3\n" in typist.edit.source


def test_a_file_indented_with_tabs_gets_tabs(person, tmp_path):
    typist = Typist(person.start(write_project(tmp_path, SOURCE.replace("    ", "\t").encode())))
    typist.go_to("def first")
    typist.type("\n\tx")
    assert "def first(state):\n\t\tx\n" in typist.edit.source


def test_untouched_lines_keep_every_byte(person, tmp_path):
    odd = "\ufeff# a\u00a0b \u2028 c\u2029 🙂\ufdd0\r\n#\ttab \x0c\r# 中文\n"
    original = (odd + SOURCE.replace("\n", "\r\n") + "# No end").encode()
    file = write_project(tmp_path, original)
    typist = Typist(person.start(file))
    typist.type_above("graph = ", "x = 1\n")
    person.press("Ctrl+S")
    assert file.read_bytes() == original.replace(b"graph = ", b"x = 1\r\ngraph = ")
    for keys in ("Ctrl+Home", "Shift+End", "Ctrl+X", "Ctrl+V"):
        person.press(keys)
    assert typist.state == "" and "\u00a0b \u2028 c\u2029" in QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().clear()


def test_find_counts_wraps_and_goes_both_ways(person, typist, file):
    person.press("Ctrl+Home")
    person.press("Ctrl+F")
    typist.type("RAN")
    bar, seen = typist.pane.find_bar, []
    for keys in ("Return", "F3", "Shift+Return", "Shift+F3"):
        seen.append((bar.count.text(), typist.edit.cursor_line))
        person.press(keys)
    assert seen == [("1 of 2", line_of(file, "first ran")), ("2 of 2", line_of(file, "second ran"))] * 2
    typist.type("x")
    assert bar.count.text() == "No match"
    person.press("Escape")
    assert bar.isHidden() and typist.edit.hasFocus()


def test_completion_reads_the_project_and_runs_none_of_it(person, typist, tmp_path):
    (tmp_path / "gi.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef look_up(): ...\ndef other(): ...\n")
    typist.type_above("graph = ", "import gi\n\n")
    person.press("Up")
    typist.type("gi.lo")
    typist.accept_completion()
    assert typist.line == "gi.look_up"
    typist.type("\nseco")
    person.press("Meta+Space" if sys.platform == "darwin" else "Ctrl+Space")
    typist.accept_completion()
    assert typist.line == "second" and not (tmp_path / "ran").exists()


def test_a_syntax_error_is_marked_before_it_is_saved_and_goes_when_mended(person, typist, file):
    typist.go_to("def second")
    person.press("Backspace")
    person.wait_until(lambda: typist.edit.fault)
    assert typist.edit.fault.line == line_of(file, "def second")
    assert typist.pane.fault_bar.text.text() == "SyntaxError: expected ':'"
    typist.type(":  # Mended.")
    person.wait_until(typist.pane.fault_bar.isHidden)


def test_a_load_error_is_marked_at_its_line_and_run_tries_the_mended_text(person, typist, file):
    typist.type_above("graph = ", "1 / 0\n")
    person.press("Ctrl+S")
    person.wait_until(lambda: typist.edit.fault)
    assert (typist.edit.fault.line, "ZeroDivisionError" in typist.edit.fault.message) == (line_of(file, "1 / 0"), True)
    typist.go_to("1 / 0")
    typist.type("o1")
    person.press("F5")
    person.sees("Done")
    assert typist.edit.fault is None


def test_moving_among_files_keeps_what_was_typed(person, tmp_path):
    write_project(tmp_path)
    (tmp_path / "my tools.py").write_text("limit = 1\n")
    typist = Typist(person.start(write_manifest(tmp_path, graphs={"main": "./graph.py:graph"})))
    typist.type_above("graph = ", "# Here.\n")
    typist.open("tools")
    typist.type("# There.\n")
    assert typist.state == "● 2 unsaved"
    typist.open("graph.py")
    assert "# Here." in typist.edit.source
    person.press("Ctrl+S")
    assert (tmp_path / "my tools.py").read_text() == "# There.\nlimit = 1\n"


def test_files_outside_the_project_and_installed_ones_are_read_only(person, typist, tmp_path):
    installed = tmp_path / ".venv" / "lib" / "site-packages" / "library.py"
    installed.parent.mkdir(parents=True)
    installed.write_text("x = 1\n")
    person.click_node("first")
    for path in (str(installed), json.__file__):
        person.space.stage.show_place(Place(path, 1))
        typist.edit.setFocus()
        before = typist.edit.source
        typist.type("a\n")
        person.press("Del")
        assert (typist.edit.source, typist.state) == (before, "Read-only")
    assert person.space.editing.is_settled and "first" in person.nodes


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in editor is a shell script.")
def test_the_external_editor_opens_at_the_line(person, typist, file, tmp_path, monkeypatch):
    editor, called = tmp_path / "subl", tmp_path / "called"
    editor.write_text(f'#!/bin/sh\necho "$@" > "{called}"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", str(editor))
    typist.go_to("def second")
    person.press("Ctrl+Shift+E")
    person.wait_until(lambda: called.exists() and called.read_text())
    assert called.read_text() == f"{file}:{line_of(file, 'def second')}\n"
