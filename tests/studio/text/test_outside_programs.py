import json
import subprocess
import sys
import venv

import pytest

from studio.text import completion_main
from studio.text.external import editor_command

needs_scripts = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in editors are executable scripts.")


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.delenv("EDITOR", raising=False)
    return lambda *names: [(tmp_path / name).touch(0o755) for name in names]


@needs_scripts
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("gvim -f", ["gvim", "-f", "+7", "{file}"]),
        ("vim", ["code", "--goto", "{file}:7"]),
        ("emacs -nw", ["code", "--goto", "{file}:7"]),
        ("'unclosed", ["code", "--goto", "{file}:7"]),
    ],
)
def test_only_an_editor_with_a_window_is_used(install, monkeypatch, tmp_path, setting, expected):
    install("gvim", "vim", "emacs", "code")
    monkeypatch.setenv("EDITOR", setting)
    file = tmp_path / "my {graph}.py"
    program, *arguments = (each.format(file=file) for each in expected)
    assert editor_command(file, 7) == [str(tmp_path / program), *arguments]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a text editor.")
def test_the_file_is_never_given_to_whatever_opens_python_files(install, tmp_path):
    install("xdg-open")
    assert editor_command(tmp_path / "graph.py", 1) is None


@needs_scripts
def test_an_interpreter_without_langgraph_is_completed_from_the_engine(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    source = "from langgraph.graph import StateGraph\nStateGraph(dict)."
    command = [sys.executable, "-P", completion_main.__file__, tmp_path / ".venv/bin/python", tmp_path, tmp_path]
    reply = subprocess.check_output(command, input=json.dumps([str(tmp_path / "graph.py"), source, 2, 17]), text=True)
    assert "add_conditional_edges" in json.loads(reply)
