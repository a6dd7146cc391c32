import shlex
import shutil
import sys
from pathlib import Path

import pytest

from studio.errors import StepgraphError
from studio.project.needs import missing_package, missing_variable
from studio.project.project import find_project
from tests.projects import write_manifest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The environments here are laid out as on POSIX.")


def lay_out(prefix, mark="pyvenv.cfg"):
    for name in ("bin/python", mark):
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch(0o755)
    return prefix / "bin/python"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "my app").mkdir()
    return find_project(write_manifest(tmp_path / "my app", graphs={"g": "graph.py:graph"}, env=".env"))


def test_the_more_particular_interpreter_wins(project, tmp_path, monkeypatch):
    active, named = (lay_out(tmp_path / name, "conda-meta/python-3.12.4-h1.json") for name in ("active", "named"))
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "active"))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert project.python() == Path(sys.executable)
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "active")
    assert (project.python(), project.interpreter().version) == (active, "3.12.4")

    (tmp_path / ".conda").mkdir()
    (tmp_path / ".conda/environments.txt").write_text(f"{tmp_path}/gone/named\r\n{tmp_path}/named\r\n")
    (project.root / "environment.yml").write_text('name: "named"  # Ours.\r\n', encoding="utf-16")
    assert project.python() == named
    own = lay_out(project.root / ".venv")
    assert [each.python for each in project.interpreters()[:3]] == [own, named, active]

    project.use_python(active)
    assert find_project(project.path).python() == active
    assert find_project(project.path, named).python() == named
    shutil.rmtree(tmp_path / "active")
    with pytest.raises(StepgraphError, match="the Python chosen for this project is gone"):
        project.python()
    project.use_python(None)
    assert project.python() == own


def test_the_install_command_suits_the_interpreter_and_the_project(project):
    def command(module):
        need = missing_package(f"ModuleNotFoundError: No module named {module!r}", project)
        return need and shlex.split(need.command)

    root, python = project.root, str(lay_out(project.root / ".venv"))
    assert command("yaml") == ["uv", "pip", "install", "--python", python, "pyyaml"]
    (root / ".venv/lib/python3.12/site-packages/pip").mkdir(parents=True)
    (root / "pyproject.toml").write_text('dependencies = ["langchain_openai>=1", "rich-click", "langgraph"]')
    assert command("langchain_core")[-2:] == ["-e", str(root)]
    assert command("rich") == [python, "-m", "pip", "install", "rich"]
    assert command("langchain_openai") == [python, "-m", "pip", "install", "-e", str(root)]
    (root / "uv.lock").touch()
    assert command("langchain_openai") == ["uv", "sync", "--inexact", "--project", str(root)]
    (root / "requirements.txt").write_text("\ufeffPyYAML==6\r\n", encoding="utf-8")
    assert command("yaml")[-2:] == ["-r", str(root / "requirements.txt")]
    (root / "tools").mkdir()
    assert command("tools") is command("tools.misspelt") is command("langchain.chains") is None


def test_a_variable_is_named_only_where_the_error_is_about_one(project):
    assert missing_variable("KeyError: 'REGION'", 'os.environ["REGION"]', project).name == "REGION"
    assert missing_variable("KeyError: 'REGION'", 'state["REGION"]', project) is None
    assert missing_variable("NameError: name 'USER_ID' is not defined", "", project) is None
    (project.root / ".env").write_text("OPENAI_API_KEY=stale")
    refused = missing_variable("AuthenticationError: Error code: 401", '"/x/site-packages/openai/_client.py"', project)
    assert refused.advice == f"The code needs a valid OPENAI_API_KEY. Correct it in {project.root / '.env'}."
