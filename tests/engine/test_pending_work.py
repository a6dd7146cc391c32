"""Neither a plain edit nor a failure drops anything that is pending."""

import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from engine.checkpoint.sqlite import SqliteSaver
from engine.types import Command, Send, interrupt
from tests.engine.graphs import IN_TURN, asks, calling, chain, deepest, fails_once, fan, nested, question_ids, saved
from tests.parity.sides import END, START, THREAD, logs


def finish_after_edit(graph, values=None):
    graph.update_state(THREAD, values or {"value": "edited"})
    return graph.invoke(None, THREAD)


def echo(state):
    return {"log": [state["value"]]}


def test_edit_keeps_sends_from_a_command():
    builder = chain(split=lambda state: Command(goto=[Send("echo", {"value": n}) for n in (1, 2)])).add_node(echo)
    graph = saved(builder, interrupt_before=["echo"])
    graph.invoke({}, THREAD)
    assert finish_after_edit(graph) == {"log": [1, 2], "value": "edited"}


def test_edits_keep_what_each_of_several_sends_routed_to():
    builder = chain(split=lambda state: Command(goto=[Send("pick", 1), Send("pick", 2)])).add_node(echo)
    builder.add_node("pick", lambda number: {"log": [number]})
    builder.add_conditional_edges("pick", lambda state: Send("echo", {"value": state["log"][-1] * 10}))
    graph = saved(builder, interrupt_before=["echo"])
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"value": 0})
    assert finish_after_edit(graph)["log"] == [1, 2, 10, 20]


def test_edit_after_parallel_nodes_keeps_the_edges_of_both():
    builder = fan(a=logs("a"), b=logs("b")).add_node("x", logs("x")).add_node("y", logs("y"))
    graph = saved(builder.add_edge("a", "x").add_edge("b", "y"), interrupt_after=["a"])
    graph.invoke({}, THREAD)
    assert finish_after_edit(graph)["log"] == ["a", "b", "x", "y"]


@pytest.mark.parametrize("stop", ["slow", "end"])
@pytest.mark.parametrize("waits_by", ["join", "defer"])
def test_edit_keeps_a_waiting_node(waits_by, stop):
    builder = fan(a=logs("a"), b=logs("b")).add_node("slow", logs("slow")).add_edge("b", "slow")
    builder.add_node("end", logs("end"), defer=waits_by == "defer")
    graph = saved(builder.add_edge(["a", "slow"] if waits_by == "join" else "a", "end"), interrupt_before=[stop])
    graph.invoke({}, THREAD)
    assert finish_after_edit(graph)["log"] == ["a", "b", "slow", "end"]


def test_edit_keeps_a_deferred_node_that_the_router_chose_on_an_earlier_round():
    def route(state):
        return ["a", "last"] if len(state["log"]) == 1 else "a" if state.get("value") == len(state["log"]) else END

    builder = chain(a=logs("a")).add_node("last", logs("last"), defer=True).add_conditional_edges("a", route)
    graph = saved(builder, interrupt_before=["last"])
    graph.invoke({}, THREAD)
    finish_after_edit(graph, {"value": 2})
    assert graph.invoke(None, THREAD)["log"] == ["a", "a", "a", "last"]


def test_edit_keeps_a_finished_sibling_and_an_open_question():
    calls = []
    builder = fan(ask=lambda state: {"log": [interrupt("why"), state["value"]]}, done=logs("done", calls))
    graph = saved(builder.add_node("next", logs("next")).add_edge("done", "next"))
    ids = question_ids(graph.invoke({"value": "old"}, THREAD))
    graph.update_state(THREAD, {"value": "new"})
    assert [each.id for each in graph.get_state(THREAD).interrupts] == [ids["why"]]
    assert graph.invoke(Command(resume={ids["why"]: "so"}), THREAD)["log"] == ["so", "new", "done", "next"]
    assert calls == ["done"]


@pytest.mark.parametrize("in_command", [False, True])
def test_edit_wins_over_what_a_finished_sibling_wrote(in_command):
    graph = saved(fan(ask=asks("why"), done=lambda state: {"value": "theirs"}))
    graph.invoke({}, THREAD)
    if not in_command:
        graph.update_state(THREAD, {"value": "mine"})
    assert graph.invoke(Command(resume=1, update={"value": "mine"} if in_command else None), THREAD)["value"] == "mine"


def test_edit_keeps_earlier_answers():
    graph = saved(chain(ask=lambda state: {"log": [interrupt(1), interrupt(2)]}))
    graph.invoke({}, THREAD)
    graph.invoke(Command(resume="first"), THREAD)
    graph.update_state(THREAD, {"value": 1})
    assert graph.invoke(Command(resume="second"), THREAD)["log"] == ["first", "second"]


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("memory", [None, True])
@pytest.mark.parametrize("wrap", [lambda graph: graph, calling], ids=["node", "called"])
def test_edit_keeps_a_subgraphs_progress(depth, memory, wrap):
    calls = []
    graph = saved(nested(chain(a=logs("a", calls), ask=asks("why")), depth, wrap, checkpointer=memory))
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"value": 1})
    graph.update_state(THREAD, {"value": 2})
    assert deepest(graph).next == ("ask",)
    assert graph.invoke(Command(resume="so"), THREAD) == {"log": ["a", "so"], "value": 2}
    assert calls == ["a"]


