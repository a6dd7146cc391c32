"""Programs of the kinds that people write, each using several features at once."""

import asyncio
import operator
import sqlite3
from dataclasses import replace
from itertools import islice
from typing import Annotated, TypedDict

from . import conversations
from .bench_steps import Count, add_one, loop_of, time_a_step
from .records import LANGGRAPH, TUNED, Benchmark, Line
from .saving import sqlite_saver, thread

_EITHER = (LANGGRAPH, TUNED)


def time_each(trial, usual_count, work):
    """`work` is given a number that it has not had before."""
    count = trial.size(usual_count)
    for number in range(count, count + 2):
        work(number)
    return {"time": trial.seconds(lambda: list(map(work, range(count)))) / count}


def agent(trial):
    from langchain.agents import create_agent
    from langchain.agents.middleware import ModelCallLimitMiddleware, ToolCallLimitMiddleware, dynamic_prompt
    from langchain_core.language_models import BaseChatModel
    from langchain_core.outputs import ChatGeneration, ChatResult

    scripts = [conversations.agent_messages(4) for _ in range(trial.size(40) + 2)]
    replies = {
        heard.content: reply for script in scripts for heard, reply in zip(script[::2], script[1::2], strict=True)
    }
    results = {script[1].tool_calls[0]["args"]["query"]: script[2].content for script in scripts}

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, stop=None, run_manager=None):
            return ChatResult(generations=[ChatGeneration(message=replies[messages[-1].content])])

    def search(query: str, limit: int) -> str:
        """Looks a thing up."""
        return results[query]

    middleware = [
        ModelCallLimitMiddleware(run_limit=5),
        ToolCallLimitMiddleware(run_limit=5),
        dynamic_prompt(lambda request: f"There are {len(request.messages)} messages."),
    ]
    graph = create_agent(Scripted(), [search], middleware=middleware, checkpointer=sqlite_saver(trial))

    def turn(number):
        question, *_, answer = scripts[number]
        assert graph.invoke({"messages": [question]}, thread(f"{number // 10}"))["messages"][-1].id == answer.id

    return time_each(trial, 40, turn)


