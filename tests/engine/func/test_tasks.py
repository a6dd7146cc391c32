"""What the functional API promises beyond LangGraph's, or that no oracle can show."""

import asyncio
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from engine.checkpoint.memory import InMemorySaver
from engine.checkpoint.sqlite import SqliteSaver
from engine.errors import UnstorableValueError
from engine.func import entrypoint, task
from engine.types import Command, interrupt
from tests.parity.sides import THREAD, Side


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def lg(request):
    return Side("engine", request.param)


def saved(function):
    return entrypoint(InMemorySaver())(function)


@task
def echo(value):
    return value


def test_parallel_questions_come_together_and_only_the_answered_task_runs(lg):
    ran = []

    @task
    def ask(name):
        ran.append(name)
        return interrupt(name)

    workflow = saved(lambda names: [future.result() for future in [ask(name) for name in names]])
    asked = {each.value: each.id for each in lg.invoke(workflow, "abc")["__interrupt__"]}
    assert list(asked) == ["a", "b", "c"]
    ran.clear()

    waiting = lg.invoke(workflow, Command(resume={asked["b"]: "B"}))["__interrupt__"]
    assert ([each.id for each in waiting], ran) == ([asked["a"], asked["c"]], ["b"])
    assert lg.invoke(workflow, Command(resume={asked["a"]: "A", asked["c"]: "C"})) == ["A", "B", "C"]
    assert sorted(ran) == ["a", "b", "c"]


def test_gathered_questions_come_together():
    @task
    async def ask(name):
        return interrupt(name)

    @saved
    async def workflow(names):
        return await asyncio.gather(*map(ask, names))

    lg = Side("engine", is_async=True)
    asked = lg.invoke(workflow, "ab")["__interrupt__"]
    assert lg.invoke(workflow, Command(resume={each.id: each.value.upper() for each in asked})) == ["A", "B"]


def test_a_question_from_deep_inside_is_listed_once(lg):
    inner = entrypoint()(lambda input: task(lg.chain(asks=lg.asks("?")).compile().invoke)({}).result())
    assert len(lg.invoke(saved(lambda input: inner.invoke(input)), 1)["__interrupt__"]) == 1


def test_changing_a_result_does_not_change_what_is_remembered(lg):
    @saved
    def workflow(input):
        items = echo([]).result()
        items.append("mine")
        return items, interrupt(1), interrupt(2)

    lg.invoke(workflow, 1)
    lg.invoke(workflow, Command(resume="a"))
    assert lg.invoke(workflow, Command(resume="b")) == (["mine"], "a", "b")


def test_answering_again_in_the_past_keeps_the_results_from_before_the_question(lg):
    numbers = iter(range(10))
    workflow = saved(lambda input: [task(next)(numbers).result(), interrupt("?")])
    lg.invoke(workflow, 1)
    asking = lg.state(workflow).config
    assert lg.invoke(workflow, Command(resume="first")) == [0, "first"]
    assert lg.invoke(workflow, Command(resume="second"), asking) == [0, "second"]


CRASHING = """
import os, sys
from engine.checkpoint.sqlite import SqliteSaver
from engine.func import entrypoint, task

@task
def step(name):
    print(name, flush=True)
    if name == sys.argv[2]:
        os._exit(9)
    return name.upper()

with SqliteSaver.from_conn_string(sys.argv[1]) as saver:
    workflow = entrypoint(saver)(lambda names: "".join(step(name).result() for name in names))
    print(workflow.invoke(sys.argv[3] or None, {"configurable": {"thread_id": "t"}}))
"""


def test_results_survive_killed_processes(tmp_path):
    def printed(dies_at, input=""):
        command = [sys.executable, "-c", CRASHING, str(tmp_path / "history.db"), dies_at, input]
        return subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True).stdout.split()

    assert printed("b", input="abcd") == ["a", "b"]
    assert printed("d") == ["b", "c", "d"]
    assert printed("") == ["d", "ABCD"]


