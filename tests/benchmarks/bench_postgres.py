"""The same work on a PostgreSQL server, against langgraph-checkpoint-postgres. Each trial has a fresh database."""

import asyncio
from contextlib import contextmanager

from tests import postgres

from . import conversations
from .bench_steps import add_one, add_one_async, loop_of, time_a_step, until_goal_async
from .records import Benchmark, Line
from .saving import thread

_LACKS = None if postgres.SERVER else f"a PostgreSQL server, whose URL is in {postgres.VARIABLE}"


@contextmanager
def saver_on(url):
    from langgraph.checkpoint.postgres import PostgresSaver

    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        yield saver


def step(trial):
    with postgres.fresh_database() as url, saver_on(url) as saver:
        return time_a_step(trial, loop_of(add_one).compile(saver).invoke, 1000)


def async_step(trial):
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

    with postgres.fresh_database() as url, asyncio.Runner() as runner:
        opened = AsyncPostgresSaver.from_conn_string(url)
        saver = runner.run(opened.__aenter__())
        runner.run(saver.setup())
        graph = loop_of(add_one_async, until_goal_async).compile(saver)
        figures = time_a_step(trial, lambda *arguments: runner.run(graph.ainvoke(*arguments)), 1000)
        runner.run(opened.__aexit__(None, None, None))
        return figures


def chat(trial):
    from langgraph.graph import END, START, MessagesState, StateGraph

    script = conversations.plain_messages(trial.size(500))
    builder = StateGraph(MessagesState).add_edge(START, "say")
    builder.add_node("say", lambda state: {"messages": [script[len(state["messages"])]]})
    builder.add_conditional_edges("say", lambda state: "say" if len(state["messages"]) < len(script) else END)

    def read():
        lengths = [len(each.values.get("messages", ())) for each in reader.get_state_history(thread())]
        assert sum(lengths) == len(script) * (len(script) + 1) // 2

    with postgres.fresh_database() as url, saver_on(url) as first, saver_on(url) as second:
        writer, reader = builder.compile(first), builder.compile(second)
        saving = trial.seconds(lambda: writer.invoke({"messages": []}, thread()))
        return {"saving": saving, "reading": trial.seconds(read)}


BENCHMARKS = [
    Benchmark("postgres-step", step, [Line("One step, committed to Postgres")], lacks=_LACKS),
    Benchmark("postgres-async-step", async_step, [Line("One async step, committed to Postgres")], lacks=_LACKS),
    Benchmark(
        "postgres-chat",
        chat,
        [
            Line("Chat of 500 messages, saved to Postgres", "saving", "ms"),
            Line("Reading its whole history", "reading", "ms"),
        ],
        peer_is_quadratic=True,
        lacks=_LACKS,
    ),
]
