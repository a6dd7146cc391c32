import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

from tests.command import CHECKOUT

SHIPPED = ("engine", "studio", "resources", "projects")
PRIVATE = (".env", ".env.local", "history.db", "history.db-wal", "checkpoints.sqlite", "checkpoints.sqlite3")
# Parts of a declared package, which pins their versions.
PARTS = {"pydantic-core", "shiboken6"}
# Imported only where the user's code has asked for them. The examples' `langgraph` is served by the engine.
THE_USERS = {"langchain", "langgraph", "numpy", "pytest"}
IMPORT = re.compile(r"^ *(?:import|from(?= \S+ import )) (\w+)", re.MULTILINE)


def test_a_wheel_works_away_from_the_checkout_and_holds_no_secret_or_database(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in SHIPPED:
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, source)
    for name in PRIVATE:
        (source / "projects" / "counter" / name).write_text("private")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    shipped = {file.name for file in site.rglob("*")}
    assert shipped.isdisjoint(PRIVATE) and {"stepgraph.svg", "window.qss", "py.typed"} <= shipped

    command = [sys.executable, "-m", "studio", "new", "../new", "--template", "react"]
    subprocess.run(command, cwd=site, env={**os.environ, "PYTHONPATH": str(site)}, check=True)
    assert {"graph.py", "langgraph.json", ".env.example", ".gitignore"} <= set(os.listdir(tmp_path / "new"))


def test_each_import_is_declared_and_each_dependency_is_imported():
    def normal(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    declared = set(map(normal, [*project["dependencies"], *extras["serve"], *extras["postgres"]]))
    files = [file for name in SHIPPED for file in (CHECKOUT / name).rglob("*.py")]
    beside_examples = {file.stem for file in files if file.is_relative_to(CHECKOUT / "projects")}
    modules = {name for file in files for name in IMPORT.findall(file.read_text(encoding="utf-8"))}
    modules -= {*sys.stdlib_module_names, *SHIPPED, *beside_examples, *THE_USERS}
    installed = packages_distributions()
    providers = {module: set(map(normal, installed.get(module, []))) for module in modules}
    assert [module for module, names in providers.items() if names.isdisjoint(declared | PARTS)] == []
    assert declared.difference(*providers.values()) == set()
