"""History keeps its order when the clock is set back between two processes, or when two machines' clocks differ."""

import time

import pytest

from engine.checkpoint import records, store_log
from engine.checkpoint.history import open_history
from engine.config import get_store
from engine.worker.saver import saver_on
from engine.worker.store.branch_store import BranchStore
from tests.engine.checkpoint.graphs import chain, saver_at, thread

NOTES = ("notes",)


@pytest.fixture
def restart_with_clock(monkeypatch):
    """Gives the ids of a new process, whose clock is that many hours ahead."""

    def restart(hours):
        monkeypatch.setattr(records, "time_ns", lambda: time.time_ns() + hours * 3_600 * 10**9)
        monkeypatch.setattr(records, "_last_tick", 0)

    return restart


def test_a_fork_becomes_the_newest_checkpoint(file, restart_with_clock):
    graph = chain(a=lambda state: {"log": ["a"]}, b=lambda state: {"log": ["b"]}).compile(saver_at(file))
    restart_with_clock(1)
    graph.invoke({}, thread())
    before_b = list(graph.get_state_history(thread()))[1]
    graph.invoke({}, thread())
    restart_with_clock(0)
    graph.invoke(None, graph.update_state(before_b.config, {"log": ["edit"]}))
    assert graph.get_state(thread()).values["log"] == ["a", "edit", "b"]


def test_the_store_keeps_the_order_of_its_writes(file, restart_with_clock):
    def counts(state):
        item = get_store().get(NOTES, "count")
        count = item.value["count"] + 1 if item else 1
        get_store().put(NOTES, "count", {"count": count})
        return {"count": count}

    history = open_history(file)
    history.create(store_log.SCHEMA)
    store = BranchStore(history, None, {})
    graph = chain(counts=counts).compile(saver_on(history), store=store)

    def run(hours, name, at=None):
        restart_with_clock(hours)
        with store.on_branch(name, "", at and at.config["configurable"]["checkpoint_id"]):
            return graph.invoke(None if at else {}, at.config if at else thread(name))["count"]

    assert [run(1, "a"), run(0, "b"), run(0, "c")] == [1, 2, 3]
    assert run(0, "b", at=list(graph.get_state_history(thread("b")))[1]) == 2
    assert run(0, "d") == 3
