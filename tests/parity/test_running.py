"""Options of a run, streams, failures and policies."""

import asyncio
from typing import Annotated

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from tests.parity.sides import END, START, THREAD, State, async_parity, logs, outcome, parity


def flaky(failures, calls, error=ConnectionError):
    def node(state):
        calls.append("flaky")
        if calls.count("flaky") <= failures:
            raise error("down")
        return {"log": ["flaky"]}

    return node


def broken(state):
    raise ValueError("broken")


def alone(lg, node, **options):
    return lg.StateGraph(State).add_node("a", node, **options).add_edge(START, "a")


def talker(**config):
    def node(state):
        model = GenericFakeChatModel(messages=iter(["two words"])).with_config(**config)
        return {"messages": [model.invoke(state["messages"])]}

    return node


@parity
def test_shapes_of_a_stream(lg):
    graph = lg.chain(a=logs("a"), b=lambda state: {"value": 1}).compile()
    views = [
        {},
        {"subgraphs": True},
        {"stream_mode": ["updates"]},
        {"stream_mode": ("updates", "values")},
        {"stream_mode": "values", "output_keys": "log"},
        {"stream_mode": "updates", "output_keys": "log"},
        {"stream_mode": "values", "output_keys": ["value"]},
        {"stream_mode": "updates", "output_keys": ["value"]},
        {"stream_mode": "debug"},
        {"version": "v2"},
    ]
    return [(lg.stream(graph, {}, **view), lg.invoke(graph, {}, **view)) for view in views]


@parity
def test_tokens(lg):
    builder = lg.chain(lg.MessagesState, a=talker(tags=["mine"]), quiet=talker(tags=["nostream"]))
    return lg.stream(builder.compile(), {"messages": ["hi"]}, stream_mode=["messages", "updates"])


@parity
def test_tokens_of_a_subgraph(lg):
    graph = lg.chain(lg.MessagesState, inner=lg.chain(lg.MessagesState, a=talker()).compile()).compile()
    return [lg.stream(graph, {"messages": ["hi"]}, stream_mode="messages", subgraphs=deep) for deep in (False, True)]


@parity
def test_tool_calls(lg):
    @tool
    def invert(number: int) -> float:
        """One over the number."""
        return 1 / number

    def node(state):
        for number in (2, 0):
            invert.invoke({"type": "tool_call", "name": "invert", "args": {"number": number}, "id": f"call-{number}"})

    graph = lg.chain(inner=lg.chain(a=node).compile()).compile()
    return [lg.stream(graph, {}, stream_mode="tools", subgraphs=deep) for deep in (False, True)]


@parity
def test_pushed_messages(lg):
    class Shown(lg.MessagesState):
        ui: Annotated[list, lg.ui_message_reducer]

    def node(state):
        lg.push_message(AIMessage("early", id="1"))
        lg.push_ui_message("card", {"a": 1}, id="kept", message=AIMessage("", id="1"))
        lg.push_ui_message("card", {"b": 2}, id="kept", merge=True)
        lg.push_ui_message("card", {}, id="gone")
        lg.delete_ui_message("gone")

    return lg.stream(lg.chain(Shown, a=node).compile(), {"messages": []}, stream_mode=["custom", "values", "updates"])


@parity
def test_recursion_limit(lg):
    builder = lg.chain(a=logs("a"), b=logs("b"))
    return [lg.stream(builder.compile(), {}, {"recursion_limit": limit}) for limit in (1, 2, 3)]


@parity
def test_a_failure(lg):
    return lg.everything(lg.chain(a=logs("a"), b=broken), {}, None)


@parity
def test_finished_tasks_of_a_failed_step_are_kept(lg):
    calls = []
    graph = lg.saved(lg.fan(a=logs("a", calls), b=flaky(1, calls)))
    config = {**THREAD, "max_concurrency": 1}
    failed = outcome(lg.invoke, graph, {}, config), lg.state(graph)
    return failed, lg.stream(graph, None, config, stream_mode=["updates", "values"]), calls, lg.history(graph)


@parity
def test_retries(lg):
    quick = {"initial_interval": 0, "jitter": False}
    cases = [
        (2, ConnectionError, lg.RetryPolicy(**quick)),
        (3, ConnectionError, lg.RetryPolicy(**quick)),
        (1, ValueError, lg.RetryPolicy(**quick)),
        (1, ValueError, lg.RetryPolicy(**quick, retry_on=lambda error: True)),
        (4, KeyError, [lg.RetryPolicy(**quick), lg.RetryPolicy(**quick, retry_on=[KeyError], max_attempts=5)]),
    ]
    seen = []
    for failures, error, policy in cases:
        calls = []
        seen.append((lg.stream(alone(lg, flaky(failures, calls, error), retry_policy=policy).compile(), {}), calls))
    return seen