@pytest.mark.parametrize("outer", [lambda graph: graph, calling], ids=["node", "called"])
@pytest.mark.parametrize("inner", [lambda graph: graph, calling], ids=["node", "called"])
def test_a_waiting_subgraph_sees_each_edit_and_does_not_undo_it(outer, inner):
    asking = chain(a=asks("why"), first=echo, b=asks("and"), second=echo)
    graph = saved(nested(nested(asking, 1, inner), 1, outer))
    graph.invoke({"value": "old"}, THREAD)
    for value in ("new", "newer"):
        graph.update_state(THREAD, {"value": value})
        result = graph.invoke(Command(resume="so"), THREAD)
    assert result == {"log": ["so", "new", "so", "newer"], "value": "newer"}


def test_edits_inside_and_outside_a_subgraph_both_hold():
    graph = saved(nested(chain(ask=asks("why")), 1, calling))
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"log": ["outside"]})
    inside = graph.update_state(deepest(graph).config, {"log": ["inside"]})
    assert graph.invoke(Command(resume="so"), inside)["log"] == ["outside", "inside", "so"]


def test_acting_as_one_node_keeps_a_finished_sibling():
    builder = fan(ask=asks("why"), done=logs("done")).add_node("end", logs("end"))
    graph = saved(builder.add_edge(["ask", "done"], "end"))
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"log": ["mine"]}, as_node="ask")
    assert graph.invoke(None, THREAD)["log"] == ["done", "mine", "end"]


def test_acting_as_a_pending_join_takes_its_place():
    builder = fan(a=logs("a"), b=logs("b")).add_node("end", logs("end")).add_edge(["a", "b"], "end")
    graph = saved(builder, interrupt_before=["end"])
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"log": ["mine"]}, as_node="end")
    assert graph.invoke(None, THREAD)["log"] == ["a", "b", "mine"]


def test_edits_before_the_input_is_read_keep_the_input():
    builder = chain(a=logs("a")).add_node(echo).add_conditional_edges(START, fails_once(lambda state: "echo"))
    graph = saved(builder)
    with pytest.raises(ConnectionError):
        graph.invoke({"log": ["input"], "value": "old"}, THREAD)
    graph.update_state(THREAD, {"value": "older"})
    assert finish_after_edit(graph)["log"] == ["input", "a", "edited"]


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("durability", ["sync", "exit"])
def test_a_failed_router_is_asked_again_without_its_node(depth, durability):
    calls = []
    builder = chain(a=logs("a", calls)).add_node(echo)
    builder.add_conditional_edges("a", fails_once(lambda state: Send("echo", {"value": state["log"]})))
    graph = saved(nested(builder, depth))
    with pytest.raises(ConnectionError):
        graph.invoke({}, THREAD, durability=durability)
    assert graph.invoke(None, THREAD)["log"] == ["a", ["a"]]
    assert calls == ["a"]


def test_an_edit_mends_what_a_router_failed_on():
    builder = chain(a=lambda state: {"value": "ecko"}).add_node(echo)
    graph = saved(builder.add_conditional_edges("a", lambda state: state["value"]))
    with pytest.raises(ValueError, match="ecko"):
        graph.invoke({}, THREAD)
    assert graph.get_state(THREAD).values["value"] == "ecko"
    assert finish_after_edit(graph, {"value": "echo"})["log"] == ["echo"]


def test_a_failure_keeps_its_siblings_routes_and_questions():
    calls = []
    builder = fan(ask=asks("why", calls), go=lambda state: Command(goto="next"), zap=fails_once(logs("zap")))
    graph = saved(builder.add_node("next", logs("next")))
    with pytest.raises(ConnectionError):
        graph.invoke({}, IN_TURN)
    assert graph.invoke(Command(resume="so"), THREAD)["log"] == ["so", "zap", "next"]
    assert calls == ["why", "why"]


@pytest.mark.parametrize("depth", [0, 2])
def test_a_failure_after_an_answer_keeps_the_answer(depth):
    flaky = fails_once(lambda answer: {"log": [answer]})
    graph = saved(nested(chain(ask=lambda state: flaky(interrupt("why"))), depth))
    graph.invoke({}, THREAD)
    with pytest.raises(ConnectionError):
        graph.invoke(Command(resume="so"), THREAD)
    assert graph.invoke(None, THREAD)["log"] == ["so"]


def test_a_write_that_is_refused_fails_only_its_own_task():
    calls, values = [], [1, (each for each in ())]
    graph = saved(fan(good=logs("good", calls), bad=lambda state: {"value": values.pop()}))
    with pytest.raises(TypeError, match=r"'value'.*'bad'.*generator"):
        graph.invoke({}, THREAD)
    assert graph.invoke(None, THREAD) == {"log": ["good"], "value": 1}
    assert calls == ["good"]


def dying(path, die):
    calls = []
    inner = chain(b=logs("b", calls), c=die).compile()
    graph = fan(a=logs("a", calls), inner=inner).compile(
        checkpointer=SqliteSaver(sqlite3.connect(path, check_same_thread=False))
    )
    return graph, calls


def test_a_crash_keeps_finished_tasks_and_a_subgraphs_steps(tmp_path):
    path = tmp_path / "history.db"
    program = """
import os, sys, time
from tests.engine.test_pending_work import THREAD, dying

def die(state):
    while "a" in graph.get_state(THREAD).next:
        time.sleep(0)
    os._exit(9)

graph, _ = dying(sys.argv[1], die)
graph.invoke({}, THREAD)
"""
    assert subprocess.call([sys.executable, "-c", program, path], cwd=Path(__file__).parents[2]) == 9
    graph, calls = dying(path, logs("c"))
    assert (graph.invoke(None, THREAD)["log"], calls) == (["a", "b", "c"], [])