def streaming(trial):
    from langchain_core.language_models import FakeListChatModel
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph

    model = FakeListChatModel(responses=[conversations.text(30)])

    async def look_up(state, writer):
        for percent in range(0, 100, 10):
            writer({"done": percent})

    async def reply(state):
        return {"messages": [await model.ainvoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_sequence([look_up, reply]).add_edge(START, "look_up")
    graph, modes = builder.compile(InMemorySaver()), ["values", "updates", "messages", "custom", "tasks"]

    async def turn(number):
        chunks = graph.astream({"messages": [("user", "Why?")]}, thread(f"{number // 10}"), stream_mode=modes)
        assert {mode async for mode, _ in chunks} == set(modes)

    with asyncio.Runner() as runner:
        return time_each(trial, 50, lambda number: runner.run(turn(number)))


def pydantic_state(trial):
    from langgraph.graph import END, START, StateGraph
    from pydantic import BaseModel

    class Order(BaseModel):
        count: int
        goal: int
        customer: dict[str, str] = {}
        items: Annotated[list[dict], operator.add] = []

    def work(order):
        return {"count": order.count + 1, "items": [{"name": f"Item {order.count}", "price": order.count / 7}]}

    builder = StateGraph(Order).add_node(work).add_edge(START, "work")
    builder.add_conditional_edges("work", lambda order: "work" if order.count < order.goal else END)
    return time_a_step(trial, builder.compile(sqlite_saver(trial)).invoke, 300)


def functional(trial):
    from langgraph.func import entrypoint, task

    @task
    def square(number):
        return number**2

    @entrypoint(sqlite_saver(trial))
    def add_squares(width):
        together = [square(number) for number in range(width)]
        return sum(each.result() for each in together) + sum(square(number).result() for number in range(width))

    def run(number):
        assert add_squares.invoke(10, thread(f"{number}")) == 570

    return time_each(trial, 50, run)


def wide_graph(trial):
    from langgraph.graph import START, StateGraph

    names = [f"node {number}" for number in range(trial.size(200))]
    builder = StateGraph(TypedDict("Wide", dict.fromkeys([*names, "total"], int)))
    for name in names:
        builder.add_node(name, lambda state, name=name: {name: 1}).add_edge(START, name)
    builder.add_node("add", lambda state: {"total": sum(state.values())}).add_edge(names, "add")
    graph = builder.compile(sqlite_saver(trial))

    def run(name):
        assert graph.invoke({"total": 0}, thread(name))["total"] == len(names)

    run("warm-up")
    return {"time": trial.seconds(lambda: run("measured")) / len(names)}


def approvals(trial):
    from langgraph.types import Command, interrupt

    graph = loop_of(lambda state: {"count": interrupt("How many?")}).compile(sqlite_saver(trial))

    def ask_and_answer(number):
        graph.invoke({"count": 0, "goal": 1}, config := thread(f"{number}"))
        assert graph.get_state(config).interrupts
        assert graph.invoke(Command(resume=1), config)["count"] == 1

    return time_each(trial, 200, ask_and_answer)


def updates(trial):
    graph = loop_of(add_one).compile(sqlite_saver(trial))
    graph.invoke({"count": 0, "goal": 1}, thread())

    def update(number):
        assert graph.get_state(graph.update_state(thread(), {"count": number})).values["count"] == number

    return time_each(trial, 300, update)


def cached_steps(trial):
    from langgraph.cache.memory import InMemoryCache
    from langgraph.graph import END, START, StateGraph
    from langgraph.types import CachePolicy

    calls = []
    builder = StateGraph(Count).add_edge(START, "work")
    builder.add_node("work", lambda state: calls.append(state) or add_one(state), cache_policy=CachePolicy())
    builder.add_conditional_edges("work", lambda state: "work" if state["count"] < state["goal"] else END)
    graph = builder.compile(cache=InMemoryCache())

    def twice(given, config):
        calls.clear()
        _, again = graph.invoke(given, config), graph.invoke(given, config)
        assert len(calls) == given["goal"]
        return again

    return time_a_step(trial, twice, 1000)


def foreign_turns(trial):
    from langgraph.graph import START, MessagesState, StateGraph

    from engine.compat.hook import installed_module

    connection = sqlite3.connect(trial.folder / "history.db", check_same_thread=False)
    connection.execute("PRAGMA synchronous = NORMAL")
    script = iter(conversations.plain_messages(2 * trial.size(150) + 4))
    builder = StateGraph(MessagesState).add_node("say", lambda state: {"messages": [next(script)]})
    saver = installed_module("langgraph.checkpoint.sqlite").SqliteSaver(connection)
    graph = builder.add_edge(START, "say").compile(saver)

    def turn(number):
        question = next(script)
        assert graph.invoke({"messages": [question]}, thread())["messages"][-2].id == question.id

    if skipped := trial.middle(150).start:
        graph.invoke({"messages": list(islice(script, 2 * skipped - 1))}, thread())
    return time_each(replace(trial, scale=min(trial.scale, 1)), 150, turn)


def _benchmark(name, measure, title, unit="µs", peers=_EITHER, **options):
    return Benchmark(name, measure, [Line(title, unit=unit, peers=peers, ratio=2)], **options)


BENCHMARKS = [
    _benchmark("agent", agent, "`create_agent` with three middlewares, a turn with a tool call", "ms"),
    _benchmark("streaming", streaming, "`astream` in five modes, a turn with a streamed reply", "ms", [LANGGRAPH]),
    _benchmark("pydantic", pydantic_state, "One saved step on a pydantic state", peer_is_quadratic=True),
    _benchmark("functional", functional, "A saved `@entrypoint` that calls 20 tasks", "ms"),
    _benchmark("wide", wide_graph, "200 nodes side by side, each with its own key, saved, a node"),
    _benchmark("approvals", approvals, "A thread that asks, is read, and is answered", "ms"),
    _benchmark("updates", updates, "`update_state` and `get_state`"),
    _benchmark("cache", cached_steps, "A cached step, missed and then found", peers=[LANGGRAPH]),
    _benchmark(
        "foreign-turns",
        foreign_turns,
        "Chat of 150 turns on LangGraph's own `SqliteSaver`, a turn",
        "ms",
        [TUNED],
        peer_is_quadratic=True,
    ),
]
