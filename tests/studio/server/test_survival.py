"""Workers and servers are killed, and no run is lost. Several servers share one database."""

import os
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from httpx import HTTPStatusError
from psycopg import connect

from tests.postgres import SERVER
from tests.serving import Server, write_project


def test_a_run_that_kills_its_worker_fails_alone(server, client):
    innocent, guilty = server.thread(), server.thread()
    runs = {thread: server.start(thread, gate) for thread, gate in ((innocent, "innocent"), (guilty, "guilty"))}
    for thread, run in runs.items():
        server.wait_until_held(thread, run)
    server.release("guilty", "crash")
    server.release("innocent")
    assert client.runs.join(guilty, runs[guilty])["__error__"]["error"] == "WorkerDied"
    assert client.runs.join(innocent, runs[innocent])["log"] == ["first", "innocent", "last"]
    assert [client.threads.get(thread)["status"] for thread in runs] == ["idle", "error"]
    assert (server.firsts().count("innocent"), server.firsts().count("guilty")) == (1, 1)


def test_a_stream_outlives_its_worker(server, client):
    stream = client.runs.stream(None, "holding", input={"value": "killed"}, stream_mode=["custom", "updates"])
    os.kill(next(part.data["worker"] for part in stream if part.event == "custom"), signal.SIGTERM)
    assert client.assistants.get_subgraphs("nested").keys() == {"inner"}
    assert next(stream).data["attempt"] == 2
    server.release("killed")
    assert [list(part.data) for part in stream if part.event == "updates"] == [["held"], ["last"]]


def test_a_locked_file_holds_up_only_those_who_write(server, client):
    thread, held = server.thread(), server.thread()
    client.runs.wait(thread, "acting", input={"value": 1})
    server.wait_until_held(held, run := server.start(held, "locked out"))
    with ThreadPoolExecutor(2) as pool, closing(sqlite3.connect(server.project / "history.db")) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        server.release("locked out")
        writing = [pool.submit(client.threads.create), pool.submit(client.store.put_item, ["locked"], "out", {})]
        for _ in range(10):
            assert client.threads.get(thread)["values"]["log"] == ["act"]
        assert not any(each.done() for each in writing)
        blocker.rollback()
    assert [each.exception() for each in writing] == [None, None]
    assert client.runs.join(held, run)["log"] == ["first", "locked out", "last"]
    client.store.delete_item(["locked"], "out")


