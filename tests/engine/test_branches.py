"""A replay or a fork starts exactly where it was asked to, at any depth, and shares nothing that came later."""

from typing import TypedDict

import pytest

from engine.types import Command, Send, interrupt
from tests.engine.graphs import asks, before, calling, chain, deepest, fan, nested, question_ids, saved
from tests.parity.sides import THREAD, logs

nestings = pytest.mark.parametrize(
    "nesting",
    [
        {"depth": 0},
        {"depth": 1},
        {"depth": 3},
        {"depth": 2, "wrap": calling},
        {"depth": 2, "checkpointer": True},
        {"depth": 1, "wrap": calling, "checkpointer": True},
    ],
    ids=["top", "subgraph", "deep", "called", "memory", "called with memory"],
)


def letters(calls):
    return chain(**{name: logs(name, calls) for name in "abc"})


def two_questions(state):
    return {"log": [interrupt("first"), interrupt("second")]}


@nestings
@pytest.mark.parametrize("from_inside", [False, True])
def test_each_answer_makes_a_branch(nesting, from_inside):
    calls = []
    graph = saved(nested(chain(a=logs("a", calls), ask=asks("why"), z=logs("z")), **nesting))
    graph.invoke({}, THREAD)
    waiting = (deepest(graph) if from_inside else graph.get_state(THREAD)).config
    ends = {}
    for answer in ("yes", "no", None):
        assert graph.invoke(Command(resume=answer), waiting)["log"] == ["a", answer, "z"]
        ends[answer] = graph.get_state(THREAD).config
    assert [graph.get_state(end).values["log"][1] for end in ends.values()] == list(ends)
    assert calls == ["a"]


@nestings
@pytest.mark.parametrize("together", [False, True])
def test_a_new_first_answer_is_asked_the_second_question_again(nesting, together):
    graph = saved(nested(chain(ask=two_questions) if together else chain(a=asks("first"), b=asks("second")), **nesting))
    graph.invoke({}, THREAD)
    waiting = graph.get_state(THREAD).config
    graph.invoke(Command(resume=1), THREAD)
    graph.invoke(Command(resume=2), THREAD)
    for first, second in [(3, 4), (5, 6)]:
        assert list(question_ids(graph.invoke(Command(resume=first), waiting))) == ["second"]
        assert graph.invoke(Command(resume=second), THREAD)["log"] == [first, second]


@nestings
def test_a_new_second_answer_keeps_the_first(nesting):
    graph = saved(nested(chain(ask=two_questions), **nesting))
    graph.invoke({}, THREAD)
    ids = question_ids(graph.invoke(Command(resume=1), THREAD))
    waiting = graph.get_state(THREAD).config
    graph.invoke(Command(resume=2), THREAD)
    assert graph.invoke(Command(resume={ids["second"]: 3}), waiting)["log"] == [1, 3]


@nestings
def test_branches_that_wait_at_once_keep_their_own_answers(nesting):
    graph = saved(nested(chain(ask=two_questions), **nesting))
    graph.invoke({}, THREAD)
    waiting, branches = graph.get_state(THREAD).config, {}
    for first in ("left", "right"):
        graph.invoke(Command(resume=first), graph.update_state(waiting, None, as_node="__copy__"))
        branches[first] = graph.get_state(THREAD).config
    for first, branch in branches.items():
        assert graph.invoke(Command(resume="end"), branch)["log"] == [first, "end"]
    assert list(question_ids(graph.invoke(Command(resume="third"), waiting))) == ["second"]


@nestings
def test_replay_starts_at_its_checkpoint_each_time(nesting):
    calls = []
    graph = saved(nested(letters(calls), **nesting))
    graph.invoke({}, THREAD)
    for node, expected in [("c", "c"), ("b", "bc"), ("c", "c"), ("a", "abc")]:
        calls.clear()
        assert graph.invoke(None, before(graph, node))["log"] == ["a", "b", "c"]
        assert calls == list(expected)


@nestings
def test_replay_asks_again(nesting):
    graph = saved(nested(chain(a=logs("a"), ask=asks("why")), **nesting))
    graph.invoke({}, THREAD)
    graph.invoke(Command(resume="old"), THREAD)
    assert list(question_ids(graph.invoke(None, before(graph, "ask")))) == ["why"]
    assert graph.invoke(Command(resume="new"), THREAD)["log"] == ["a", "new"]


@nestings
def test_fork_leaves_the_first_branch_as_it_was(nesting):
    graph = saved(nested(letters([]), **nesting))
    graph.invoke({}, THREAD)
    end = graph.get_state(THREAD)
    fork = graph.update_state(before(graph, "b"), {"log": ["fork"]})
    assert graph.invoke(None, fork)["log"] == ["a", "fork", "b", "c"]
    assert graph.get_state(end.config) == end
    assert graph.invoke(None, before(graph, "b"))["log"] == ["a", "b", "c"]


