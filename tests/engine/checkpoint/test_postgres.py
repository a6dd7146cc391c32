"""Where Postgres differs from SQLite. What the two have in common is in the suites for every saver and store."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier
from urllib.parse import urlsplit

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver as TheirSaver
from langgraph.graph import START, StateGraph
from langgraph.store.postgres import PostgresStore as TheirStore

from engine.checkpoint.history import open_history
from engine.checkpoint.postgres import PostgresSaver
from engine.checkpoint.postgres.aio import AsyncPostgresSaver
from engine.database import connect, shown
from engine.errors import HistoryError, StoreError
from engine.store.postgres import PostgresStore
from tests.engine.checkpoint.graphs import State, chain, loop, python, thread


@pytest.fixture
def url(postgres_schema_url):
    return postgres_schema_url


def counter(saver, steps=3):
    return loop(lambda state: {"log": [len(state["log"])]}, steps).compile(saver)


def test_langgraphs_own_tables_are_refused_and_left_as_they_were(url):
    def relations():
        statement = "SELECT relname FROM pg_class WHERE relnamespace = current_schema()::regnamespace ORDER BY 1"
        return saver.conn.execute(statement).fetchall()

    with TheirSaver.from_conn_string(url) as saver, TheirStore.from_conn_string(url) as store:
        saver.setup(), store.setup(), store.put(("a",), "k", {})
        graph = StateGraph(State).add_node("a", lambda state: {"log": [1]}).add_edge(START, "a").compile(saver)
        graph.invoke({}, thread())
        before = relations()
        with pytest.raises(HistoryError, match="LangGraph's own format"):
            open_history(url)
        with PostgresStore.from_conn_string(url) as ours, pytest.raises(StoreError, match="LangGraph's own format"):
            ours.get(("a",), "k")
        assert relations() == before and graph.invoke({}, thread())["log"] == [1, 1]


def test_many_may_make_the_schema_and_tables_at_once_and_schemas_stay_apart(postgres_url):
    together = Barrier(6)

    def run(number):
        together.wait()
        with PostgresSaver.from_conn_string(f"{postgres_url}?schema=Team%20{number % 2}") as saver:
            counter(saver).invoke({}, thread(str(number)))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(run, range(6)))
    history = open_history(f"{postgres_url}?schema=Team%201&application_name=mine")
    assert sorted(history.scopes()) == [("1", ""), ("3", ""), ("5", "")]
    assert history.query("SELECT * FROM stepgraph_history_format") == [(1,)]
    assert open_history(postgres_url).scopes() == []


def test_a_run_outlasts_a_dropped_connection(url):
    def drop_connections(state):
        with psycopg.connect(url) as other:
            ours = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'dropped'"
            return {"log": list(other.execute(ours).fetchone())}

    with PostgresSaver.from_conn_string(f"{url}&application_name=dropped") as saver:
        graph = loop(drop_connections, 3).compile(saver)
        graph.invoke({}, thread())
        assert [each.values.get("log") for each in graph.get_state_history(thread())][:2] == [[True] * 3, [True] * 2]


def test_any_text_is_kept_and_sorts_as_in_sqlite(history_url):
    names = ["a\0b", "a\1\2", "a\1", "a", "B", "a b", "100%s ?", "é", "\\'; --", "~", "😀"]
    with closing(connect(history_url)) as connection:
        saver = PostgresSaver(connection)
        graph = chain(a=lambda state: {"value": "\0 \ud800"}).compile(saver)
        for name in names:
            graph.invoke({"log": [name]}, thread(name))
        assert [graph.get_state(thread(name)).values for name in names] == [
            {"log": [name], "value": "\0 \ud800"} for name in names
        ]
        found = saver.history.query("SELECT DISTINCT thread FROM stepgraph_checkpoints ORDER BY thread")
        assert [name for (name,) in found] == sorted(names)
        with pytest.raises(HistoryError, match=r"a name or key holds '\\ud800'"):
            graph.invoke({}, thread("\ud800"))


def test_a_write_is_all_or_nothing_and_numbers_come_back_exact(history_url):
    history = open_history(history_url)
    history.create(["CREATE TABLE IF NOT EXISTS mine (at REAL NOT NULL, size INTEGER)"])
    insertion, row = "INSERT INTO mine VALUES (?, ?)", (1_800_000_000.1234567, 2**40)
    with pytest.raises(HistoryError, match="cannot be saved"):
        history.write([(insertion, row), (insertion, (None, 1))])
    assert history.write([(insertion, row), (insertion, (0.5, True))]) == 2
    [found] = history.query("SELECT max(at), sum(size) FROM mine")
    assert found == (row[0], 2**40 + 1) and type(found[1]) is int


def test_a_threads_serials_are_committed_in_order_so_a_reader_misses_no_row(url):
    first, second = open_history(url), open_history(url)
    with psycopg.connect(url) as slow, ThreadPoolExecutor(1) as pool:
        with slow.transaction():
            counter(PostgresSaver(slow), 1).invoke({}, thread())
            [body] = slow.execute("SELECT body FROM stepgraph_checkpoints LIMIT 1").fetchone()
            row = second.checkpoint_insert("t", "inner", "id", None, True, body)
            racing = pool.submit(second.write_to, "t", [row])
            waiting = "SELECT 1 FROM pg_stat_activity WHERE ? = ANY (pg_blocking_pids(pid))"
            while not (racing.done() or first.query(waiting, slow.info.backend_pid)):
                pass
            early, serial = first.rows_since("t", 0)
        racing.result()
    assert len(early) + len(first.rows_since("t", serial)[0]) == 4


def test_a_step_takes_one_round_trip(url, monkeypatch):
    def trips(steps):
        sent.clear()
        counter(saver, steps).invoke({}, thread(str(steps)))
        return len(sent)

    sent, execute = [], psycopg.ClientCursor.execute
    monkeypatch.setattr(psycopg.ClientCursor, "execute", lambda *arguments: sent.append(1) or execute(*arguments))
    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        assert trips(15) - trips(5) == 10


def test_the_users_transaction_stays_theirs(url):
    with psycopg.connect(url) as connection:
        saver = PostgresSaver(connection)
        saver.setup()
        connection.execute("CREATE TABLE mine (a int)")
        with pytest.raises(HistoryError):
            saver.history.query("SELECT nothing")
        counter(saver).invoke({}, thread())
        assert connection.execute("SELECT count(*) FROM mine").fetchone() == (0,)
        connection.rollback()
        assert saver.history.scopes() == []


def test_an_async_connections_search_path_is_followed(postgres_url):
    async def run():
        async with await psycopg.AsyncConnection.connect(postgres_url, autocommit=True) as connection:
            await connection.execute("CREATE SCHEMA mine; SET search_path = mine")
            await counter(AsyncPostgresSaver(connection)).ainvoke({}, thread())

    asyncio.run(run())
    assert open_history(f"{postgres_url}?schema=mine").scopes() == [("t", "")]


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://nobody:hunter2@{server}/absent",
        "postgres://nobody@{server}/absent?password=x@hunter2",
        "postgresql://nobody:x@hunter2@{server}/absent",
        "postgresql://nobody:x/hunter2@{server}/absent",
        "postgresql://nobody:hunter2%zz@{server}/absent",
        "postgresql://nobody:hunter2@{server}/absent?colour=red",
    ],
)
def test_no_error_shows_the_password(url, address):
    address = address.format(server=urlsplit(url).netloc.rpartition("@")[2])
    with pytest.raises(HistoryError, match=r"nobody.*\*\*\*") as raised:
        connect(address)
    assert "hunter2" not in f"{raised.value} {raised.value.__cause__} {shown(address)}"


def test_the_hook_serves_ours_and_psycopg_is_needed_only_to_connect():
    script = """
import sys, engine.compat.hook
sys.modules["psycopg"] = None
engine.compat.hook.install()
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.store.postgres import PostgresStore
print(AsyncPostgresSaver.__module__)
PostgresStore.from_conn_string("postgresql:///unused").__enter__()
"""
    printed, errors = python(script, stdout=subprocess.PIPE, stderr=subprocess.PIPE).communicate()
    assert printed == "engine.checkpoint.postgres.aio\n" and 'pip install "psycopg[binary]"' in errors.splitlines()[-1]
