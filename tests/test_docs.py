"""Holds the manual to the product. The tutorial's steps and diffs are followed by journeys/test_tutorial.py."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from fnmatch import filter as matching
from io import StringIO
from pathlib import Path
from typing import TypedDict

import pytest
from dotenv import dotenv_values
from PySide6.QtGui import QKeySequence
from typer.main import get_group

from engine.graph import START, StateGraph
from studio.cli.commands import app
from studio.project.manifest import read_manifest
from studio.ui.commands import WINDOW_COMMANDS, WORKSPACE_COMMANDS
from tests.serving import KEY, Server

ROOT = Path(__file__).parents[1]
FILES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = {file.stem: file.read_text(encoding="utf-8") for file in FILES}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROSE = " ".join(BLOCK.sub("", "\n".join(PAGES.values())).split())
SUBCOMMANDS = get_group(app).commands
COMMANDS = (*WINDOW_COMMANDS, *WORKSPACE_COMMANDS)


def blocks(language, *pages):
    return [code for page in pages or PAGES for kind, code in BLOCK.findall(PAGES[page]) if kind == language]


def test_each_listed_difference_names_a_test_that_exists():
    files = list((ROOT / "tests").rglob("test_*.py"))
    defined = [name for file in files for name in re.findall(r"def (test_\w+)", file.read_text(encoding="utf-8"))]
    named = re.findall(r"`(test_[\w.*]+)`", PAGES["compatibility"])
    assert named
    assert [name for name in named if not matching([*defined, *(file.name for file in files)], name)] == []


def anchors_of(page):
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", page)]


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    broken = []
    for file in FILES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[file.stem]):
            target = file.parent / path if path else file
            if not target.exists() or (anchor and anchor not in anchors_of(PAGES[target.stem])):
                broken.append((file.name, path, anchor))
    assert broken == []
    assert [file.name for file in FILES[1:] if f"{file.name})" not in PAGES["README"]] == []


def test_paths_in_the_repository_exist():
    in_a_users_project = ("tests/threads", "tests/graph_threads", "tests/test_threads.py")
    paths = re.findall(r"`((?:engine|studio|tests|docs)/[\w./*]+)`", PROSE)
    assert paths
    assert [path for path in paths if not path.startswith(in_a_users_project) and not any(ROOT.glob(path))] == []


def test_no_code_block_escapes_these_tests():
    found = [(page, kind) for page, text in PAGES.items() for kind, _ in BLOCK.findall(text)]
    diagrams_and_benchmarks = [("architecture", ""), ("performance", "")]
    assert [each for each in found if each[1] not in ("sh", "console") and each not in diagrams_and_benchmarks] == [
        ("README", "python"),
        ("chat", "json"),
        ("formats", "json"),
        ("projects", "dotenv"),
        *[("serving", "python")] * 2,
        *[("tutorial", "diff")] * 3,
    ]


def test_the_readmes_program_runs():
    names = {}
    exec(*blocks("python", "README"), names)
    assert names["graph"].get_state(names["thread"]).values == {"name": "Ada"}


def test_the_client_streams_from_the_served_example(monkeypatch, capsys):
    monkeypatch.setenv("STEPGRAPH_API_KEY", KEY)
    program, _ = blocks("python", "serving")
    with Server(ROOT / "projects" / "counter") as server:
        names = {}
        exec(program.replace("http://127.0.0.1:2024", server.url), names)
        names["client"].close()
    assert capsys.readouterr().out.endswith("updates {'n2': {'i': 11}}\n")


def test_the_postgres_program_saves_its_thread(postgres_url):
    builder = StateGraph(TypedDict("State", {"n": int})).add_node("one", lambda state: {"n": 1}).add_edge(START, "one")
    _, program = blocks("python", "serving")
    names = {"url": postgres_url, "builder": builder, "thread": {"configurable": {"thread_id": "t"}}}
    exec(f"{program}    graph.invoke({{'n': 0}}, thread)\n    saved = graph.get_state(thread).values", names)
    assert names["saved"] == {"n": 1}


def test_the_files_that_are_shown_can_be_read(tmp_path):
    manifest = tmp_path / "langgraph.json"
    manifest.write_text(*blocks("json", "chat"))
    store = read_manifest(manifest).store
    assert (store.index.dims, store.ttl.default_ttl) == (1536, 10080)
    change, step, source, *_ = json.loads(*blocks("json", "formats"))
    assert (change[0], step, source) == ("{", 1, "loop")
    example = (ROOT / "projects" / "chatbot" / ".env.example").read_text(encoding="utf-8")
    variables = dotenv_values(stream=StringIO(*blocks("dotenv", "projects")))
    assert variables and all(f"# {name}={value}\n" in example for name, value in variables.items())


@pytest.mark.skipif(sys.platform == "win32", reason="The sessions are typed in bash.")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks("console", page)])
def test_console_sessions_print_what_they_show(page, tmp_path):
    shutil.copytree(ROOT / "projects", tmp_path / "projects", ignore=shutil.ignore_patterns(".env"))
    lines = "".join(blocks("console", page)).splitlines()
    script = [f'stepgraph() {{ {shlex.quote(sys.executable)} -m studio "$@"; }}']
    script += [line[2:] for line in lines if line.startswith("$ ")]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    ended = subprocess.run(["bash", "-c", "\n".join(script)], cwd=tmp_path, env=environment, capture_output=True)
    printed = iter(ended.stdout.decode().splitlines())
    assert [line for line in lines if not line.startswith("$ ") and line not in printed] == [], ended


def calls_in_the_manual():
    lines = "".join(blocks("sh")).splitlines()
    typed = [found[1] for line in lines if (found := re.match(r"(?:\w+=\S+ )?stepgraph (.*?)&?$", line))]
    for call in [*typed, *re.findall(r"`stepgraph ([^`]+)`", PROSE)]:
        yield shlex.split(re.sub(r"\[([-A-Z][^][]*)\]", r"\1", call), comments=True)


def test_each_command_is_one_that_stepgraph_takes():
    calls = [words for words in calls_in_the_manual() if words not in (["--version"], ["--help"])]
    for first, *rest in calls:
        if first not in SUBCOMMANDS:
            assert re.search(r"[./]|PROJECT|FILE", first), f"{first} is neither a command nor a path"
            first, rest = "open", [first, *rest]
        if first != "python":
            command = SUBCOMMANDS[first]
            # The parser alone, which refuses an unknown option and takes a placeholder for any value.
            _, left_over, _ = command.make_parser(command.context_class(command)).parse_args(rest)
            assert left_over == [], (first, rest)
    assert {words[0] for words in calls} >= SUBCOMMANDS.keys()


def test_the_options_in_the_manual_are_those_of_the_commands():
    real = [each.opts for command in SUBCOMMANDS.values() for each in command.params if each.opts[0][0] == "-"]
    text = " ".join(page for name, page in PAGES.items() if name not in ("contributing", "performance"))
    assert [names for names in real if not any(re.search(rf"{name}\b", text) for name in names)] == []
    assert set(re.findall(r"`(--[\w-]+)", text)) - {name for names in real for name in names} == {"--help"}


def test_the_benchmarks_take_the_options_that_they_are_given():
    command = [sys.executable, "-m", "tests.benchmarks", "--help"]
    offered = subprocess.run(command, cwd=ROOT, env={**os.environ, "COLUMNS": "9999"}, capture_output=True, text=True)
    given = " ".join(re.findall(r"python -m tests\.benchmarks([^`#\n]*)", "\n".join(PAGES.values())))
    words = set(re.findall(r"[a-z-]{2,}", given))
    assert "--only" in offered.stdout and words <= set(re.findall(r"[a-z-]+", offered.stdout))


def test_extras_and_variables_exist():
    text = "\n".join(PAGES.values())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(",".join(re.findall(r"'\.\[(.*?)\]'", text)).split(",")) == project["optional-dependencies"].keys()
    files = [file for name in ("engine", "studio", "tests") for file in (ROOT / name).rglob("*.py")]
    code = "".join(file.read_text(encoding="utf-8") for file in files)
    assert set(re.findall(r"STEPGRAPH_\w+", text)) <= set(re.findall(r'"(STEPGRAPH_\w+)"', code))


def menu_paths():
    """Each menu, submenu and command, with its shortcut."""
    for command in COMMANDS:
        menu, _, group = command.menu.partition("/")
        holder = f"{menu} › {group}" if group[:1].isupper() else menu
        yield holder, ""
        yield f"{holder} › {command.text}", command.shortcut


def test_each_menu_path_exists_with_the_shortcut_beside_it():
    real = dict(menu_paths())
    named = re.findall(r"\*\*([^*]+ › [^*]+)\*\*(?: \(([\w+]+)\))?", PROSE)
    assert [(path, keys) for path, keys in named if path not in real or keys not in ("", real[path])] == []
    assert sum(path.count("›") for path, _ in named) == PROSE.count("›") > 0, "A menu path is written in bold."
    assert re.findall(r"\b(?:File|Edit|View|Graph|Run|Test|Thread) > \w+", PROSE) == []


def test_each_shortcut_is_a_commands():
    of_the_mouse_or_a_text_box = {"Shift+drag", "Ctrl+click", "Shift+Enter", "Ctrl+Enter"}
    named = set(re.findall(r"\b(?:(?:Ctrl|Alt|Shift)\+)+(?:\w+|[^\w\s])|\bF\d\d?\b", PROSE))
    real = [QKeySequence(command.shortcut) for command in COMMANDS if command.shortcut]
    assert {keys for keys in named if QKeySequence(keys) not in real} == of_the_mouse_or_a_text_box
