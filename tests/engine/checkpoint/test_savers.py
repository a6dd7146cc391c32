"""One suite for every saver."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from decimal import Decimal

import aiosqlite
import psycopg
import pytest
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from engine.cache.memory import InMemoryCache
from engine.checkpoint.base import BaseCheckpointSaver
from engine.checkpoint.memory import InMemorySaver
from engine.checkpoint.postgres import PostgresSaver
from engine.checkpoint.postgres.aio import AsyncPostgresSaver
from engine.checkpoint.serde.jsonplus import JsonPlusSerializer
from engine.checkpoint.sqlite import SqliteSaver
from engine.checkpoint.sqlite.aio import AsyncSqliteSaver
from engine.errors import HistoryError, UnknownCheckpointError
from engine.graph import START, StateGraph
from engine.types import Command, interrupt
from tests.engine.checkpoint.graphs import chain, loop, thread


def as_dict(cursor, row):
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


@asynccontextmanager
async def opened(kind, file):
    if kind == "memory":
        async with InMemorySaver() as saver:
            yield saver
    elif kind == "sqlite":
        with SqliteSaver.from_conn_string(str(file)) as saver:
            yield saver
    elif kind == "sqlite, the user's connection":
        with closing(sqlite3.connect(file, check_same_thread=False)) as connection:
            connection.row_factory = as_dict
            connection.executescript("CREATE TABLE mine (a); BEGIN; INSERT INTO mine VALUES (1)")
            yield SqliteSaver(connection)
    elif kind == "async":
        async with AsyncSqliteSaver.from_conn_string(str(file)) as saver:
            yield saver
    elif kind == "aiosqlite, not awaited":
        yield AsyncSqliteSaver(aiosqlite.connect(file))
    else:
        async with aiosqlite.connect(":memory:" if kind == "aiosqlite in memory" else file) as connection:
            connection.row_factory = as_dict
            await connection.executescript("CREATE TABLE mine (a); BEGIN; INSERT INTO mine VALUES (1)")
            yield AsyncSqliteSaver(connection)


@asynccontextmanager
async def opened_on_postgres(kind, url):
    if kind == "postgres":
        with PostgresSaver.from_conn_string(url) as saver:
            yield saver
    elif kind == "postgres, the user's connection":
        with psycopg.connect(url, row_factory=dict_row) as connection:
            yield PostgresSaver(connection)
    elif kind == "postgres, the user's pool":
        with ConnectionPool(url, min_size=1, max_size=2) as pool:
            yield PostgresSaver(pool)
    elif kind == "postgres, async":
        async with AsyncPostgresSaver.from_conn_string(url) as saver:
            yield saver
    else:
        async with AsyncConnectionPool(url, min_size=1, kwargs={"row_factory": dict_row}, open=False) as pool:
            yield AsyncPostgresSaver(pool)


KINDS = [
    *("memory", "sqlite", "sqlite, the user's connection"),
    *("async", "aiosqlite", "aiosqlite in memory", "aiosqlite, not awaited"),
    *("postgres", "postgres, the user's connection", "postgres, the user's pool"),
    *("postgres, async", "postgres, the user's async pool"),
]


def on_every_saver(scenario):
    @pytest.mark.parametrize("kind", KINDS)
    def test(kind, file, request):
        url = kind.startswith("postgres") and request.getfixturevalue("postgres_schema_url")

        async def run():
            async with opened_on_postgres(kind, url) if url else opened(kind, file) as saver:
                await scenario(saver)

        asyncio.run(run())

    return test


def counter(saver, steps=3):
    return loop(lambda state: {"log": [len(state["log"])]}, steps).compile(saver)


async def listed(found):
    return [each async for each in found]


@on_every_saver
async def test_threads_are_carried_on_and_kept_apart(saver):
    graph = counter(saver)
    await asyncio.gather(*(graph.ainvoke({}, thread(name)) for name in ("a", "b'; --", 7)))
    assert (await graph.ainvoke({}, thread("a")))["log"] == list(range(6))
    assert graph.get_state(thread("b'; --")).values["log"] == graph.get_state(thread("7")).values["log"] == [0, 1, 2]


@on_every_saver
async def test_what_a_caller_does_to_a_result_stays_out_of_history(saver):
    graph = chain(put=lambda state: {"log": [{"a": [1]}]}).compile(saver)
    (await graph.ainvoke({}, thread()))["log"][0]["a"].append("from the result")
    (await graph.aget_state(thread())).values["log"][0]["a"].append("from the snapshot")
    assert (await graph.ainvoke({}, thread()))["log"] == [{"a": [1]}] * 2


@on_every_saver
async def test_finished_work_waits_beside_a_question(saver):
    builder = chain(ask=lambda state: {"value": interrupt(("which", 1))})
    graph = builder.add_node("other", lambda state: {"log": [(1,)]}).add_edge(START, "other").compile(saver)
    await graph.ainvoke({}, thread())
    assert (await graph.aget_state(thread())).interrupts[0].value == ("which", 1)
    pending = {key: value for _, key, value in (await saver.aget_tuple(thread())).pending_writes}
    assert (pending["log"], pending["__interrupt__"][0].value) == ([(1,)], ("which", 1))
    assert await graph.ainvoke(Command(resume={2}), thread()) == {"value": {2}, "log": [(1,)]}


@on_every_saver
async def test_a_fork_leaves_the_first_branch_as_it_was(saver):
    graph = counter(saver)
    await graph.ainvoke({}, thread())
    before = await listed(graph.aget_state_history(thread()))
    fork = await graph.aupdate_state(before[2].config, {"log": ["edit"]})
    assert (await graph.ainvoke(None, fork))["log"] == [0, "edit", 2, 3]
    assert (await listed(graph.aget_state_history(thread())))[-len(before) :] == before


@on_every_saver
async def test_listing(saver):
    async def steps(config, **options):
        return [each.metadata["step"] for each in await listed(saver.alist(config, **options))]

    await counter(saver, 50).ainvoke({}, {**thread(), "metadata": {"user": "ann"}})
    await counter(saver, 1).ainvoke({}, thread("other"))
    latest = await saver.aget_tuple(thread())
    assert await steps(thread()) == list(range(50, -2, -1))
    assert await steps(thread(), before=latest.config, limit=2) == [49, 48]
    assert await steps(latest.parent_config) == [49]
    assert await steps(None, filter={"user": "ann", "source": "input"}) == [-1]
    assert len(await steps(None)) == 52 + 3
    assert (await saver.aget(latest.parent_config))["channel_values"]["count"] == 49
    assert await saver.aget_tuple(thread("unknown")) is None


@on_every_saver
async def test_deleting_a_thread_deletes_its_subgraphs_and_questions_only(saver):
    graph = chain(inner=chain(ask=lambda state: interrupt("why?")).compile()).compile(saver)
    for name in ("gone", "kept"):
        await graph.ainvoke({"log": [name]}, thread(name))
    waiting = (await graph.aget_state(thread("gone"))).config
    await saver.adelete_thread("gone")
    assert {each.config["configurable"]["thread_id"] for each in await listed(saver.alist(None))} == {"kept"}
    assert saver.history.query("SELECT DISTINCT thread FROM stepgraph_progress") == [("kept",)]
    with pytest.raises(UnknownCheckpointError):
        await graph.ainvoke(None, waiting)
    assert (await graph.ainvoke({}, thread("gone")))["log"] == []


def test_a_history_outlives_its_saver():
    assert InMemorySaver().history.scopes() == []


def test_the_default_serializer_may_be_named():
    serde = JsonPlusSerializer(allowed_msgpack_modules=[("decimal", "Decimal")], pickle_fallback=True)
    builder = StateGraph(dict).add_node("pay", lambda state: {"paid": Decimal("1.5")}).add_edge(START, "pay")
    graph = builder.compile(InMemorySaver(serde=serde), cache=InMemoryCache(serde=serde))
    graph.invoke({}, thread())
    assert serde.loads_typed(serde.dumps_typed(graph.get_state(thread()).values)) == {"paid": Decimal("1.5")}
    with pytest.raises(HistoryError, match="'pickle' format"):
        serde.loads_typed(("pickle", b""))
    with pytest.raises(NotImplementedError, match="such as Encrypting"):
        InMemorySaver(serde=type("Encrypting", (JsonPlusSerializer,), {})())


def test_what_is_absent_is_named():
    class Logging(InMemorySaver):
        def put(self, *arguments):
            raise AssertionError

    with pytest.raises(NotImplementedError, match="Custom serializers"):
        InMemorySaver(serde=object())
    with pytest.raises(NotImplementedError, match="put, put_writes"):
        InMemorySaver().put(thread(), {}, {}, {})
    with pytest.raises(NotImplementedError, match=r"Logging.*put\(\) would never be called"):
        Logging()
    with pytest.raises(NotImplementedError, match="BaseCheckpointSaver is not supported"):
        counter(BaseCheckpointSaver()).invoke({}, thread())
