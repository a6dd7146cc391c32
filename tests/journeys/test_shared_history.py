"""A window and the command line on one history. `pytest --on-postgres` runs any other test on Postgres."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.command import command_line
from tests.journeys.test_threads import test_a_paused_thread_can_be_deleted as deleting
from tests.journeys.test_threads import test_threads_are_renamed_duplicated_and_found as housekeeping
from tests.postgres import SERVER, VARIABLE
from tests.projects import write_graph

GATED = """
import time

def gate(name):
    def node(state):
        while not os.path.exists(name):
            time.sleep(0.01)
        return {"log": [name]}
    return node

graph = chain(a=None, b=gate("b"), c=gate("c")).compile()
"""


def test_a_window_follows_anothers_run_and_may_continue_it_only_once_that_is_dead(
    person, stepgraph, tmp_path, history_url, monkeypatch
):
    file = write_graph(tmp_path, GATED)
    other = subprocess.Popen(command_line("run", file, "--thread", "t", "--history", history_url))
    try:
        monkeypatch.setenv("STEPGRAPH_HISTORY", history_url)
        person.start(file)
        threads, session = person.space.sidebar.threads, person.space.session
        person.wait_until(lambda: len(threads.list.rows) == 2 and threads.list.rows[1].details.startswith("running"))
        person.click_row(threads.list, 1)
        person.sees("Running b in another process")
        offers = ("run", "edit_state", "delete_thread", "duplicate_thread")
        assert not any(person.window.commands[key].isEnabled() for key in offers)
        second = stepgraph("run", file, "--thread", "t")
        assert second.returncode == 1 and f"'t' is being run by process {other.pid}" in second.stderr
        (tmp_path / "b").touch()
        person.sees("Running c in another process")
        assert person.state["log"] == ["a", "b"]
    finally:
        other.kill()
        other.wait()
    person.sees("Stopped before c")
    assert threads.list.rows[0].details.startswith("unfinished")
    (tmp_path / "c").touch()
    person.press("F5")
    person.sees("Done")
    assert person.state["log"] == ["a", "b", "c"] and len(session.thread_on_show.branches[""]) == 1


@pytest.mark.parametrize("journey", [housekeeping, deleting], ids=["housekeeping", "deleting"])
def test_threads_are_kept_on_postgres(history_on_postgres, person, tmp_path, journey):
    journey(person, tmp_path)


def test_the_password_reaches_no_output_and_no_file(stepgraph, postgres_schema_url, tmp_path, monkeypatch):
    monkeypatch.delenv(VARIABLE)
    url, password = postgres_schema_url, urlsplit(postgres_schema_url).password
    if len(password or "") < 8:
        pytest.skip("The server's password is too short to be told from other text.")
    code = f"graph = chain(a=lambda state: print({url!r}) or {{'value': str(os.environ)}}).compile()"
    file = write_graph(tmp_path, code)
    run = stepgraph("run", file, "--thread", "t", "--history", url)
    listing = stepgraph("history", file, "--thread", "t", "--history", url, "--json")
    refusal = stepgraph("run", file, "--history", url.replace("://", "+asyncpg://"))
    assert (run.returncode, len(json.loads(listing.stdout)), refusal.returncode) == (0, 3, 2)
    kept = [each.read_text() for each in Path(os.environ["STEPGRAPH_HOME"]).rglob("*") if each.is_file()]
    assert f":{password}@" not in "".join([*kept, *(each.stdout + each.stderr for each in (run, listing, refusal))])


def test_a_run_that_loses_its_database_goes_on_once_that_is_back(person, tmp_path, postgres_url, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HISTORY", postgres_url)
    name = urlsplit(postgres_url).path[1:]
    person.start(write_graph(tmp_path, GATED))
    person.press("F5")
    person.sees("Running b")
    with psycopg.connect(SERVER, autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        server.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        (tmp_path / "b").touch()
        person.wait_until(lambda: "cannot be opened" in person.notice)
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    person.sees("Running c")
    person.wait_until(lambda: not person.notice)
    (tmp_path / "c").touch()
    person.sees("Done")
    assert person.state["log"] == ["a", "b", "c"]