def test_the_record_of_an_async_call_waits_for_a_locked_file_off_the_workers_loop(server, client):
    thread = server.thread()
    stream = client.runs.stream(thread, "calling", input={"value": "recorded"}, stream_mode="custom")
    said = (part.data for part in stream if part.event == "custom")
    assert next(said) == "called"
    with closing(sqlite3.connect(server.project / "history.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        server.release("recorded")
        assert next(said) == "returning"
        for _ in range(10):
            assert client.assistants.get_subgraphs("nested").keys() == {"inner"}
        database.rollback()
        assert list(said) == []
        assert database.execute("SELECT count(*) FROM stepgraph_calls WHERE thread = ?", [thread]).fetchone() == (1,)
    assert client.threads.get(thread)["values"]["log"] == ["recorded"]


def test_servers_share_the_work_and_continue_each_others_runs(tmp_path, history_url):
    options = (write_project(tmp_path), "--history", history_url)
    with Server(*options, "--jobs", "3") as one, Server(*options) as two:
        finished, cancelled, orphaned, secret, surplus = (one.thread() for _ in range(5))
        one.client.runs.wait(finished, "asking", input={})
        runs = {
            cancelled: one.start(cancelled, "cancelled"),
            orphaned: one.start(orphaned, "orphaned"),
            secret: one.start(secret, "secret", context={"api_key": "sk-only-in-memory"}),
            surplus: one.start(surplus, "surplus"),
        }
        carriers = [two.wait_until_held(thread, run)["server"] for thread, run in runs.items()]
        assert set(carriers) == {one.process.pid, two.process.pid}

        two.client.runs.cancel(cancelled, runs[cancelled], wait=True, action="rollback")
        assert two.client.threads.get_history(cancelled) == []
        one.release("surplus")
        assert one.client.runs.join(surplus, runs[surplus])["log"] == ["first", "surplus", "last"]

        queued = one.client.runs.create(orphaned, "acting", input={"value": 1})["run_id"]
        one.kill()
        two.release("orphaned")
        assert two.client.runs.join(orphaned, queued)["log"] == ["first", "orphaned", "last", "act"]
        assert two.firsts().count("orphaned") == 1
        assert two.client.runs.join(secret, runs[secret])["__error__"]["error"] == "SecretsLost"
        assert two.client.runs.wait(finished, "asking", command={"resume": "yes"})["log"] == ["draft", "yes", "send"]

        two.client.store.put_item(["notes"], "kept", {"on": "disk"})
        assert two.client.store.get_item(["notes"], "kept")["value"] == {"on": "disk"}
        assert [each["thread_id"] for each in two.client.threads.search(status="error")] == [secret]
        copy = two.client.threads.copy(finished)["thread_id"]
        assert two.client.threads.update(copy, metadata={"is": "copy"})["values"]["log"][-1] == "send"
        two.client.threads.delete(finished)
        assert two.client.threads.count(metadata={"is": "copy"}) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal that asks a process to stop.")
def test_a_new_version_takes_over_and_each_is_listed(stepgraph, tmp_path):
    def answer(*arguments):
        return stepgraph(*arguments, tmp_path, "--json", check=True).json

    hello = {"messages": ["hello"]}
    with Server(write_project(tmp_path)) as old:
        thread, taken, chat = (old.thread() for _ in range(3))
        run = old.start(thread, "deployed", interrupt_before=["last"])
        old.wait_until_held(thread, run)
        overtaken = old.start(taken, "taken")
        old.wait_until_held(taken, overtaken)
        old.client.runs.wait(None, "acting", input={"value": "raise"}, raise_error=False)
        old.client.runs.wait(chat, "chat", input=hello)
        old.client.runs.wait(None, "chat", input=hello)
        old.client.threads.copy(chat)
    assert old.process.returncode == 0

    with (tmp_path / "graph.py").open("a") as source:
        source.write("# Changed.\n")
    old.release("taken")
    # A command loads one graph alone, and must come to the same version as a server that loads them all.
    answer("run", "--thread", taken)
    with Server(tmp_path) as new:
        new.release("deployed")
        assert new.client.runs.join(thread, run)["log"] == ["first", "deployed"]
        new.client.runs.join(taken, overtaken)
        assert new.client.runs.get(taken, overtaken)["status"] == "interrupted"
        assert new.client.threads.get(taken)["status"] == "idle"

    columns = ("graphs", "runs", "errors", "input_tokens", "output_tokens")
    assert [[each[name] for name in columns] for each in answer("versions")] == [
        [["acting", "holding"], 3, 1, 0, 0],
        [["chat"], 2, 0, 10, 4],
        [["holding"], 2, 0, 0, 0],
    ]


def test_a_lock_holds_up_one_thread_and_runs_outlast_an_outage(tmp_path, postgres_url):
    name = postgres_url.rpartition("/")[2]
    with Server(write_project(tmp_path), "--history", postgres_url) as one, connect(SERVER, autocommit=True) as admin:
        waiting, cut, locked = one.thread(), one.thread(), one.thread(graph_id="acting")
        runs = {thread: one.start(thread, gate) for thread, gate in ((waiting, "waiting"), (cut, "cut"))}
        streams = {thread: one.client.runs.join_stream(thread, run) for thread, run in runs.items()}
        for stream in streams.values():
            next(part for part in stream if part.event == "custom")
        with ThreadPoolExecutor(2) as pool, connect(postgres_url) as blocker:
            # So that one step is in the middle of its commit when the server goes.
            for thread in (cut, locked):
                blocker.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [thread])
            one.release("cut")
            blocked = "SELECT 1 FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
            while not admin.execute(blocked, [blocker.info.backend_pid]).fetchone():
                pass
            edit = pool.submit(one.client.threads.update_state, locked, {"value": 1}, as_node="act")
            while admin.execute(blocked, [blocker.info.backend_pid]).rowcount < 2:
                pass
            assert one.client.runs.wait(None, "acting", input={"value": "beside a lock"})["log"] == ["act"]
            assert not edit.done()
            blocker.execute("LOCK studio_presets")
            lookup = pool.submit(one.client.assistants.get, "acting")
            while admin.execute(blocked, [blocker.info.backend_pid]).rowcount < 3:
                pass
            assert one.client.threads.get(waiting)["status"] == "busy"
            assert not lookup.done()
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s AND pid <> %s"
            admin.execute(ending, [name, blocker.info.backend_pid])
        one.release("waiting", "tell")
        assert next(streams[waiting]).data == "released"
        with pytest.raises(HTTPStatusError, match="cannot be opened") as refusal:
            one.client.threads.get(waiting)
        assert refusal.value.response.status_code == 503
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

        assert [part.event for part in streams[waiting]] == ["updates", "updates"]
        assert [part.data["attempt"] for part in streams[cut] if part.event == "metadata"] == [2]
        logs = [one.client.runs.join(thread, run)["log"] for thread, run in runs.items()]
        assert logs == [["first", "waiting", "last"], ["first", "cut", "last"]]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal that freezes a process.")
def test_a_server_that_wakes_after_a_takeover_writes_nothing(tmp_path, postgres_url):
    options = (write_project(tmp_path), "--history", postgres_url)
    with Server(*options) as sleeper, connect(postgres_url, autocommit=True) as database:
        thread = sleeper.thread()
        stream = sleeper.client.runs.stream(thread, "holding", input={"value": "asleep"}, stream_mode="custom")
        run, carriers = next(stream).data["run_id"], next(stream).data
        for pid in carriers.values():
            os.kill(pid, signal.SIGSTOP)
        try:
            with Server(*options) as successor:
                database.execute("UPDATE stepgraph_claims SET lapses = 0 WHERE pid = %s", [carriers["server"]])
                taken = successor.wait_until_held(thread, run)
                successor.release("asleep", "remember")
                assert successor.client.runs.join(thread, run)["log"] == ["first", "asleep", "last"]
                history = successor.client.threads.get_history(thread)
        finally:
            for pid in carriers.values():
                os.kill(pid, signal.SIGCONT)
        assert "error" not in [part.event for part in stream]
        assert sleeper.client.threads.get_history(thread) == history
        assert sleeper.client.runs.get(thread, run)["status"] == "success"
        assert sleeper.client.store.get_item(["held"], "by")["value"] == {"worker": taken["worker"]}
