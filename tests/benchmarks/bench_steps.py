"""The engine's own cost: graphs whose nodes do next to nothing. Each runs once, briefly, before it is timed."""

import asyncio
import operator
from dataclasses import replace
from typing import Annotated, TypedDict

from .records import TUNED, Benchmark, Line
from .saving import sqlite_saver, thread

_WARM_UP = 20


class Count(TypedDict):
    count: int
    goal: int


class Records(Count):
    records: Annotated[dict, operator.or_]


class Squares(TypedDict):
    width: int
    squares: Annotated[list[int], operator.add]


def add_one(state):
    return {"count": state["count"] + 1}


async def add_one_async(state):
    return add_one(state)


def until_goal(state):
    return "work" if state["count"] < state["goal"] else "__end__"


async def until_goal_async(state):
    return until_goal(state)


def loop_of(work, router=until_goal):
    from langgraph.graph import START, StateGraph

    return StateGraph(Count).add_node("work", work).add_edge(START, "work").add_conditional_edges("work", router)


def time_a_step(trial, invoke, usual_steps):
    def count_to(goal):
        assert invoke({"count": 0, "goal": goal}, thread(f"to {goal}"))["count"] == goal

    steps = trial.size(usual_steps)
    count_to(_WARM_UP)
    return {"time": trial.seconds(lambda: count_to(steps)) / steps}


def step(trial):
    return time_a_step(trial, loop_of(add_one).compile().invoke, 5000)


def saved_step(trial):
    return time_a_step(trial, loop_of(add_one).compile(sqlite_saver(trial)).invoke, 2000)


def large_state_step(trial):
    from langgraph.graph import START, StateGraph

    def work(state):
        record = {"title": f"Record {state['count']}", "score": state["count"] / 7, "tags": ["new"]}
        return {**add_one(state), "records": {f"new {state['count']}": record}}

    builder = StateGraph(Records).add_node("work", work).add_edge(START, "work")
    graph = builder.add_conditional_edges("work", until_goal).compile(sqlite_saver(trial))
    records = {f"old {n}": {"title": f"Record {n}", "score": n / 7, "tags": ["old"]} for n in range(trial.size(2000))}
    return time_a_step(
        replace(trial, scale=1), lambda given, config: graph.invoke(given | {"records": records}, config), 200
    )


def async_step(trial):
    graph = loop_of(add_one_async, until_goal_async).compile()
    return time_a_step(trial, lambda *arguments: asyncio.run(graph.ainvoke(*arguments)), 5000)


def async_saved_step(trial):
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    with asyncio.Runner() as runner:
        opened = AsyncSqliteSaver.from_conn_string(str(trial.folder / "history.db"))
        graph = loop_of(add_one_async, until_goal_async).compile(runner.run(opened.__aenter__()))
        try:
            return time_a_step(trial, lambda *arguments: runner.run(graph.ainvoke(*arguments)), 2000)
        finally:
            runner.run(opened.__aexit__(None, None, None))


def subgraphs(trial):
    from langgraph.graph import START, StateGraph

    work = add_one
    for _ in range(3):
        work = StateGraph(Count).add_node("inner", work).add_edge(START, "inner").compile()
    return time_a_step(trial, loop_of(work).compile(sqlite_saver(trial)).invoke, 200)


def fan_out(trial):
    from langgraph.graph import START, StateGraph
    from langgraph.types import Send

    builder = StateGraph(Squares).add_node("square", lambda sent: {"squares": [sent["number"] ** 2]})
    builder.add_conditional_edges(START, lambda state: [Send("square", {"number": n}) for n in range(state["width"])])
    graph, width = builder.compile(), trial.size(1000)

    def square(width):
        assert len(graph.invoke({"width": width})["squares"]) == width

    square(_WARM_UP)
    return {"time": trial.seconds(lambda: square(width)) / width}


BENCHMARKS = [
    Benchmark("step", step, [Line("One step, no saver", ratio=15)]),
    Benchmark(
        "saved-step",
        saved_step,
        [Line("One step, committed to SQLite", ratio=8), Line("The same, against `synchronous=NORMAL`", peers=[TUNED])],
    ),
    Benchmark("fan-out", fan_out, [Line("Fan-out of 1,000 `Send`s, a task", ratio=5)]),
    Benchmark("subgraphs", subgraphs, [Line("Subgraphs three deep, saved, a step", unit="ms", ratio=8)]),
    Benchmark("large-state", large_state_step, [Line("One saved step, adding to a dict of 2,000 records")]),
    Benchmark("async-step", async_step, [Line("One async step, no saver")]),
    Benchmark("async-saved-step", async_saved_step, [Line("One async step, committed to SQLite")]),
]
