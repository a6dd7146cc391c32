import json
import os
import subprocess
import sys

import pytest

from studio.analysis import check_graph
from studio.errors import StepgraphError, WrongCall
from studio.project.starters import PROJECT_TEMPLATES, create_project
from studio.source.edits import AddNode, InsertNode
from studio.source.planning import plan_edits
from studio.source.sketch import sketch_graph
from tests.built import built_shape, run_file
from tests.command import CHECKOUT
from tests.model_server import ModelServer

KEYS = [template.key for template in PROJECT_TEMPLATES]
ALWAYS = {"langgraph.json", "graph.py", "test_graph.py", "input.json", ".env.example", ".gitignore"}
ALWAYS |= {"model.py", "script.py", "conftest.py"}


def python(*arguments, cwd, path=CHECKOUT):
    environment = {**os.environ, "PYTHONPATH": str(path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("template", KEYS)
def test_a_template_runs_on_its_sample_and_has_no_findings(tmp_path, template):
    create_project(tmp_path, template)
    assert {file.name for file in tmp_path.iterdir()} >= ALWAYS
    file, sample = tmp_path / "graph.py", json.loads((tmp_path / "input.json").read_bytes())
    assert run_file(file)["graph"].invoke(sample) != sample
    assert check_graph(built_shape(file)) == check_graph(sketch_graph(file, "graph", tmp_path)) == []


@pytest.mark.parametrize("template", KEYS)
@pytest.mark.parametrize(("imports", "launcher"), [("engine", ["-m", "studio", "python"]), ("langgraph", [])])
def test_a_templates_own_test_passes_and_calls_no_model(tmp_path, monkeypatch, template, imports, launcher):
    create_project(folder := tmp_path / "my project", template, imports)
    code = "".join(file.read_text() for file in folder.glob("*.py"))
    assert {package for package in ("engine", "langgraph") if f"from {package}." in code} == {imports}
    with ModelServer() as server:
        for name, value in {**server.variables, "OPENAI_MODEL": "real"}.items():
            monkeypatch.setenv(name, value)
        assert "1 passed" in python(*launcher, "-m", "pytest", cwd=folder)
    assert not server.requests


def test_a_model_call_added_to_the_blank_template_needs_only_a_dotenv_to_be_real(tmp_path):
    create_project(tmp_path)
    edits = [AddNode("ask", "model_call"), InsertNode("ask", "greet", "__end__"), AddNode("again", "model_call")]
    plan_edits(built_shape(tmp_path / "graph.py"), edits).apply()
    assert (tmp_path / "graph.py").read_text().count("= real_model_or(script)") == 1

    def reply():
        return json.loads(python("-m", "studio", "run", ".", "--input", "{}", "--json", cwd=tmp_path))["values"][
            "reply"
        ]

    assert reply().startswith("[Scripted reply")
    with ModelServer("From the server") as server:
        (tmp_path / ".env").write_text(f"{server.dotenv()}OPENAI_MODEL=real\n")
        assert reply() == "From the server"


def test_nothing_is_overwritten(tmp_path):
    (mine := tmp_path / "graph.py").write_text("mine")
    for folder in (tmp_path, mine):
        with pytest.raises(StepgraphError, match="is not empty"):
            create_project(folder)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_template_creates_nothing(tmp_path):
    with pytest.raises(WrongCall, match="Choose from: blank, chatbot"):
        create_project(tmp_path / "new", "common")
    assert not (tmp_path / "new").exists()
