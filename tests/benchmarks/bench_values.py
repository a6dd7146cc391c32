"""Saved steps whose cost lies in their values: large ones that change a little, and ones that are wholly new."""

import operator
from dataclasses import replace
from functools import partial
from random import Random
from typing import Annotated, Any

from . import conversations
from .bench_steps import Count, add_one, time_a_step, until_goal
from .records import LANGGRAPH, TUNED, Benchmark, Line
from .saving import sqlite_saver

_STEPS = 150
_random = Random(0)


def time_writing(trial, first, write):
    """`write` gives a step's update from the state. The scale is for the values, and not for the number of steps."""
    from langgraph.graph import START, StateGraph, add_messages

    class State(Count):
        value: Any
        records: Annotated[dict, operator.or_]
        messages: Annotated[list, add_messages]

    builder = StateGraph(State).add_node("work", lambda state: add_one(state) | write(state)).add_edge(START, "work")
    graph = builder.add_conditional_edges("work", until_goal).compile(sqlite_saver(trial))
    return time_a_step(replace(trial, scale=1), lambda given, config: graph.invoke(given | first, config), _STEPS)


def record():
    return {"title": conversations.text(20), "score": _random.random(), "tags": [conversations.text(6)]}


def replaced_record(trial):
    records, fresh = {str(key): record() for key in range(trial.size(2000))}, [record() for _ in range(_STEPS)]
    return time_writing(
        trial, {"records": records}, lambda state: {"records": {str(state["count"]): fresh[state["count"]]}}
    )


def sliding_chat(trial):
    from langchain_core.messages import RemoveMessage

    script = conversations.agent_messages(_STEPS + trial.size(200))

    def slide(state):
        return {"messages": [RemoveMessage(id=state["messages"][0].id), script[state["count"]]]}

    return time_writing(trial, {"messages": script[_STEPS:]}, slide)


def new_values(make_item, usual_count, trial):
    values = [[make_item() for _ in range(trial.size(usual_count))] for _ in range(_STEPS)]
    return time_writing(trial, {}, lambda state: {"value": values[state["count"]]})


def document():
    from langchain_core.documents import Document

    return Document(conversations.text(1500), metadata={"source": conversations.text(20), "page": 1})


BENCHMARKS = [
    Benchmark(name, measure, [Line(f"One saved step, {title}", peers=(LANGGRAPH, TUNED), ratio=2)])
    for name, measure, title in [
        ("replaced-record", replaced_record, "replacing one of 2,000 records in a dict"),
        ("sliding-chat", sliding_chat, "adding a message to 200 and removing the oldest"),
        ("new-documents", partial(new_values, document, 10), "with 10 new documents"),
        ("new-records", partial(new_values, record, 200), "with 200 new records"),
        ("new-embedding", partial(new_values, _random.random, 1536), "with a new list of 1,536 floats"),
    ]
]
