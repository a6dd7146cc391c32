"""Each situation is left by one engine and taken up by the other."""

import asyncio
import operator
import os
import subprocess
import sys
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from engine.checkpoint.history import open_history
from engine.checkpoint.sqlite import SqliteSaver
from engine.errors import HistoryError
from tests.command import command_line
from tests.foreign.savers import OURS, THEIRS, HomeMadeSaver, real_async_saver, real_saver, thread
from tests.parity.sides import START, logs
from tests.projects import write_graph

both_ways = pytest.mark.parametrize(
    ("first", "second"), [(THEIRS, OURS), (OURS, THEIRS), (OURS, OURS)], ids=["to ours", "to theirs", "ours alone"]
)
T = thread()


def on_one_saver(make, *sides, **options):
    saver = InMemorySaver()
    return [make(lg).compile(checkpointer=saver, **options) for lg in sides]


def test_a_new_turn_reads_only_the_checkpoint_that_it_builds_on():
    reads = []

    class CountingSaver(HomeMadeSaver):
        def get_tuple(self, config):
            reads.append(config)
            return super().get_tuple(config)

    graph = OURS.fan(a=logs("a")).compile(checkpointer=CountingSaver())
    graph.invoke({}, T)
    reads.clear()
    assert (graph.invoke({}, T), len(reads)) == ({"log": ["a", "a"]}, 1)


@both_ways
def test_after_a_failure_only_the_failed_task_runs_again(first, second):
    calls, faults = [], [ValueError("boom")]

    def flaky(state):
        if faults:
            raise faults.pop()
        return {"log": ["flaky"]}

    def make(lg):
        return lg.fan(a=logs("a", calls), flaky=flaky).add_node("z", logs("z")).add_edge(["a", "flaky"], "z")

    before, after = on_one_saver(make, first, second)
    with pytest.raises(ValueError, match="boom"):
        before.invoke({}, {**T, "max_concurrency": 1})
    state = after.get_state(T)
    assert (state.values, state.next) == ({"log": ["a"]}, ("flaky",))
    assert "boom" in str(state.tasks[1].error)
    assert (after.invoke(None, T), calls) == ({"log": ["a", "flaky", "z"]}, ["a"])


@both_ways
def test_edits_and_forks(first, second):
    before, after = on_one_saver(lambda lg: lg.chain(a=logs("a"), b=lg.asks("b?"), c=logs("c")), first, second)
    before.invoke({}, T)
    before.update_state(T, {"log": ["edit"]})
    assert after.get_state(T).next == ("b",)
    after.invoke(None, T)
    assert after.invoke(second.Command(resume="yes"), T) == {"log": ["a", "edit", "yes", "c"]}
    past = next(each.config for each in before.get_state_history(T) if each.metadata["step"] == 1)
    fork = before.update_state(past, {"log": ["for b"]}, as_node="b")
    assert after.invoke(None, fork) == {"log": ["a", "for b", "c"]}
    assert before.invoke(None, past)["__interrupt__"][0].value == "b?"
    assert after.invoke(second.Command(resume="no"), T) == {"log": ["a", "no", "c"]}
    after.update_state(T, {"value": 1})
    assert before.get_state(T)[:2] == ({"log": ["a", "no", "c"], "value": 1}, ())


@both_ways
def test_a_commands_update_outlasts_a_second_question(first, second):
    def make(lg):
        return lg.chain(ask=lambda state: {"log": [lg.interrupt(1), lg.interrupt(2), state.get("value")]})

    before, after = on_one_saver(make, first, second)
    before.invoke({}, T)
    before.invoke(first.Command(resume="one", update={"value": "set", "log": ["once"]}), T)
    assert after.invoke(second.Command(resume="two"), T)["log"] == ["once", "one", "two", "set"]


@both_ways
def test_a_subgraph_with_its_own_memory_and_an_edit_inside(first, second):
    class Inner(TypedDict):
        seen: Annotated[list, operator.add]
        value: list

    def make(lg):
        inner = lg.chain(Inner, ask=lambda state: {"seen": [lg.interrupt("?")]}, tell=lambda s: {"value": s["seen"]})
        return lg.chain(inner=inner.compile(checkpointer=True))

    before, after = on_one_saver(make, first, second)
    before.invoke({}, T)
    before.invoke(first.Command(resume=1), T)
    after.invoke({}, T)
    inside = before.get_state(T, subgraphs=True).tasks[0].state
    assert (inside.values["seen"], inside.next) == ([1], ("ask",))
    before.update_state(inside.config, {"seen": [2]}, as_node="ask")
    assert after.invoke(None, T)["value"] == [1, 2]


