import pytest

from engine.worker.protocol.running import RunEnded, StartRun
from studio.runner.history.housekeeping import delete_thread, duplicate_thread
from studio.runner.threads.thread import Thread
from tests.projects import write_graph, write_manifest

NOTES = """
    from langgraph.config import get_store
    from langgraph.store.memory import InMemoryStore

    def seen():
        return sorted(item.key for item in get_store().search(("notes",), limit=99))

    def notes(name):
        def node(state):
            get_store().put(("notes",), f"{name}{len(seen())}", {"by": name})
        return node

    def looks(state):
        return {"value": seen()}
    """


def run(runner, thread, input=None, at=None, **options):
    place = {"checkpoint": at.id, "ns": at.ns} if at else {}
    runner.submit(StartRun(thread, [] if input is None else [input], **place, **options))
    ended = runner.until(RunEnded)
    assert not ended.failure, ended.failure
    read = Thread(runner.catalogue.history, thread)
    return read.values(read.latest).get("value")


def before(runner, thread, node):
    steps = Thread(runner.catalogue.history, thread).steps.values()
    return next(step for step in steps if node in [route.target for route in step.next])


@pytest.fixture
def file(tmp_path):
    return write_graph(tmp_path, NOTES + 'graph = chain(a=notes("a"), b=notes("b"), look=looks).compile()')


def test_items_outlast_the_worker_and_reach_other_threads(load, file):
    assert run(load(file), "t", {}) == ["a0", "b1"]
    assert run(load(file), "u", {}) == ["a0", "a2", "b1", "b3"]


def test_a_fork_sees_the_store_as_it_was(load, file):
    runner = load(file)
    run(runner, "t", {})
    run(runner, "other", {})
    assert run(runner, "t", at=before(runner, "t", "b")) == ["a0", "b1"]


def test_a_fork_leaves_its_branch_alone_and_others_see_the_branch_that_ran_last(load, file):
    runner = load(file)
    run(runner, "t", {})
    end_of_main = runner.thread.latest
    file.write_text(file.read_text().replace('b=notes("b")', 'b=notes("new")'))
    runner = load(file)
    assert run(runner, "t", at=before(runner, "t", "b")) == ["a0", "new1"]
    assert run(runner, "other", {}) == ["a0", "a2", "new1", "new3"]

    delete_thread(runner.catalogue.history, "other")
    duplicate_thread(runner.catalogue.history, "t", "copy", "")
    assert run(runner, "t", {}, at=end_of_main) == ["a0", "a2", "b1", "new3"]


def test_a_fork_inside_a_subgraph_sees_only_the_writes_before_it(load, tmp_path):
    code = 'graph = chain(a=notes("a"), sub=chain(x=notes("x"), y=notes("y")).compile(), look=looks).compile()'
    runner = load(write_graph(tmp_path, NOTES + code))
    assert run(runner, "t", {}) == run(runner, "t", at=before(runner, "t", "y")) == ["a0", "x1", "y2"]


def test_a_finished_task_that_a_fork_keeps_brings_its_writes(load, tmp_path):
    code = """
    builder = chain(ask=lambda state: {"log": [interrupt("?")]}, look=looks)
    graph = builder.add_node("beside", notes("beside")).add_edge(START, "beside").compile()
    """
    runner = load(write_graph(tmp_path, NOTES + code))
    run(runner, "t", {})
    assert run(runner, "t", resume=["yes"]) == ["beside0"]
    assert run(runner, "t", at=before(runner, "t", "ask"), resume=["no"]) == ["beside0"]


@pytest.mark.parametrize("kind", ["InMemoryStore(", 'SqliteStore(sqlite3.connect("own.db", check_same_thread=False), '])
def test_the_projects_store_lends_its_items_and_index_and_is_never_written(load, tmp_path, kind):
    code = f"""
    import sqlite3
    from langgraph.store.sqlite import SqliteStore

    own = {kind}index={{"dims": 2, "embed": lambda texts: [[t.count("cat"), t.count("dog")] for t in texts]}})
    own.put(("pets",), "seed", {{"text": "cat"}})

    def node(state, *, store):
        nearest = [item.key for item in store.search(("pets",), query="dog")]
        store.put(("pets",), "added", {{"text": "dog"}})
        store.delete(("pets",), "seed")
        return {{"value": [nearest, [item.key for item in own.search(())]]}}

    graph = chain(node=node).compile(store=own)
    """
    runner = load(write_graph(tmp_path, NOTES + code))
    assert run(runner, "t", {}) == [["seed"], ["seed"]]
    assert run(runner, "u", {}) == [["added"], ["seed"]]


def test_an_item_that_is_plain_text_outlasts_the_worker(load, tmp_path):
    code = """
    def node(state):
        item = get_store().get(("notes",), "style")
        get_store().put(("notes",), "style", "Be brief.")
        return {"value": item and item.value}

    graph = chain(node=node).compile()
    """
    file = write_graph(tmp_path, NOTES + code)
    assert [run(load(file), thread, {}) for thread in "tu"] == [None, "Be brief."]


def test_an_item_that_could_not_be_stored_fails_only_its_reader(load, tmp_path):
    code = """
    def node(state):
        if state["value"] == "put":
            get_store().put(("live",), "lock", {"it": threading.Lock()})
        get_store().get(("live",), state["value"])

    graph = chain(node=node).compile()
    """
    runner = load(write_graph(tmp_path, NOTES + code))
    run(runner, "t", {"value": "put"})
    run(runner, "t", {"value": "something else"})
    assert '["live", "lock"] cannot be restored' in runner.start({"value": "lock"}).failure.message


def test_an_async_graph_reads_through_to_a_store_that_is_not_yet_set_up(load, tmp_path):
    code = """
    import aiosqlite
    from contextlib import asynccontextmanager
    from langgraph.store.sqlite.aio import AsyncSqliteStore

    async def node(state, *, store):
        await store.aput(("notes",), str(len(await store.asearch(("notes",)))), {})
        return {"value": [item.key for item in await store.asearch(("notes",))]}

    @asynccontextmanager
    async def graph():
        async with aiosqlite.connect("own.db") as connection:
            yield chain(node=node).compile(store=AsyncSqliteStore(connection))
    """
    write_graph(tmp_path, code)
    runner = load(write_manifest(tmp_path, graphs={"graph": "graph.py:graph"}))
    assert [run(runner, thread, {}) for thread in "tu"] == [["0"], ["0", "1"]]