@nestings
def test_replay_leaves_an_open_question_to_its_own_branch(nesting):
    graph = saved(nested(chain(a=logs("a"), b=logs("b"), ask=asks("why")), **nesting))
    graph.invoke({}, THREAD)
    waiting = graph.get_state(THREAD).config
    graph.invoke(None, graph.update_state(before(graph, "b"), {"log": ["fork"]}))
    assert deepest(graph).values["log"] == ["a", "fork", "b"]
    assert graph.invoke(Command(resume=1), THREAD)["log"] == ["a", "fork", "b", 1]
    assert deepest(graph, waiting).values["log"] == ["a", "b"]
    assert graph.invoke(Command(resume=2), waiting)["log"] == ["a", "b", 2]


def test_replay_of_the_enclosing_step_starts_the_subgraph_afresh():
    calls = []
    graph = saved(chain(inner=letters(calls).compile()))
    graph.invoke({}, THREAD)
    graph.invoke(None, before(graph, "inner"))
    assert calls == list("abcabc")


def test_replay_in_one_of_several_calls_keeps_those_before_and_repeats_those_after():
    calls = []
    parts = [chain(**{name: logs(name, calls) for name in names}).compile() for names in ("ab", "cd", "ef")]

    def all_three(state):
        state = {"log": [interrupt("ready")]}
        for part in parts:
            state = part.invoke(state)
        return {"log": [*state["log"], interrupt("done")]}

    graph = saved(chain(all_three=all_three))
    for input in ({}, Command(resume="go"), Command(resume="old")):
        graph.invoke(input, THREAD)
    # The graph can find only the first subgraph that a node calls, so the second is named by its namespace.
    start = next(each.config for each in graph.checkpointer.list(THREAD) if "d" in graph.get_state(each.config).next)
    for answer in ("new", "newer"):
        calls.clear()
        assert list(question_ids(graph.invoke(None, start))) == ["done"]
        assert graph.invoke(Command(resume=answer), THREAD)["log"] == ["go", *"abcdef", answer]
        assert calls == list("def")


def test_replay_in_a_subgraph_keeps_its_parallel_siblings():
    calls = []
    builder = fan(inner=letters(calls).compile(), other=lambda state: calls.append("other") or Command(goto="next"))
    graph = saved(builder.add_node("next", logs("next")))
    graph.invoke({}, THREAD)
    calls.clear()
    assert graph.invoke(None, before(graph, "c"))["log"] == ["a", "b", "c", "next"]
    assert calls == ["c"]


def test_fork_in_one_of_several_sends_keeps_the_others():
    calls = []
    builder = chain(split=lambda state: Command(goto=[Send("inner", {"log": [n]}) for n in (1, 2)]))
    graph = saved(builder.add_node("inner", letters(calls).compile()))
    graph.invoke({}, {**THREAD, "max_concurrency": 1})
    calls.clear()
    fork = graph.update_state(before(graph, "c"), {"log": ["fork"]})
    assert graph.invoke(None, fork)["log"] == [1, "a", "b", "fork", "c", 2, "a", "b", "c"]
    assert calls == ["c"]


class Count(TypedDict):
    value: int


def remembering(**nodes):
    inner = chain(a=logs("a"), **nodes, count=lambda state: {"value": len(state["log"])})
    return saved(chain(Count, inner=inner.compile(checkpointer=True)))


def test_a_subgraphs_own_memory_follows_the_branch():
    graph, ends = remembering(), []
    for _ in range(3):
        graph.invoke({"value": 0}, THREAD)
        ends.append(graph.get_state(THREAD).config)
    assert [graph.invoke({"value": 0}, end)["value"] for end in ends] == [2, 3, 4]
    assert graph.invoke(None, before(graph, "inner"))["value"] == 1


def test_a_subgraph_remembers_a_call_that_a_new_input_cut_short():
    graph = remembering(ask=asks("why"))
    graph.invoke({"value": 0}, THREAD)
    graph.invoke({"value": 0}, THREAD)
    assert graph.invoke(Command(resume="so"), THREAD)["value"] == len(["a", "a", "so"])


def test_an_update_with_an_answer_leaves_the_waiting_checkpoint_as_it_was():
    graph = saved(chain(ask=asks("why")))
    graph.invoke({"value": "old"}, THREAD)
    waiting = graph.get_state(THREAD).config
    graph.invoke(Command(resume=1, update={"value": "new"}), THREAD)
    assert graph.get_state(waiting).values["value"] == "old"
    assert [each.metadata["source"] for each in graph.get_state_history(THREAD)] == ["loop", "update", "loop", "input"]
    assert graph.invoke(Command(resume=2), waiting) == {"log": [2], "value": "old"}


def test_subgraphs_side_by_side_each_keep_their_memory():
    def counter(name):
        inner = chain(a=logs("a")).compile(checkpointer=True)
        return lambda state: {"log": [(name, len(inner.invoke({})["log"]))]}

    graph = saved(fan(left=counter("left"), right=counter("right")))
    assert [graph.invoke({}, THREAD) for _ in range(3)][-1]["log"][-2:] == [("left", 3), ("right", 3)]
