"""Small differences that are kept on purpose. The mended faults have their tests in tests/engine."""

import pytest
from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableLambda

from tests.parity.sides import START, THREAD, logs, observed, outcome
from tests.parity.test_runnable import events
from tests.parity.test_running import alone, broken


def differs(langgraph, engine):
    def decorate(scenario):
        @pytest.mark.parametrize(("package", "expected"), [("langgraph", langgraph), ("engine", engine)])
        def test(package, expected):
            assert observed(scenario, package, is_async=False) == expected

        return test

    return decorate


@differs(langgraph=["a", "b"], engine=["a"])
def test_a_finished_task_is_not_announced_again(lg):
    graph = lg.saved(lg.fan(a=lg.asks("why"), b=logs("b")))
    graph.invoke({}, THREAD)
    return [each["name"] for each in graph.stream(lg.Command(resume=1), THREAD, stream_mode="tasks") if "input" in each]


@differs(langgraph=["a"], engine=[])
def test_a_halt_in_a_router_returns_the_saved_state(lg):
    return lg.saved(lg.chain(a=logs("a")).add_conditional_edges("a", lambda state: lg.interrupt("to"))).invoke(
        {}, THREAD
    )["log"]


@differs(langgraph=("ValueError('broken')", None), engine=(None, {"log": ["handled"]}))
def test_history_shows_a_handled_task_by_its_result(lg):
    graph = lg.saved(alone(lg, broken, error_handler=logs("handled")))
    graph.invoke({}, THREAD)
    task = list(graph.get_state_history(THREAD))[1].tasks[0]
    return task.error, task.result


@differs(langgraph=["start", "stream", "end"], engine=["start", "end"])
def test_a_runnable_node_is_invoked_under_astream_events(lg):
    graph = lg.chain(a=RunnableLambda(logs("a"), name="inner")).compile()
    return [each[0].removeprefix("on_chain_") for each in events(lg, graph, {}) if each[1] == "inner"]


@differs(langgraph={"log": ["a"]}, engine="<InvalidUpdateError>")
def test_a_runnable_that_a_node_returns_is_not_run(lg):
    return outcome(lg.chain(a=lambda state: RunnableLambda(logs("a"))).compile().invoke, {})


@differs(langgraph=None, engine="1")
def test_formatting_messages_keeps_their_ids(lg):
    return lg.add_messages([], [HumanMessage("hi", id="1")], format="langchain-openai")[0].id


@differs(langgraph="placeholder-id", engine="<id>")
def test_a_node_interrupt_gets_an_id(lg):
    def stops(state):
        raise lg.NodeInterrupt("stop")

    return lg.StateGraph(dict).add_node(stops).add_edge(START, "stops").compile().invoke({})["__interrupt__"][0].id