@parity
def test_node_defaults(lg):
    calls = []
    builder = lg.chain(a=flaky(1, calls), b=broken).set_node_defaults(
        retry_policy=lg.RetryPolicy(initial_interval=0, jitter=False), error_handler=logs("handled")
    )
    return lg.invoke(builder.compile(), {}), calls


@parity
def test_error_handler(lg):
    def handler(state, error: lg.NodeError):
        return lg.Command(update={"log": [error.node, str(error.error)]}, goto="c")

    return [
        lg.stream(graph.compile(), {}, stream_mode=["updates", "values"] + ["tasks"] * (each is not broken))
        for each in (handler, logs("handled"), broken)
        if (graph := alone(lg, broken, error_handler=each).add_node("b", logs("b")).add_node("c", logs("c")))
        and graph.add_edge("a", "b")
    ]


@parity
def test_error_handler_may_ask(lg):
    graph = lg.saved(alone(lg, broken, error_handler=lg.asks("what now")))
    return lg.invoke(graph, {}), lg.invoke(graph, lg.Command(resume="skip"))


async def forever(state):
    await asyncio.Event().wait()


@async_parity
def test_timeouts(lg):
    def described(builder):
        error = outcome(lg.invoke, builder.compile(), {})
        return error, error.node, error.kind, error.run_timeout, error.idle_timeout

    def sent(**options):
        builder = lg.StateGraph(State).add_node("a", forever, **options)
        return builder.add_conditional_edges(START, lambda state: lg.Send("a", {}, timeout=0.02))

    idle = lg.TimeoutPolicy(idle_timeout=0.01)
    builders = alone(lg, forever, timeout=0.01), alone(lg, forever, timeout=idle), sent(), sent(timeout=60)
    return [described(builder) for builder in builders], lg.Send("a", 1, timeout=2).timeout


@async_parity
def test_a_sends_timeout_outlasts_a_pause(lg):
    builder = lg.StateGraph(State).add_node("a", forever)
    builder.add_conditional_edges(START, lambda state: lg.Send("a", {}, timeout=0.01))
    graph = lg.saved(builder, interrupt_before=["a"])
    return lg.invoke(graph, {}), outcome(lg.invoke, graph, None)


@async_parity
def test_a_node_that_cancels_itself(lg):
    async def node(state):
        raise asyncio.CancelledError

    return [outcome(lg.invoke, lg.fan(a=node, **more).compile(), {}) for more in ({}, {"b": logs("b")})]


@parity
def test_async_node_in_a_blocking_run(lg):
    async def node(state):
        return {"value": 1}

    async def route(state):
        return END

    return [outcome(lg.invoke, lg.chain(a=node).add_conditional_edges("a", route).compile(), {})]


@parity
def test_durability(lg):
    seen = {}
    for durability in ("sync", "async", "exit"):
        graph = lg.saved(lg.chain(a=logs("a"), b=lg.asks("why"), c=logs("c")))
        results = [lg.invoke(graph, input, durability=durability) for input in ({}, lg.Command(resume=1))]
        seen[durability] = results, [(each["values"], each["next"], each["metadata"]) for each in lg.history(graph)]
    return seen


@parity
def test_batch(lg):
    graph = lg.saved(lg.chain(a=lambda state: {"log": [1 / state["value"]]}))
    configs = [{"configurable": {"thread_id": name}} for name in "abc"]
    inputs = [{"value": value} for value in (1, 0, 2)]
    return lg.call(graph, "batch", inputs, configs, return_exceptions=True), lg.call(graph, "batch", [])


@parity
def test_draining(lg):
    def drains(state, runtime):
        runtime.control.request_drain("deploy")
        return {"log": [runtime.drain_reason]}

    graph = lg.saved(lg.chain(a=drains, b=logs("b")))
    return lg.stream(graph, {}, control=lg.RunControl()), lg.state(graph).next, lg.invoke(graph, None)


@parity
def test_calls_that_cannot_start(lg):
    builder = lg.chain(a=logs("a"))
    calls = [
        lambda: lg.invoke(builder.compile(), None),
        lambda: lg.invoke(lg.saved(builder), None),
        lambda: lg.invoke(lg.saved(builder), {}, {}),
        lambda: lg.invoke(builder.compile(), lg.Command(resume=1)),
        lambda: lg.invoke(builder.compile(checkpointer=True), {}),
        lambda: lg.invoke(builder.compile(), {}, {"recursion_limit": 0}),
        lambda: lg.state(builder.compile()),
        lambda: lg.state(lg.saved(builder)),
    ]
    return [outcome(call) for call in calls]
