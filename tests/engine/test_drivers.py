"""Threads, event loops, and runs that are cut short."""

import asyncio
import contextvars
import sqlite3
import threading

import pytest

from engine.checkpoint.sqlite import SqliteSaver
from engine.types import Command, Send
from tests.engine.graphs import calling, chain, fan, nested, saved
from tests.parity.sides import THREAD, Side, logs

PATIENCE = 30
"""Seconds after which a wait is taken to be a deadlock."""

both_drivers = pytest.mark.parametrize("lg", [Side("engine"), Side("engine", True)], ids=["sync", "async"])


def scatter(work, count):
    return chain(split=lambda state: Command(goto=[Send("work", n) for n in range(count)])).add_node("work", work)


@both_drivers
def test_tasks_of_a_step_run_at_once_and_are_applied_in_order(lg):
    last_is_done = threading.Event()

    def work(number):
        last_is_done.set() if number == 2 else last_is_done.wait(PATIENCE)
        return {"log": [(number, last_is_done.is_set())]}

    assert lg.invoke(scatter(work, 3).compile(), {})["log"] == [(0, True), (1, True), (2, True)]


@both_drivers
def test_max_concurrency_is_reached_and_not_passed(lg):
    pair, running, most = threading.Barrier(2, timeout=PATIENCE), set(), []

    def work(number):
        running.add(number)
        pair.wait()
        most.append(len(running))
        pair.wait()
        running.remove(number)

    lg.invoke(nested(scatter(work, 8), 1).compile(), {}, {"max_concurrency": 2})
    assert most == [2] * 8


@both_drivers
def test_a_chunk_arrives_while_its_node_is_still_running(lg):
    heard = threading.Event()

    def talks(state, writer):
        writer("hello")
        return {"value": heard.wait(PATIENCE)}

    graph, options = nested(chain(talks=talks), 2).compile(), {"stream_mode": ["custom", "values"], "subgraphs": True}

    def hear(chunk):
        if chunk[1] == "custom":
            heard.set()
        return chunk

    async def listen():
        return [hear(chunk) async for chunk in graph.astream({}, **options)]

    chunks = asyncio.run(listen()) if lg.is_async else list(map(hear, graph.stream({}, **options)))
    assert chunks[-1][2]["value"] is True


@both_drivers
def test_nodes_see_the_callers_context_and_cannot_change_it(lg):
    user = contextvars.ContextVar("user")
    user.set("ann")

    def node(state):
        return {"log": [user.get(), user.set("bob") and None]}

    graph = fan(a=node, b=node).add_node("c", node).add_edge("a", "c").compile()
    assert (lg.invoke(graph, {})["log"], user.get()) == (["ann", None] * 3, "ann")


@pytest.mark.parametrize("depth", [0, 2])
def test_a_lone_node_runs_on_the_callers_thread(depth, tmp_path):
    own, history = sqlite3.connect(":memory:"), sqlite3.connect(tmp_path / "history.db")
    builder = nested(chain(query=lambda state: {"value": own.execute("SELECT 7").fetchone()[0]}), depth)
    graph = builder.compile(checkpointer=SqliteSaver(history))
    assert graph.invoke({}, THREAD)["value"] == 7
    assert list(graph.stream({}, THREAD, stream_mode="values"))[-1]["value"] == 7


@both_drivers
def test_a_node_may_run_an_event_loop_of_its_own(lg):
    async def inside(state):
        return {"log": ["async"]}

    inner = chain(inside=inside).compile()

    def node(state):
        return asyncio.run(inner.ainvoke({}))

    graph = saved(fan(a=node, b=node).add_node("c", node).add_edge("a", "c"))
    assert lg.invoke(graph, {})["log"] == ["async"] * 3


def test_a_blocking_run_works_inside_an_event_loop():
    graph = saved(fan(a=logs("a"), b=calling(chain(c=logs("c")).compile())))

    async def notebook_cell():
        return graph.invoke({}, THREAD)

    assert asyncio.run(notebook_cell())["log"] == ["a", "c"]


@both_drivers
@pytest.mark.parametrize("durability", ["sync", "exit"])
def test_closing_a_stream_stops_the_run_where_it_can_be_continued(lg, durability):
    calls = []
    graph = saved(chain(**{name: logs(name, calls) for name in "abc"}))

    async def take_one():
        stream = graph.astream({}, THREAD, durability=durability)
        await anext(stream)
        await stream.aclose()

    if lg.is_async:
        asyncio.run(take_one())
    else:
        stream = graph.stream({}, THREAD, durability=durability)
        next(stream)
        stream.close()
    assert (calls, graph.get_state(THREAD).next) == (["a"], ("b",))
    assert graph.invoke(None, THREAD)["log"] == calls == ["a", "b", "c"]


def test_closing_a_stream_stops_an_endless_subgraph():
    graph = saved(nested(chain(a=logs("a")).add_edge("a", "a"), 1))
    stream = graph.stream({}, {**THREAD, "recursion_limit": 10**9}, subgraphs=True)
    next(stream)
    stream.close()
    assert graph.get_state(THREAD, subgraphs=True).tasks[0].state.next == ("a",)


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("cause", ["cancel", "failure"])
def test_running_tasks_are_cancelled_and_finished_ones_are_kept(depth, cause):
    calls = []

    async def main():
        started = asyncio.Event()

        async def quick(state):
            return logs("quick", calls)(state)

        async def slow(state):
            if not started.is_set():
                started.set()
                try:
                    await asyncio.Event().wait()
                finally:
                    calls.append("cleaned up")
            return {"log": ["slow"]}

        async def third(state):
            if cause == "failure" and "cleaned up" not in calls:
                await started.wait()
                raise ConnectionError

        graph = saved(nested(fan(quick=quick, slow=slow, third=third), depth))
        run = asyncio.create_task(graph.ainvoke({}, THREAD))
        await started.wait()
        if cause == "cancel":
            run.cancel()
        with pytest.raises(asyncio.CancelledError if cause == "cancel" else ConnectionError):
            await run
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return await graph.ainvoke(None, THREAD)

    assert asyncio.run(main())["log"] == ["quick", "slow"]
    assert calls == ["quick", "cleaned up"]


def test_a_loop_of_nodes_that_never_wait_can_be_cancelled():
    async def spin(state):
        return {"value": 1}

    graph = chain(spin=spin).add_edge("spin", "spin").compile()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(graph.ainvoke({}, {"recursion_limit": 10**9}), 0.01))


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_leaving_the_program_from_a_node_leaves_the_thread_whole(ending):
    endings = [ending]

    def leaves(state):
        if endings:
            raise endings.pop()

    graph = saved(fan(a=logs("a"), b=leaves))
    with pytest.raises(ending):
        graph.invoke({}, THREAD)
    assert graph.invoke(None, THREAD)["log"] == ["a"]
