"""A checkpoint holds exactly what the next step saw, edits made in place included."""

import operator
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

import pytest

from engine.types import Command, interrupt
from tests.engine.graphs import IN_TURN, asks, chain, fails_once, fan, nested, saved
from tests.parity.sides import END, THREAD, logs


@dataclass
class Basket:
    items: list = field(default_factory=list)


def appends(item, calls=None):
    def node(state):
        if calls is not None:
            calls.append(item)
        state["value"].append(item)

    return node


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("durability", ["sync", "exit"])
def test_edits_in_place_outlast_a_pause(depth, durability):
    graph = saved(nested(chain(a=appends("a"), ask=asks("why"), b=appends("b")), depth))
    graph.invoke({"value": []}, THREAD, durability=durability)
    assert graph.invoke(Command(resume=1), THREAD)["value"] == ["a", "b"]


def test_each_checkpoint_keeps_the_value_of_its_own_time():
    def flips(state):
        state["value"]["basket"].items[0] = True

    graph = saved(chain(flips=flips, clears=lambda state: state["value"].clear()))
    graph.invoke({"value": {"basket": Basket([1])}}, THREAD)
    values = [repr(each.values.get("value")) for each in graph.get_state_history(THREAD)]
    assert values == ["{}", "{'basket': Basket(items=[True])}", "{'basket': Basket(items=[1])}", "None"]


def asker(before, after):
    def ask(state):
        state["value"] += before
        interrupt("why")
        state["value"] += after

    return ask


@pytest.mark.parametrize("theirs", [[], ["sibling"]])
@pytest.mark.parametrize("before", [[], ["before"]])
@pytest.mark.parametrize("after", [[], ["after"]])
def test_each_edit_in_a_parallel_step_that_halts_is_made_once(theirs, before, after):
    calls = []
    graph = saved(fan(a=lambda state: calls.append("a") or state["value"].extend(theirs), b=asker(before, after)))
    graph.invoke({"value": ["old"]}, IN_TURN)
    graph.invoke(None, THREAD)
    assert graph.invoke(Command(resume=1), THREAD)["value"] == ["old", *theirs, *before, *after]
    assert calls == ["a"]


def test_edits_to_parts_of_one_object_are_merged():
    def sibling(state):
        state["value"]["basket"].items.append("sibling")
        state["value"]["new"] = state["value"].pop("old")

    def ask(state):
        state["value"]["asked"] += 1
        state["value"]["basket"].items.append(interrupt("what"))
        return {"value": state["value"]}

    graph = saved(fan(a=sibling, b=ask))
    graph.invoke({"value": {"basket": Basket(), "old": 1, "asked": 0}}, IN_TURN)
    result = graph.invoke(Command(resume="mine"), THREAD)
    assert result["value"] == {"basket": Basket(["sibling", "mine"]), "new": 1, "asked": 1}


def test_an_edit_in_place_outlasts_a_siblings_failure():
    graph = saved(fan(a=appends("a"), b=fails_once(logs("b"))))
    with pytest.raises(ConnectionError):
        graph.invoke({"value": []}, IN_TURN)
    assert graph.invoke(None, THREAD) == {"log": ["b"], "value": ["a"]}


def test_a_router_that_is_asked_again_sees_its_nodes_edit_and_one_run_of_the_reducer():
    class Extended(TypedDict):
        log: Annotated[list, operator.iadd]
        value: list

    seen = []
    builder = chain(Extended, a=lambda state: state["value"].append("a") or {"log": ["a"]})
    graph = saved(builder.add_conditional_edges("a", fails_once(lambda state: seen.append(repr(state)) or END)))
    with pytest.raises(ConnectionError):
        graph.invoke({"value": []}, THREAD)
    assert [repr(graph.invoke(None, THREAD))] == seen == ["{'log': ['a'], 'value': ['a']}"]


def test_a_reducer_that_works_in_place_runs_once_for_parallel_routers():
    class Extended(TypedDict):
        log: Annotated[list, operator.iadd]

    builder = fan(Extended, a=logs("a"), b=logs("b")).add_conditional_edges("a", lambda state: END)
    assert builder.compile().invoke({})["log"] == ["a", "b"]


def test_changing_what_was_read_leaves_history_alone():
    graph = saved(chain(a=logs("a")))
    graph.invoke({"value": {"items": []}}, THREAD)["value"]["items"].append(1)
    graph.get_state(THREAD).values["value"]["items"].append(2)
    assert graph.invoke({}, THREAD)["value"] == {"items": []}


def test_settings_named_like_secrets_stay_out_of_history():
    graph = saved(chain(a=logs("a")))
    graph.invoke({}, {"configurable": {"thread_id": "t", "model": "small", "openai_api_key": "k", "token": "t"}})
    assert graph.get_state(THREAD).metadata == {"source": "loop", "step": 1, "parents": {}, "model": "small"}
