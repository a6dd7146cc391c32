"""Files as Windows and other editors save them, and locales that are not UTF-8: the same result, or the cause."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from studio.errors import StepgraphError
from studio.json_text import NotJson, read_json
from studio.layout.positions import FILE_NAME, load_layout
from studio.project.project import find_project
from studio.project.settings import AppSettings, ProjectSettings
from tests.command import run_command
from tests.journeys.forms import words_in
from tests.projects import HEADER, write_graph, write_manifest

SOURCE = f"""{HEADER}
def greet(state):
\treturn {{"log": ["héllo " + os.environ["WHO"]]}}


builder = StateGraph(State)
builder.add_node("grüß", greet)
builder.add_edge(START, "grüß")
graph = builder.compile()
"""


def save(file, text, encoding):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding=encoding, newline="\r\n")
    return file


@pytest.fixture
def project(tmp_path):
    """As Notepad and PowerShell leave one."""
    folder = tmp_path / "Mes projets (2)" / "café"
    save(folder / "graph.py", f"# coding: cp1252\n{SOURCE}", "cp1252")
    save(folder / ".env", "WHO = 'Ada'\n", "utf-8-sig")
    manifest = {"graphs": {"é": ".\\graph.py:graph"}, "env": ".\\.env"}
    save(folder / "langgraph.json", json.dumps(manifest, indent="\t", ensure_ascii=False), "utf-16")
    save(folder / "input.json", '{"value": "é"}\n', "utf-16")
    save(folder / FILE_NAME, '{"version": 1, "graphs": {"é": [{"node": ["grüß"], "x": 5, "y": 7}]}}', "utf-8-sig")
    return folder


@pytest.fixture(params=["C", "de_DE.ISO-8859-1", "zh_CN.GBK"])
def locale(request, tmp_path_factory):
    """The environment of a shell in that locale."""
    if sys.platform != "linux":
        pytest.skip("Elsewhere, the locale does not set the encoding of file names.")
    name, folder = request.param, tmp_path_factory.mktemp("locales")
    if name != "C":
        language, encoding = name.split(".")
        command = ["localedef", "-i", language, "-f", encoding, folder / name]
        if not shutil.which("localedef") or subprocess.run(command, capture_output=True, check=False).returncode:
            pytest.skip("This system cannot make the locale.")
    return {**os.environ, "LC_ALL": name, "LOCPATH": str(folder), "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_commands_work_in_any_locale(project, locale):
    def stepgraph(*arguments):
        done = run_command(*arguments, env=locale, encoding=None)
        assert done.returncode == 0, done.stderr
        return done.stdout

    before = (project / "graph.py").read_bytes()
    stepgraph("run", project, "--thread", "t", "--input", '{"value": "\\u65e5\\ud83d\\ude00"}')
    stepgraph("history", project)
    steps = json.loads(stepgraph("history", project, "--thread", "t", "--json"))
    assert steps[-1]["values"] == {"log": ["héllo Ada"], "value": "日😀"}
    stepgraph("edit", project, "add-edge", "START", "END")
    added = b"builder.add_edge(START, END)\r\n"
    assert (project / "graph.py").read_bytes().replace(added, b"") == before
    stepgraph("export", project, "-o", project / "graph.svg")
    assert "grüß" in (project / "graph.svg").read_text(encoding="utf-8")


WATCHING = """
import sys
from pathlib import Path
from PySide6.QtCore import QCoreApplication
from studio.ui.editor.watching import FileWatcher

app, file = QCoreApplication(), Path(sys.argv[1])
watcher = FileWatcher(app)
watcher.changed.connect(app.quit)
watcher.watch([file])
file.write_text("")
app.exec()
"""


@pytest.mark.parametrize("locale", ["C"], indirect=True)
def test_a_change_is_noticed_where_qt_and_python_read_the_path_differently(project, locale):
    subprocess.run([sys.executable, "-c", WATCHING, project / "graph.py"], env=locale, check=True, timeout=60)


def test_the_window_opens_runs_and_edits_it(person, project):
    person.start(project)
    assert load_layout(project, "é").positions == {("grüß",): (5, 7)}
    person.press("F5")
    person.sees("Done")
    assert person.state == {"log": ["héllo Ada"], "value": "é"}
    person.add_node("more")
    source = (project / "graph.py").read_bytes()
    assert "more" in person.nodes and "grüß".encode("cp1252") in source and source.count(b"\n") == source.count(b"\r\n")


def test_a_sample_input_that_cannot_be_read_is_named(person, project):
    save(project / "input.json", "{“value”: 1}", "utf-8")
    person.start(project)
    assert "input.json was not used. Line 1, column 2: it has curly quotes" in words_in(person.space.input)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_source_that_python_cannot_read_is_named(stepgraph, project, encoding):
    save(project / "graph.py", SOURCE, encoding)
    done = stepgraph("edit", project, "add-node", "more")
    assert done.returncode == 1 and done.stderr.startswith("graph.py:") and "UTF-8" in done.stderr.upper()


@pytest.mark.parametrize(
    "content",
    ["A=é\n".encode("cp1252"), "A=1\r\n".encode("utf-16"), b"A=1\r\n" + "B=2\r\n".encode("utf-16-le")],
    ids=["cp1252", "PowerShell's >", "PowerShell's >>"],
)
def test_variables_in_another_encoding_are_refused(project, content):
    (project / ".env").write_bytes(content)
    with pytest.raises(StepgraphError, match=r"\.env: cannot be read as UTF-8"):
        find_project(project).variables()


@pytest.mark.parametrize("locale", ["C"], indirect=True)
@pytest.mark.parametrize(
    "fields", [{"graphs": {"a": "./日本.py:graph"}}, {"env": {"WHO": "日本"}}, {"env": "日本.env"}]
)
def test_what_the_locale_lacks_is_named(stepgraph, tmp_path, locale, fields):
    write_graph(tmp_path, "graph = chain(a=None).compile()")
    write_manifest(tmp_path, **{"graphs": {"a": "./graph.py:graph"}} | fields)
    assert stepgraph("run", tmp_path, env=locale).stderr.endswith("this locale lacks. Set PYTHONUTF8=1.\n")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("{“a”: 1}", "curly quotes"),
        ("{'a': 1}", "single quotes"),
        ('{"a":\xa01}', "no-break"),
        ('{"a": 1,\n}', "comma after the last"),
        ('{"a": 1, // why\n"b": 2}', "comment"),
        ("```json\n{}\n```", "Markdown"),
        ('{"a": True}', "Write true"),
        (b"", "empty"),
        ('{\n"é": 1}'.encode("cp1252"), "Line 2, column 2: it is not in UTF-8"),
        ("[" * 500 + "]" * 500, "100 levels"),
        ("[" * 100_000, "100 levels"),
    ],
    ids=lambda each: ascii(each)[:24],
)
def test_a_slip_in_json_is_named(given, cause):
    with pytest.raises(NotJson, match=cause):
        read_json(given)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_outlast_an_editor(tmp_path, encoding):
    assert AppSettings.read_from(save(tmp_path / "settings.json", '{"theme": "dark"}', encoding)).theme == "dark"


def test_settings_keep_text_that_is_not_unicode(project):
    settings = ProjectSettings.read(find_project(project))
    settings.of("é").input = {"value": "caf\udce9"}
    settings.save()
    assert ProjectSettings.read(find_project(project)).of("é").input == {"value": "caf\udce9"}
