"""Any value is an answer. It reaches the question that it was given for, and only that one."""

import pytest

from engine.errors import UnknownInterruptError
from engine.types import Command, Send, interrupt
from tests.engine.graphs import asks, calling, chain, fan, nested, question_ids, saved
from tests.parity.sides import THREAD

ANSWERS = [None, False, 0, "", [], {}, (), {"approved": True}, {1: 2}, {"id": None}, [None], "0" * 32]


@pytest.mark.parametrize("answer", ANSWERS, ids=repr)
@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("by_id", [False, True])
def test_any_value_answers_one_question(answer, depth, by_id):
    graph = saved(nested(chain(ask=lambda state: {"log": [interrupt("first"), interrupt("second")]}), depth))
    ids = question_ids(graph.invoke({}, THREAD))
    halted = graph.invoke(Command(resume={ids["first"]: answer} if by_id else answer), THREAD)
    assert list(question_ids(halted)) == ["second"]
    assert repr(graph.invoke(Command(resume="last"), THREAD)["log"]) == repr([answer, "last"])


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("wrap", [lambda graph: graph, calling], ids=["node", "called"])
def test_parallel_questions_are_answered_one_at_a_time(depth, wrap):
    calls = []
    graph = saved(nested(fan(**{name: asks(name, calls) for name in "abc"}), depth, wrap))
    ids = question_ids(graph.invoke({}, THREAD))
    calls.clear()
    halted = graph.invoke(Command(resume={ids["c"]: None}), THREAD)
    assert question_ids(halted) == {"a": ids["a"], "b": ids["b"]}
    assert [each.value for each in graph.get_state(THREAD).interrupts] == ["a", "b"]
    graph.invoke(Command(resume={ids["a"]: 1}), THREAD)
    assert graph.invoke(Command(resume=2), THREAD)["log"] == [1, 2, None]
    assert calls == ["c", "a", "b"]


def test_sends_that_ask_the_same_thing_get_their_own_answers():
    builder = chain(split=lambda state: Command(goto=[Send("ask", {})] * 3)).add_node("ask", asks("same"))
    graph = saved(builder)
    asked = graph.invoke({}, THREAD)["__interrupt__"]
    assert graph.invoke(Command(resume={each.id: n for n, each in enumerate(asked)}), THREAD)["log"] == [0, 1, 2]


@pytest.mark.parametrize("memory", [None, True, False])
def test_an_answer_is_not_given_again_on_the_next_round(memory):
    inner = chain(ask=lambda state: {"value": interrupt("again?")})
    inner.add_conditional_edges("ask", lambda state: "ask" if state["value"] else [])
    graph = saved(nested(inner, 2, checkpointer=memory))
    results = [graph.invoke(input, THREAD) for input in ({}, *(Command(resume=each) for each in (1, 1, 0)))]
    assert ["__interrupt__" in result for result in results] == [True, True, True, False]


@pytest.mark.parametrize("memory", [None, False])
def test_a_node_and_the_subgraphs_it_calls_each_get_their_own(memory):
    inner = chain(ask=asks("inner")).compile(checkpointer=memory)
    graph = saved(chain(a=lambda state: {"log": [inner.invoke({}), interrupt("outer"), inner.invoke({})]}))
    results = [graph.invoke(input, THREAD) for input in ({}, *(Command(resume=each) for each in (1, 2, 3)))]
    assert results[-1]["log"] == [{"log": [1]}, 2, {"log": [3]}]


def test_an_answer_that_the_node_changes_is_fresh_when_it_starts_again():
    def ask(state):
        items = interrupt("items")
        items.append("mine")
        return {"log": [items, interrupt("sure?")]}

    graph = saved(chain(ask=ask))
    results = [graph.invoke(input, THREAD) for input in ({}, Command(resume=["theirs"]), Command(resume=True))]
    assert results[-1]["log"] == [["theirs", "mine"], True]


def test_a_fitting_answer_is_not_spent_on_an_abandoned_question():
    graph = saved(chain(ask=asks("why")))
    old = question_ids(graph.invoke({}, THREAD))["why"]
    graph.invoke({}, THREAD)
    with pytest.raises(UnknownInterruptError, match=old):
        graph.invoke(Command(resume={old: "late"}), THREAD)


@pytest.mark.parametrize("stranger", ["f" * 32, "legal"])
def test_an_unknown_id_is_named_and_spoils_nothing(stranger):
    graph = saved(fan(a=asks("a"), b=asks("b")))
    ids = question_ids(graph.invoke({}, THREAD))
    for answers in ({stranger: 0}, {ids["a"]: 0, stranger: 0}):
        with pytest.raises(UnknownInterruptError, match=stranger):
            graph.invoke(Command(resume=answers), THREAD)
    assert graph.invoke(Command(resume={ids["a"]: 1, ids["b"]: 2}), THREAD)["log"] == [1, 2]


def test_a_question_is_answered_only_once():
    graph = saved(fan(a=asks("a"), b=asks("b")))
    ids = question_ids(graph.invoke({}, THREAD))
    graph.invoke(Command(resume={ids["a"]: 1}), THREAD)
    with pytest.raises(UnknownInterruptError, match=ids["a"]):
        graph.invoke(Command(resume={ids["a"]: 2}), THREAD)


def test_an_answer_to_a_thread_that_asks_nothing_is_refused():
    graph = saved(chain(a=lambda state: None))
    with pytest.raises(UnknownInterruptError, match="'t' has never been run"):
        graph.invoke(Command(resume="yes"), THREAD)
    graph.invoke({}, THREAD)
    with pytest.raises(UnknownInterruptError, match="'t' has finished"):
        graph.invoke(Command(resume="yes"), THREAD)
