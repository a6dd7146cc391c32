import pytest

from engine.worker.protocol.inquiries import Answer
from engine.worker.protocol.running import RunPaused
from tests.projects import write_graph

GRAPH = 'graph = chain(a=None, b=lambda state: {"value": 7}, c=None).compile()'


def evaluate(runner, expression):
    answers = []
    runner.evaluate("t", expression, [step for step in runner.thread.scopes[""] if not step.is_input], answers.append)
    runner.until(Answer)
    return answers[0]


@pytest.fixture
def paused(load, tmp_path):
    runner = load(write_graph(tmp_path, GRAPH))
    runner.start({}, pace="step")
    runner.go("step")
    assert isinstance(runner.go("step"), RunPaused)
    return runner


def test_an_expression_has_a_value_at_each_step_and_cannot_change_the_paused_run(paused):
    assert [each.value for each in evaluate(paused, "[name * 2 for name in log]").outcomes] == [[], ["aa"], ["aa"]]
    assert [each.is_true for each in evaluate(paused, "state.get('value') == 7").outcomes] == [False, False, True]
    evaluate(paused, "log.clear()")
    assert (paused.go("continue").status, paused.values["log"]) == ("done", ["a", "c"])


def test_a_key_with_no_value_yet_is_told_from_a_fault(paused):
    assert [(each.value, each.is_unset) for each in evaluate(paused, "value").outcomes[1:]] == [
        (None, True),
        (7, False),
    ]
    assert evaluate(paused, "valeu").outcomes[0].error == "The state has no key 'valeu'. Did you mean 'value'?"
    assert evaluate(paused, "value / 0").outcomes[-1].error.startswith("ZeroDivisionError")
    assert evaluate(paused, "value >").reason.startswith("That is not a Python expression")
