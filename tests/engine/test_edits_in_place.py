"""An edit in place is made once, also where its step is saved late or not at all."""

import threading

import pytest

from engine.errors import UnstorableValueError
from tests.engine.graphs import IN_TURN, chain, engine, fan, nested, saved
from tests.parity.sides import THREAD, logs


@pytest.mark.parametrize("depth", [0, 2])
def test_an_edit_before_a_question_is_made_once_where_saving_waits_for_the_exit(depth):
    def ask(state):
        state["value"].append("edit")
        engine.interrupt("sure?")

    graph = saved(nested(chain(a=logs("a"), ask=ask), depth))
    graph.invoke({"value": []}, THREAD, durability="exit")
    assert graph.invoke(engine.Command(resume=1), THREAD, durability="exit")["value"] == ["edit"]


def test_a_value_that_is_gone_by_the_exit_need_not_be_storable():
    graph = saved(chain(a=lambda state: {"value": threading.Lock()}, b=lambda state: {"value": 1}))
    graph.invoke({}, THREAD, durability="exit")
    assert graph.get_state(THREAD).values["value"] == 1


def test_an_edit_outlasts_a_commit_that_a_sibling_spoiled():
    writes = [["mended"], [threading.Lock()]]
    graph = saved(fan(a=lambda state: state["value"].append("edit"), b=lambda state: {"log": writes.pop()}))
    with pytest.raises(UnstorableValueError):
        graph.invoke({"value": []}, IN_TURN)
    assert graph.invoke(None, IN_TURN) == {"value": ["edit"], "log": ["mended"]}