def test_history_grows_in_step_with_the_number_of_tasks(tmp_path):
    def size(count):
        path = tmp_path / f"{count}.db"
        with SqliteSaver.from_conn_string(str(path)) as saver:
            workflow = entrypoint(saver)(lambda count: interrupt(sum(echo(n).result() for n in range(count))))
            workflow.invoke(count, THREAD)
        return path.stat().st_size

    assert size(400) < 5 * size(100)


def test_an_unstorable_result_names_its_task(lg):
    with pytest.raises(UnstorableValueError, match=r"'echo' returned .*lock"):
        lg.invoke(saved(lambda input: echo(threading.Lock()).result()), 1)


def test_a_graph_that_is_only_watched_may_have_unstorable_results(lg):
    saver = InMemorySaver()
    saver.describes = True
    workflow = entrypoint(saver)(lambda input: [echo(threading.Lock()).result().locked(), interrupt("?")])
    lg.invoke(workflow, 1)
    assert lg.invoke(workflow, Command(resume="yes")) == [False, "yes"]


def test_a_caller_ends_after_the_tasks_that_it_did_not_wait_for(lg):
    returning = threading.Event()

    @saved
    def workflow(input):
        task(returning.wait)(30)
        returning.set()

    assert lg.stream(workflow, 1) == [{"wait": True}, {"workflow": None}]


def test_an_entrypoint_streams_each_update_as_it_comes():
    heard = threading.Event()
    chunks = saved(lambda input: [echo(1).result(), heard.wait(30)]).stream(1, THREAD)
    assert next(chunks) == {"echo": 1}
    heard.set()
    assert next(chunks) == {"<lambda>": [1, True]}


def test_closing_the_stream_stops_an_endless_workflow():
    @saved
    def workflow(input):
        while True:
            echo(1).result()

    chunks = workflow.stream(1, THREAD)
    next(chunks)
    chunks.close()
    assert workflow.get_state(THREAD).next == ("workflow",)


def test_a_failure_cancels_the_async_tasks_under_way():
    cancelled = []

    @task
    async def hang(started):
        try:
            started.set()
            await asyncio.Event().wait()
        finally:
            cancelled.append(True)

    @entrypoint()
    async def workflow(input):
        hang(started := asyncio.Event())
        await started.wait()
        raise ValueError("gave up")

    async def run():
        with pytest.raises(ValueError, match="gave up"):
            await workflow.ainvoke(1)
        return list(cancelled)

    assert asyncio.run(run()) == [True]


@pytest.mark.parametrize("limit", [1, None])
def test_tasks_that_wait_for_their_own_tasks_never_starve_them(lg, limit):
    together = threading.Barrier(limit or 20, timeout=30)

    @task
    def outer(number):
        together.wait()
        return echo(number).result()

    workflow = entrypoint()(lambda count: [future.result() for future in [outer(n) for n in range(count)]])
    assert lg.invoke(workflow, 20, {"max_concurrency": limit}) == list(range(20))


def test_max_concurrency_limits_async_tasks():
    running = []

    @task
    async def count():
        running.append(1)
        await asyncio.sleep(0)
        return len(running), running.pop()

    @entrypoint()
    async def workflow(input):
        return max(await asyncio.gather(*(count() for _ in range(6))))[0]

    assert asyncio.run(workflow.ainvoke(1, {"max_concurrency": 2})) == 2


def test_a_task_is_supplied_only_what_it_was_not_given():
    @task
    def look(config):
        return config.get("metadata", {}).get("langgraph_node")

    workflow = entrypoint()(lambda input: [each.result() for each in (look(), look({}), look(config={}))])
    assert workflow.invoke(1) == ["look", None, None]


def test_an_entrypoint_is_a_graph_of_one_node():
    graph = entrypoint()(echo.func)
    assert list(graph.nodes) == ["__start__", "echo"]
    assert [edge[:2] for edge in graph.get_graph().edges] == [("__start__", "echo"), ("echo", "__end__")]


def test_forgetting_the_parentheses_is_explained():
    with pytest.raises(TypeError, match=r"@entrypoint\(\)"):
        entrypoint(lambda input: input)
