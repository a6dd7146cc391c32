"""The command line in scripts and odd surroundings: one JSON value, a fitting status, and no traceback of ours."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from studio.project.project import find_project
from tests.command import CHECKOUT, command_line
from tests.projects import write_graph

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Signals, pipes and locales as POSIX has them.")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, arguments are always UTF-8.")


@pytest.fixture
def file(tmp_path):
    return write_graph(tmp_path, "graph = chain(a=None, b=None).compile()")


def started(*arguments, **options):
    command = command_line(*arguments)
    return subprocess.Popen(command, cwd=CHECKOUT, text=True, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize(
    ("command", "options", "status", "cause"),
    [
        ("run", ["--input", "{bad"], 2, "not JSON"),
        ("run", ["--bogus"], 2, "--bogus"),
        ("run", ["--from", "lost"], 1, "'lost'"),
        ("history", ["--thread", "lost"], 1, "'lost'"),
    ],
)
def test_a_failure_is_one_json_value_too(stepgraph, file, command, options, status, cause):
    done = stepgraph(command, file, "--json", *options)
    assert (done.returncode, done.json["status"]) == (status, "failed")
    assert cause in done.json["error"]
    assert cause in done.stderr


def test_a_damaged_step_leaves_no_half_of_a_list(stepgraph, file):
    stepgraph("run", file, "--thread", "t")
    with closing(sqlite3.connect(find_project(file).history)) as database, database:
        database.execute("DELETE FROM stepgraph_checkpoints WHERE serial = 3")
    done = stepgraph("history", file, "--thread", "t", "--json")
    assert done.returncode == 1
    assert "damaged" in done.json["error"]


@pytest.mark.parametrize("path", ["~no-such-user/graph.py", "a" * 300], ids=["unknown user", "long name"])
def test_a_path_that_cannot_exist_is_a_wrong_call(stepgraph, path):
    done = stepgraph("run", path)
    assert (done.returncode, done.stderr.rpartition(": ")[2]) == (2, "there is no such file or folder.\n")


def test_a_misspelt_command_is_not_taken_for_a_project(stepgraph, file):
    assert "`stepgraph history`" in stepgraph("histroy", file).stderr


def test_suffixes_may_be_in_capitals(stepgraph, file):
    file = file.rename(file.with_name("MAIN.PY"))
    manifest = file.with_name("LANGGRAPH.JSON")
    manifest.write_text(json.dumps({"graphs": {"agent": "MAIN.PY:graph"}}))
    assert [stepgraph("run", each, "--json").json["values"] for each in (file, manifest)] == [{"log": ["a", "b"]}] * 2


@linux_only
def test_an_ascii_locale_takes_utf_8_arguments_and_names_a_variable_that_it_cannot_hold(stepgraph, file):
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = stepgraph("run", file, "--thread", "é", "--input", '{"value": "日本"}', "--json", env=ascii_only)
    assert (done.json["thread"], done.json["values"]["value"]) == ("é", "日本")
    file.with_name(".env").write_text("GREETING=héllo", encoding="utf-8")
    assert "GREETING" in stepgraph("run", file, env=ascii_only).stderr


@posix_only
def test_a_closed_pipe_ends_the_command_quietly(file):
    reading, writing = os.pipe()
    os.close(reading)
    with started("history", file, stdout=writing) as process:
        os.close(writing)
        assert (process.communicate()[1], process.returncode) == ("", 1)


@posix_only
def test_ctrl_c_names_the_thread_and_keeps_the_finished_steps(stepgraph, tmp_path):
    source = "graph = chain(a=None, b=lambda state: print('ready') or threading.Event().wait()).compile()"
    file = write_graph(tmp_path, source)
    # A test run in the background hands down an ignored SIGINT.
    options = {"stdout": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with started("run", file, "--json", **options) as process:
        assert process.stderr.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["status"]) == (130, "failed")
    assert stepgraph("history", file, "--thread", report["thread"], "--json").json[-1]["values"] == {"log": ["a"]}
