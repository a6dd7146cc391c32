"""Storage grows with what was added, any step is a bounded read away, and every step reads back as it was."""

import copy
import operator
import sqlite3
from collections import deque
from contextlib import closing
from itertools import count
from random import Random
from typing import Annotated, Any, TypedDict

import numpy as np
import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage

from engine.checkpoint.decoder import decode
from engine.checkpoint.states import States
from engine.graph import END, START, StateGraph, add_messages
from engine.types import Command, Overwrite, Send, interrupt
from tests.engine.checkpoint.graphs import loop, saver_at, thread
from tests.engine.checkpoint.samples import Open, Plain, anatomy

STEPS, ITEM_BYTES = 48, 500
_random, _ids = Random(0), map(str, count())


class Rich(TypedDict, total=False):
    count: int
    value: Any
    log: Annotated[list, operator.add]
    text: Annotated[str, operator.add]
    merged: Annotated[dict, operator.or_]
    messages: Annotated[list, add_messages]


def item():
    """Text that does not deflate by much, so that it is the differences which are tested."""
    return "".join(_random.choices([chr(code) for code in range(35, 92)], k=ITEM_BYTES))


def message():
    return AIMessage(item(), id=next(_ids))


def stored_bytes(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("SELECT sum(length(body)) FROM stepgraph_checkpoints").fetchone()[0]


def growing(empty, grow):
    return lambda state: {"value": grow(state["value"] if "value" in state else copy.deepcopy(empty))}


def in_place(empty, edit):
    return growing(empty, lambda value: (edit(value), value)[1])


def deep_inside(value):
    return value.setdefault("a", {}).setdefault("b", {}).setdefault("c", {}).setdefault("d", [])


WAYS_TO_GROW = {
    "a reducer's list": lambda state: {"log": [item()]},
    "a reducer's text": lambda state: {"text": item()},
    "a reducer's dict": lambda state: {"merged": {next(_ids): item()}},
    "a list returned whole": growing([], lambda old: [*old, item()]),
    "a list copied deeply": growing([], lambda old: [*copy.deepcopy(old), {"text": item()}]),
    "a list added to at the front": growing([], lambda old: [{"text": item()}, *old]),
    "a list edited in place": in_place([], lambda old: old.append(item())),
    "an item edited in place": in_place([{"notes": []}, 0], lambda old: old[0]["notes"].append(item())),
    "nested dicts": in_place({}, lambda old: deep_inside(old).append(item())),
    "a dict with numbers for keys": growing({}, lambda old: {**old, len(old): item()}),
    "a set": growing(set(), lambda old: old | {item()}),
    "a tuple": growing((), lambda old: (*old, item())),
    "a dataclass's list": in_place(Plain("a"), lambda old: old.tags.append({"text": item()})),
    "a model's list": growing(Open(known=[]), lambda old: Open(known=[*old.known, message()])),
    "text returned whole": growing("", lambda old: old + item()),
    "text added to in the middle": growing("", lambda old: old[: len(old) // 2] + item() + old[len(old) // 2 :]),
    "an array": growing(np.zeros(0), lambda old: np.append(old, [_random.random() for _ in range(40)])),
    "a window on a list": growing([], lambda old: [*old[-30:], {"text": item()}]),
    "a window on text": growing("", lambda old: (old + item())[-30 * ITEM_BYTES :]),
    "a window in a deque": in_place(deque(maxlen=30), lambda old: old.append({"text": item()})),
    "a window on messages": lambda state: {
        "messages": [*(RemoveMessage(each.id) for each in state["messages"][:-30]), message()]
    },
    "one message, not in a list": lambda state: {"messages": message()},
    "the whole state returned": lambda state: {**state, "messages": [*state["messages"], message()]},
    "an Overwrite": lambda state: {"log": Overwrite([*state["log"], item()])},
}


@pytest.mark.parametrize("steps_a_run", [STEPS, 8], ids=["one run", "reloaded"])
@pytest.mark.parametrize("way", WAYS_TO_GROW)
def test_storage_grows_with_what_was_added(way, steps_a_run, file):
    seen = []

    def node(state):
        seen.append(anatomy(state))
        return WAYS_TO_GROW[way](state)

    builder = loop(node, steps_a_run, Rich)
    for _ in range(STEPS // steps_a_run):
        builder.compile(saver_at(file)).invoke({}, thread())
    # Storing each state whole would take some 20 times what was added.
    assert stored_bytes(file) < 3 * STEPS * ITEM_BYTES
    history = builder.compile(saver_at(file)).get_state_history(thread())
    assert [anatomy(each.values) for each in history if each.next == ("work",)] == seen[::-1]


CARRIERS = {
    "the state": lambda state: state,
    "the state and more": lambda state: {**state, "topic": "a"},
    "under another key": lambda state: {"so_far": state["messages"]},
    "a longer list": lambda state: {"messages": [HumanMessage("Be brief."), *state["messages"]]},
    "an object": lambda state: Plain("a", list(state["messages"])),
    "a deep copy": copy.deepcopy,
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_sends_that_carry_the_state_do_not_store_it_again(carrier, file):
    sent, received = [], []

    def fan_out(state):
        sent.append(CARRIERS[carrier](state))
        return [Send("read", sent[-1])] * 3

    builder = StateGraph(Rich).add_node("say", lambda state: {"messages": [message()]}).add_edge(START, "say")
    builder.add_node("read", lambda given: received.append(given)).add_conditional_edges("say", fan_out)
    for _ in range(STEPS // 2):
        builder.compile(saver_at(file), interrupt_before=["read"]).invoke({}, thread())
        builder.compile(saver_at(file)).invoke(None, thread())
    assert anatomy(received[::3]) == anatomy(sent)
    assert stored_bytes(file) < 6 * STEPS // 2 * ITEM_BYTES


@pytest.mark.parametrize("durability", ["sync", "exit"])
def test_subgraphs_do_not_store_their_input_again(durability, file):
    def asks(state):
        return {"messages": [message()], "value": interrupt("go on?")}

    inner = StateGraph(Rich).add_node(asks).add_edge(START, "asks").compile()
    middle = StateGraph(Rich).add_node("inner", inner).add_edge(START, "inner").compile()
    builder = StateGraph(Rich).add_node("middle", middle).add_edge(START, "middle").add_edge("middle", END)
    said = []
    for turn in range(STEPS // 2):
        said.append(message())
        builder.compile(saver_at(file)).invoke({"messages": said[-1:]}, thread(), durability=durability)
        graph = builder.compile(saver_at(file))
        assert graph.get_state(thread(), subgraphs=True).tasks[0].state.tasks[0].state.values["messages"] == said
        *before, reply = graph.invoke(Command(resume=turn), thread(), durability=durability)["messages"]
        assert before == said
        said.append(reply)
    history = saver_at(file).history
    rows, _ = history.rows_since("t", 0)
    if durability == "sync":
        assert stored_bytes(file) < 10 * STEPS * ITEM_BYTES
        last_input = next(row for row in reversed(rows) if row.checkpoint.source == "input")
        assert decode(States(history, "t").routes_at(last_input)[0].payload[0])["messages"] == said[:-1]


@pytest.mark.parametrize("steps_a_run", [1200, 50], ids=["one run", "reloaded"])
def test_the_path_to_any_step_is_bounded(steps_a_run, file):
    builder = loop(lambda state: {"value": item()}, steps_a_run)
    for _ in range(1200 // steps_a_run):
        builder.compile(saver_at(file)).invoke({}, thread())
    history = saver_at(file).history
    rows, _ = history.rows_since("t", 0)
    for row in rows[::37]:
        assert sum(each.weight for each in history.lineage("t", "", row.checkpoint.id)) < 70_000
        assert States(history, "t").at(row).get("count", 0) == sum(
            each.checkpoint.results[0].node == "work" for each in rows[: rows.index(row) + 1] if each.checkpoint.results
        )
    assert sum(row.whole for row in rows) < len(rows) // 50


def test_snapshots_share_their_items_but_not_their_containers(file):
    builder = loop(in_place({"said": []}, lambda old: old["said"].append(message())), 200)
    builder.compile(saver_at(file)).invoke({}, thread())
    lists = []
    for snapshot in builder.compile(saver_at(file)).get_state_history(thread()):
        said = snapshot.values.get("value", {}).pop("said", [])
        lists.append(list(said))
        said.clear()
    assert [len(each) for each in lists[:200]] == list(range(200, 0, -1))
    assert len({id(each) for said in lists for each in said}) < 2 * 200


def test_a_wide_join_is_named_once_and_still_waits_for_all(file):
    names = [f"node {item()[:40]}".replace(":", "").replace("|", "") for _ in range(60)]

    def work(state):
        # Each node has a dict of its own.
        return {"log": [state.pop("count")]}

    builder = StateGraph(Rich).add_node("ask", lambda state: {"text": interrupt("go on?")}).add_edge(START, "ask")
    for name in names:
        builder.add_node(name, work).add_edge(START, name)
    builder.add_node("add", lambda state: {"value": sum(state["log"])}).add_edge([*names, "ask"], "add")
    builder.compile(saver_at(file)).invoke({"count": 1}, thread())
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("SELECT max(length(body)) FROM stepgraph_progress").fetchone()[0] < 500
    builder.compile(saver_at(file)).invoke(Command(resume="yes"), thread(), interrupt_before=["add"])
    assert builder.compile(saver_at(file)).invoke(None, thread())["value"] == 60
    rows, _ = saver_at(file).history.rows_since("t", 0)
    assert max(row.weight for row in rows) < 15_000
    assert {route.label for route in rows[2].checkpoint.routes} == {f"join:{'+'.join(names)}+ask:add"}
