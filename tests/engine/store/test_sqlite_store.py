import asyncio
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypedDict

import pytest
from langgraph.store.sqlite import SqliteStore as TheirStore

from engine.checkpoint.sqlite import SqliteSaver
from engine.errors import StoreError, UnstorableValueError
from engine.graph import START, StateGraph
from engine.store import sql
from engine.store.base import BaseStore
from engine.store.memory import InMemoryStore
from engine.store.sqlite import AsyncSqliteStore, SqliteStore


@pytest.fixture(params=["sqlite", "sqlite, async", "postgres", "postgres, async"])
def kind(request):
    return request.param


@pytest.fixture
def pass_minutes(monkeypatch):
    now = [1_700_000_000.0]
    monkeypatch.setattr(sql, "time", lambda: now[0])
    return lambda minutes: now.append(now.pop() + minutes * 60)


def test_items_outlast_the_connection_and_come_newest_first(make_store):
    first = make_store()
    for namespace, key in [("a", "1"), ("b", "2"), ("a", "3"), ("a", "1")]:
        first.put((namespace,), key, {})
    assert [item.key for item in make_store().search(())] == ["1", "3", "2"]
    assert [item.key for item in make_store().search(("a",))] == ["1", "3"]


def test_reading_renews_an_item_and_a_sweep_deletes_the_rest(make_store, pass_minutes):
    store = make_store(ttl={"default_ttl": 10})
    for key in ("got", "searched", "peeked", "left"):
        store.put((key,), key, {})
    store.put(("kept",), "kept", {}, ttl=None)
    pass_minutes(8)
    store.get(("got",), "got")
    store.search(("searched",))
    store.get(("peeked",), "peeked", refresh_ttl=False)
    pass_minutes(8)
    assert store.get(("left",), "left", refresh_ttl=False)
    assert store.sweep_ttl() == 2
    assert store.list_namespaces() == [("got",), ("kept",), ("searched",)]


def test_expired_items_can_be_left_out_before_a_sweep(make_store, pass_minutes):
    store = make_store(ttl={"omit_expired": True, "refresh_on_read": False})
    store.put(("a",), "k", {}, ttl=1)
    pass_minutes(0.9)
    assert store.get(("a",), "k")
    pass_minutes(0.2)
    assert (store.get(("a",), "k"), store.search(()), store.list_namespaces()) == (None, [], [])


def test_the_sweeper_deletes_until_the_store_is_closed(pass_minutes):
    deleting = threading.Event()
    with SqliteStore.from_conn_string(":memory:", ttl={"default_ttl": 1, "sweep_interval_minutes": 1e-4}) as store:
        store.put(("a",), "k", {})
        pass_minutes(2)
        store.conn.set_trace_callback(lambda statement: "DELETE" in statement and deleting.set())
        ended = store.start_ttl_sweeper()
        assert store.start_ttl_sweeper() is ended
        deleting.wait()
        assert store.search(()) == []
    assert ended.result() is None


def test_the_async_sweeper_stops_with_its_store():
    async def scenario():
        async with AsyncSqliteStore.from_conn_string(":memory:") as store:
            ended = await store.start_ttl_sweeper()
            assert not ended.done()
        await ended

    asyncio.run(scenario())


def test_an_unstorable_value_is_named_where_a_memory_store_keeps_it(store):
    lock, memory = threading.Lock(), InMemoryStore()
    with pytest.raises(UnstorableValueError, match=r"'k' in \('a',\) holds a _thread\.lock"):
        store.put(("a",), "k", {"lock": lock})
    memory.put(("a",), "k", {"lock": lock})
    assert memory.get(("a",), "k").value["lock"] is lock


def test_a_store_and_a_saver_share_a_connection_among_threads(tmp_path):
    class State(TypedDict):
        n: int

    def remember(state, *, store: BaseStore):
        store.put(("seen",), str(state["n"]), {"n": state["n"]})
        return {"n": store.get(("seen",), str(state["n"])).value["n"] + 1}

    with closing(sqlite3.connect(tmp_path / "both.db", check_same_thread=False)) as connection:
        saver, store = SqliteSaver(connection), SqliteStore(connection)
        graph = StateGraph(State).add_node(remember).add_edge(START, "remember").compile(saver, store=store)
        configs = [{"configurable": {"thread_id": n}} for n in range(200)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(graph.invoke, [{"n": n} for n in range(200)], configs))
        assert [graph.get_state(config).values["n"] for config in configs] == list(range(1, 201))
    with SqliteStore.from_conn_string(tmp_path / "both.db") as store:
        assert len(store.search(("seen",), limit=500)) == 200


def test_a_database_of_langgraphs_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "theirs.db"
    with TheirStore.from_conn_string(str(path)) as theirs:
        theirs.put(("a",), "k", {})
    before = path.read_bytes()
    with SqliteStore.from_conn_string(path) as store, pytest.raises(StoreError, match="LangGraph's own format"):
        store.get(("a",), "k")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "named"),
    [("stepgraph_store_format SET version = 99", "format 99"), ("stepgraph_store SET value = '{'", "damaged")],
)
def test_a_newer_or_damaged_database_is_named(damage, named):
    with SqliteStore.from_conn_string(":memory:") as store:
        store.put(("a",), "k", {})
        store.conn.execute(f"UPDATE {damage}")
        with pytest.raises(StoreError, match=named):
            SqliteStore(store.conn).get(("a",), "k")


def test_a_custom_deserializer_is_refused_by_name():
    with pytest.raises(NotImplementedError, match="deserializer"):
        SqliteStore(None, deserializer=eval)


def test_langgraphs_names_give_our_stores_or_say_what_is_absent(pytestconfig):
    script = """
import engine.compat.hook, engine.store.sqlite
engine.compat.hook.install()
from langgraph.store.sqlite.aio import AsyncSqliteStore
from langgraph.store.base.embed import EmbeddingsLambda
from langgraph.cache.memory import InMemoryCache
assert AsyncSqliteStore is engine.store.sqlite.AsyncSqliteStore
import langgraph.store.base.batch
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert "does not provide langgraph.store.base.batch" in ended.stderr


def test_stores_and_caches_load_only_the_standard_library(pytestconfig):
    modules = "engine.graph, engine.store.memory, engine.store.sqlite, engine.cache.memory, engine.cache.sqlite"
    subprocess.run([sys.executable, "-S", "-c", f"import {modules}"], cwd=pytestconfig.rootpath, check=True)
