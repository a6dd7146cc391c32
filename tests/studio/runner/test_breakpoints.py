import pytest

from engine.worker.protocol.inquiries import HitFound
from engine.worker.protocol.running import Breakpoint, EditState, RunEnded, RunPaused
from tests.projects import write_graph

# Counts to 4 in a subgraph of a subgraph, one call for each number.
COUNTING = """
    class Count(TypedDict, total=False):
        n: int
        half: int

    {kind} add(state):
        return {{"n": state["n"] + 1}}

    def line(**nodes):
        return StateGraph(Count).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))

    inner = line(add=add, halve=lambda state: {{"half": state["n"] // 2}}).compile()
    builder = line(outer=line(inner=inner).compile(), check=lambda state: None)
    graph = builder.add_conditional_edges("check", lambda state: "outer" if state["n"] < 4 else END).compile()
    """
ADD, HALVE = ("outer", "inner", "add"), ("outer", "inner", "halve")


def place(runner, checkpoint):
    thread = runner.thread
    step = thread.steps[checkpoint]
    return len(step.path), thread.values(step)["n"]


def pauses(runner, event):
    found = []
    while isinstance(event, RunPaused):
        found.append(event)
        event = runner.go()
    assert event.status == "done", event.failure
    return found


def hits_backwards(runner):
    thread, found = runner.thread, []
    step = thread.latest
    while step:
        runner.find_hit_before("t", step, found.append)
        step = thread.steps.get(runner.until(HitFound).checkpoint)
    return [each.checkpoint for each in reversed(found[:-1])]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_each_kind_pauses_at_the_same_steps_forwards_and_backwards(load, tmp_path, kind):
    runner = load(write_graph(tmp_path, COUNTING.format(kind=kind)))
    cases = {
        Breakpoint("before", ADD): [(2, 0), (2, 1), (2, 2), (2, 3)],
        Breakpoint("before", ADD, from_hit=3): [(2, 2), (2, 3)],
        Breakpoint("after", HALVE, condition="n % 2", from_hit=2): [(2, 3)],
        Breakpoint("after", ("outer",), condition="half == 1"): [(0, 2), (0, 3)],
        Breakpoint("when", condition="half > 1"): [(2, 4), (1, 4), (0, 4)],
        Breakpoint("change", key="half", condition="n == 2"): [(2, 2), (1, 2), (0, 2)],
        Breakpoint("before", ADD, is_enabled=False): [],
    }
    for breakpoint, expected in cases.items():
        runner.set_breakpoints([breakpoint])
        forwards = [each.checkpoint for each in pauses(runner, runner.start({"n": 0, "half": 0}))]
        assert [place(runner, each) for each in forwards] == expected, breakpoint
        assert runner.values == {"n": 4, "half": 2}
        backwards = hits_backwards(runner)
        assert backwards[len(backwards) - len(forwards) :] == forwards, breakpoint


def test_a_count_holds_across_a_state_edit(load, tmp_path):
    runner = load(write_graph(tmp_path, COUNTING.format(kind="def")))
    runner.set_breakpoints([Breakpoint("before", ("check",), condition="n == 2")])
    runner.start({"n": 0})
    runner.submit(EditState("t", {"n": -1}))
    assert [runner.until(RunEnded).status for _ in range(2)] == ["stopped", "edited"]
    runner.set_breakpoints([Breakpoint("before", ("check",), from_hit=5)])
    assert [place(runner, each.checkpoint) for each in pauses(runner, runner.start())] == [(0, 2), (0, 3), (0, 4)]


def test_a_change_is_found_backwards_in_a_thread_that_began_with_an_edit(load, tmp_path):
    runner = load(write_graph(tmp_path, "graph = chain(a=None).compile()"))
    runner.submit(EditState("t", {"value": 1}))
    assert runner.until(RunEnded).status == "edited"
    first = runner.thread.latest.id
    runner.start({})
    for breakpoint in (Breakpoint("change", key="value"), Breakpoint("when", condition="value")):
        runner.set_breakpoints([breakpoint])
        assert hits_backwards(runner) == [first]


@pytest.mark.parametrize(
    ("condition", "fault"),
    [
        ("log.clear() or 1 / 0", "ZeroDivisionError: division by zero"),
        ("lgo", "The state has no key 'lgo'. Did you mean 'log'?"),
        ("log >", "That is not a Python expression: invalid syntax."),
        ("__import__('sys').exit(3)", "SystemExit: 3"),
    ],
)
def test_a_faulty_condition_pauses_says_why_and_changes_nothing(load, tmp_path, condition, fault):
    runner = load(write_graph(tmp_path, "graph = chain(a=None, b=None).compile()"))
    runner.set_breakpoints([Breakpoint("before", ("b",), condition=condition, from_hit=9)])
    assert [each.hit.fault for each in pauses(runner, runner.start({}))] == [fault]
    assert runner.values == {"log": ["a", "b"]}


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_an_error_pauses_where_it_is_raised_before_a_retry_or_a_handler_hides_it(load, tmp_path, kind):
    code = f"""
        from langgraph.types import RetryPolicy

        {kind} flaky(state):
            raise ConnectionError("down")

        twice = RetryPolicy(initial_interval=0, jitter=False, max_attempts=2)
        inner = StateGraph(State).add_node("flaky", flaky, retry_policy=twice).add_edge(START, "flaky").compile()
        builder = StateGraph(State).add_node("sub", inner, error_handler=logs("handled")).add_edge(START, "sub")
        graph = builder.compile()
        """
    runner = load(write_graph(tmp_path, code))
    runner.set_breakpoints([Breakpoint("error")])
    found = pauses(runner, runner.start({}))
    failures = [(each.hit.failure.node, each.hit.failure.message) for each in found]
    assert failures == [(("sub", "flaky"), "ConnectionError: down")] * 2
    assert runner.values == {"log": ["handled"]}
    assert hits_backwards(runner) == [found[0].checkpoint]


@pytest.mark.parametrize("breakpoint", [Breakpoint("after", ("sub", "y")), Breakpoint("error", ("sub",))])
def test_a_run_stopped_at_the_end_of_a_subgraph_or_at_an_error_goes_on_with_the_mended_code(load, tmp_path, breakpoint):
    code = "graph = chain(sub=chain(x=None, y={}).compile(), z=None).compile()"
    runner = load(write_graph(tmp_path, code.format("lambda state: 1 / 0" if breakpoint.kind == "error" else None)))
    runner.set_breakpoints([breakpoint])
    assert runner.start({}).hit.breakpoint == breakpoint
    write_graph(tmp_path, code.format(None))
    runner.load()
    assert runner.until(RunEnded).status == "stopped"
    assert (runner.start().status, runner.values["log"]) == ("done", ["x", "y", "z"])