@both_ways
def test_a_question_in_a_tool_gets_its_answer_by_id(first, second):
    def make(lg):
        @tool
        def pay(amount: int) -> str:
            """Pays."""
            return lg.interrupt({"pay": amount})

        asking = AIMessage("", tool_calls=[{"name": "pay", "args": {"amount": 5}, "id": "call"}])
        tools = lg.module("prebuilt").ToolNode([pay])
        return lg.chain(lg.MessagesState, model=lambda state: {"messages": [asking]}, tools=tools)

    before, after = on_one_saver(make, first, second)
    [question] = before.invoke({"messages": ["Pay"]}, T)["__interrupt__"]
    assert after.invoke(second.Command(resume={question.id: "paid"}), T)["messages"][-1].content == "paid"


@both_ways
def test_delta_channels_and_overwrites(first, second):
    def make(lg):
        delta = lg.DeltaChannel(lambda old, writes: [*old, *(x for each in writes for x in each)], snapshot_frequency=3)
        schema = TypedDict("Schema", {"log": Annotated[list, delta]})  # noqa: UP013
        builder = lg.chain(schema, a=logs("a"), ask=lg.asks("?"))
        wipes = lambda state: {"log": lg.Overwrite(["wiped"])} if len(state["log"]) > 8 else None  # noqa: E731
        return builder.add_node("wipe", wipes).add_edge("ask", "wipe")

    before, after = on_one_saver(make, first, second)
    for turn in range(4):
        before.invoke({"log": [turn]}, T)
        result = after.invoke(second.Command(resume="yes"), T)
        assert before.get_state(T).values == result
    assert result == {"log": ["wiped", 3, "a", "yes"]}


@both_ways
def test_an_entrypoint_keeps_its_previous_value_its_results_and_its_answers(first, second):
    saver, calls = InMemorySaver(), []

    def make(lg):
        func = lg.module("func")

        @func.task
        def double(number):
            calls.append(number)
            return number * 2

        @func.task
        def review(number):
            return [double(number).result(), lg.interrupt("inner")]

        @func.entrypoint(checkpointer=saver)
        def flow(number, *, previous=None):
            return [previous, double(number).result(), review(number + 1).result(), lg.interrupt("outer")]

        return flow

    result = None
    for number, (one, other) in {1: (first, second), 5: (second, first)}.items():
        [inner] = make(one).invoke(number, T)["__interrupt__"]
        [outer] = make(other).invoke(other.Command(resume={inner.id: "a"}), T)["__interrupt__"]
        previous, result = result, make(one).invoke(one.Command(resume={outer.id: "b"}), T)
        assert result == [previous, number * 2, [number * 2 + 2, "a"], "b"]
    assert calls == [1, 2, 5, 6]


@both_ways
def test_durability_exit(first, second):
    def make(lg):
        return lg.chain(a=logs("a"), inner=lg.chain(b=logs("b"), ask=lg.asks("?")).compile(), c=logs("c"))

    before, after = on_one_saver(make, first, second)
    before.invoke({}, T, durability="exit")
    assert after.invoke(second.Command(resume="x"), T, durability="exit") == {"log": ["a", "a", "b", "x", "c"]}
    assert before.get_state(T)[:2] == ({"log": ["a", "a", "b", "x", "c"]}, ())


def test_an_answer_that_was_refused_is_not_left_for_langgraph():
    def make(lg):
        return lg.chain(ask=lambda state: {"value": lg.interrupt("How many?", response_schema=int)})

    ours, theirs = on_one_saver(make, OURS, THEIRS)
    ours.invoke({}, T)
    with pytest.raises(ValueError, match="valid integer"):
        ours.invoke(OURS.Command(resume="many"), T)
    assert theirs.invoke(THEIRS.Command(resume=3), T)["value"] == 3


def test_a_value_that_only_the_savers_serializer_can_store():
    graph = OURS.chain(a=lambda state: {"value": {"$": operator.itemgetter(1)}}).compile(HomeMadeSaver())
    graph.invoke({}, T)
    assert graph.get_state(T).values["value"]["$"]("ab") == "b"


def test_the_real_async_savers_serve_many_threads_at_once(history_url):
    def make(lg):
        inner = lg.chain(ask=lg.asks("?")).compile()
        sends = [lg.Send("work", {}), lg.Send("inner", {"log": []})]
        return (
            lg.StateGraph(inner.builder.state_schema)
            .add_node("work", logs("work"))
            .add_node("inner", inner)
            .add_conditional_edges(START, lambda state: sends)
        )

    async def converse(saver, name, first, second):
        before, after = (make(lg).compile(checkpointer=saver) for lg in (first, second))
        await before.ainvoke({}, thread(name))
        assert (await after.aget_state(thread(name))).next == ("inner",)
        assert await after.ainvoke(second.Command(resume=name), thread(name)) == {"log": ["work", name]}
        return [each.metadata["step"] async for each in before.aget_state_history(thread(name))]

    async def main():
        async with real_async_saver(history_url) as saver:
            pairs = [(OURS, THEIRS), (THEIRS, OURS)] * 3
            return await asyncio.gather(*(converse(saver, name, *pair) for name, pair in enumerate(pairs)))

    assert asyncio.run(main()) == [[1, 0, -1]] * 6


PROGRAM = """
    from langgraph.checkpoint.base import WRITES_IDX_MAP, BaseCheckpointSaver
    from langgraph.checkpoint.base.id import uuid6
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from langgraph.checkpoint.serde.base import SerializerProtocol
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    address, thread = sys.argv[1], {"configurable": {"thread_id": "t"}}
    plain, awaited = (PostgresSaver, AsyncPostgresSaver) if "://" in address else (SqliteSaver, AsyncSqliteSaver)
    builder = chain(ask=lambda state: {"log": [interrupt(1), interrupt(2), interrupt(3)]})
    with plain.from_conn_string(address) as saver:
        saver.setup()
        builder.compile(saver).invoke(Command(resume="sync"), thread)
        print(isinstance(saver, BaseCheckpointSaver), saver.get_tuple(thread).metadata["step"])

    async def main():
        async with awaited.from_conn_string(address) as saver:
            print((await builder.compile(saver).ainvoke(Command(resume="async"), thread))["__interrupt__"][0].value)

    asyncio.run(main())
"""


def test_under_the_hook_a_program_goes_on_with_the_database_that_langgraph_wrote(history_url, tmp_path):
    with real_saver(history_url) as saver:
        graph = THEIRS.chain(ask=lambda state: {"log": [THEIRS.interrupt(n) for n in (1, 2, 3)]}).compile(saver)
        graph.invoke({}, T)
        command = command_line("python", write_graph(tmp_path, PROGRAM), history_url)
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONWARNINGS": "error"})
        assert (done.stdout, done.stderr) == ("True 0\n3\n", "")
        [question] = graph.get_state(T).interrupts
        assert graph.invoke(THEIRS.Command(resume={question.id: "back"}), T) == {"log": ["sync", "async", "back"]}


BEGINNING = """
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.checkpoint.sqlite import SqliteSaver
    import psycopg, sqlite3

    class Backwards(JsonPlusSerializer):
        def dumps_typed(self, obj):
            kind, text = super().dumps_typed(obj)
            return kind, text[::-1]

        def loads_typed(self, data):
            return super().loads_typed((data[0], data[1][::-1]))

    address, serde = sys.argv[1], Backwards() if sys.argv[2:] else None
    if "://" in address:
        saver = PostgresSaver(psycopg.connect(address, autocommit=True), serde=serde)
    else:
        saver = SqliteSaver(sqlite3.connect(address, check_same_thread=False), serde=serde)
    graph = chain(first=None, ask=lambda state: {"log": [interrupt(1)]}).compile(saver)
    thread = {"configurable": {"thread_id": "t"}}
    print(graph.invoke(Command(resume="yes") if graph.get_state(thread).next else {}, thread)["log"])
"""


@pytest.mark.parametrize("way", ["variable", "serde"])
def test_a_conversation_that_the_engine_began_in_a_new_database_goes_on_with_langgraph(history_url, tmp_path, way):
    program = [write_graph(tmp_path, BEGINNING), history_url, *["backwards"] * (way == "serde")]
    variables = {**os.environ, "STEPGRAPH_CHECKPOINT_FORMAT": "langgraph" if way == "variable" else ""}
    begun = subprocess.check_output(command_line("python", *program), text=True, env=variables)
    assert begun == "['first']\n"
    assert subprocess.check_output([sys.executable, *program], text=True) == "['first', 'yes']\n"


def test_langgraphs_format_is_not_begun_beside_the_engines_own(history_url, monkeypatch):
    history = open_history(history_url)
    monkeypatch.setenv("STEPGRAPH_CHECKPOINT_FORMAT", "langgraph")
    with pytest.raises(HistoryError, match="holds threads in Stepgraph's format"):
        SqliteSaver(history.connection).setup()
