"""Graphs inside graphs."""

from typing import TypedDict

from tests.parity.sides import THREAD, logs, outcome, parity


def calling(lg, graph):
    return lambda state: graph.invoke(state)


@parity
def test_subgraph_as_a_node(lg):
    def writes(state, writer):
        writer("inside")
        return {"value": 1}

    return lg.everything(lg.chain(a=logs("a"), inner=lg.chain(b=logs("b"), c=writes).compile()), {}, {})


@parity
def test_subgraph_with_keys_of_its_own(lg):
    class Own(TypedDict):
        value: int
        own: int

    inner = lg.chain(Own, a=lambda state: {"own": state["value"]}, b=lambda state: {"value": state["own"] + 1})
    return lg.everything(lg.chain(inner=inner.compile()), {"value": 1})


@parity
def test_interrupt_two_levels_down(lg):
    inner = lg.chain(b=logs("b"), ask=lg.asks("why")).compile()
    middle = lg.chain(a=logs("a"), inner=inner).compile()
    return lg.everything(lg.chain(middle=middle, z=logs("z")), {}, lg.Command(resume="so"))


@parity
def test_subgraph_called_in_a_function(lg):
    inner = lg.chain(b=logs("b"), ask=lg.asks("why")).compile()
    return lg.everything(lg.chain(outer=calling(lg, inner)), {}, lg.Command(resume="so"))


@parity
def test_several_calls_in_one_node(lg):
    calls = []
    inner = lg.chain(b=logs("b", calls), ask=lg.asks("why")).compile()
    graph = lg.saved(lg.chain(outer=lambda state: {"log": [inner.invoke({})["log"] for _ in range(2)]}))
    return [
        lg.stream(graph, input, subgraphs=True) for input in ({}, lg.Command(resume=1), lg.Command(resume=2))
    ], calls


@parity
def test_breakpoint_in_a_subgraph(lg):
    inner = lg.chain(a=logs("a"), b=logs("b")).compile(interrupt_before=["b"])
    return lg.everything(lg.chain(inner=inner, z=logs("z")), {}, None)


@parity
def test_subgraph_with_its_own_memory(lg):
    class Outer(TypedDict):
        value: int

    seen = []
    for checkpointer in (True, None, False):
        inner = lg.chain(a=logs("a"), b=lambda state: {"value": len(state["log"])}).compile(checkpointer=checkpointer)
        for node in (inner, calling(lg, inner)):
            graph = lg.saved(lg.chain(Outer, inner=node))
            seen.append([lg.stream(graph, {"value": 0}, subgraphs=True) for _ in range(2)])
    return seen


@parity
def test_state_of_a_subgraph_with_its_own_memory(lg):
    inner = lg.chain(a=logs("a"), ask=lg.asks("why")).compile(checkpointer=True)
    graph = lg.saved(lg.chain(inner=inner))
    inputs = {}, lg.Command(resume=1), {}, lg.Command(resume=2)
    results = [(lg.invoke(graph, input), lg.state(graph, subgraphs=True)) for input in inputs]
    return results, lg.history(graph, {"configurable": {"thread_id": "t", "checkpoint_ns": "inner"}})


@parity
def test_subgraph_without_a_checkpointer_starts_again(lg):
    calls = []
    inner = lg.chain(a=logs("a", calls), ask=lg.asks("why")).compile(checkpointer=False)
    graph = lg.saved(lg.chain(inner=inner))
    return lg.invoke(graph, {}), lg.invoke(graph, lg.Command(resume=1)), calls


@parity
def test_graph_on_a_thread_of_its_own(lg):
    inner = lg.saved(lg.chain(a=logs("a")))
    own = {"configurable": {"thread_id": "other"}}
    graph = lg.saved(lg.chain(outer=lambda state: {"value": inner.invoke({}, own)}))
    return [lg.invoke(graph, {}) for _ in range(2)], outcome(lambda: inner.get_state(own).values)


@parity
def test_command_to_the_parent(lg):
    inner = lg.chain(a=logs("a"), b=lambda state: lg.Command(graph=lg.Command.PARENT, update={"log": ["up"]}, goto="z"))
    return [
        [lg.stream(graph, {}, stream_mode=["updates", "values"], subgraphs=True), lg.history(graph)]
        for node in (inner.compile(), calling(lg, inner.compile()))
        if (graph := lg.saved(lg.chain(inner=node).add_node("z", logs("z"))))
    ]


@parity
def test_command_to_the_parent_goes_up_one_level(lg):
    inner = lg.chain(a=lambda state: lg.Command(graph=lg.Command.PARENT, goto=lg.Send("z", {}))).compile()
    middle = lg.chain(inner=inner).add_node("z", logs("middle")).compile()
    return lg.invoke(lg.chain(middle=middle).add_node("z", logs("outer")).compile(), {}), outcome(lg.invoke, inner, {})


@parity
def test_sends_to_a_subgraph_that_asks(lg):
    inner = lg.chain(ask=lambda state: {"log": [lg.interrupt(state["value"])]}, clear=logs("done"))
    builder = lg.chain(a=logs("a")).add_node("inner", lambda state: {"log": inner.compile().invoke(state)["log"]})
    graph = lg.saved(builder.add_conditional_edges("a", lambda state: [lg.Send("inner", {"value": n}) for n in (1, 2)]))
    asked = lg.invoke(graph, {})["__interrupt__"]
    return lg.invoke(graph, lg.Command(resume={each.id: each.value * 10 for each in asked}))


@parity
def test_edit_inside_a_subgraph(lg):
    seen = []
    for node in (None, "b"):
        inner = lg.chain(a=logs("a"), b=logs("b"), c=logs("c")).compile(interrupt_before=["b"])
        graph = lg.saved(lg.chain(inner=inner))
        lg.invoke(graph, {})
        inside = lg.state(graph, subgraphs=True).tasks[0].state.config
        edited = lg.update(graph, {"log": ["edit"]}, inside, as_node=node)
        seen.append((edited, lg.state(graph, subgraphs=True), lg.invoke(graph, None)))
    return seen


@parity
def test_history_of_a_subgraph(lg):
    graph = lg.saved(lg.chain(inner=lg.chain(a=logs("a"), ask=lg.asks("why")).compile()))
    lg.invoke(graph, {})
    return lg.history(graph, lg.state(graph).tasks[0].state)


@parity
def test_failure_in_a_subgraph_is_resumed_there(lg):
    calls = []

    def flaky(state):
        calls.append("flaky")
        return {"value": 1 / (calls.count("flaky") - 1)}

    graph = lg.saved(lg.chain(inner=lg.chain(a=logs("a", calls), b=flaky).compile()))
    return outcome(lg.invoke, graph, {}), lg.invoke(graph, None), calls


@parity
def test_subgraph_inherits_context_and_config(lg):
    def look(state, runtime, config):
        return {"value": (runtime.context, config["configurable"]["x"], config["metadata"], config["recursion_limit"])}

    graph = lg.chain(middle=lg.chain(inner=lg.chain(a=look).compile()).compile()).compile()
    config = {"configurable": {**THREAD["configurable"], "x": 1}, "recursion_limit": 7}
    return lg.invoke(graph, {}, config, context={"user": "ann"}), [
        name for name, _ in graph.get_subgraphs(recurse=True)
    ]


@parity
def test_each_call_in_a_node_has_a_memory_of_its_own(lg):
    inner = lg.chain(a=logs("a")).compile(checkpointer=True)
    graph = lg.saved(lg.chain(outer=lambda state: {"value": [inner.invoke({"log": [call]}) for call in "12"]}))
    return [lg.invoke(graph, {}) for _ in range(2)]


@parity
def test_own_memory_of_a_call_that_a_new_input_cut_short(lg):
    inner = lg.chain(a=logs("a"), ask=lg.asks("why")).compile(checkpointer=True)
    graph = lg.saved(lg.chain(inner=inner))
    return [lg.invoke(graph, input) for input in ({}, {}, lg.Command(resume=1))]


@parity
def test_subgraph_streamed_inside_a_node(lg):
    inner = lg.chain(a=logs("a")).compile()
    graph = lg.chain(outer=lambda state, config: {"value": [list(inner.stream({}, each)) for each in (None, config)]})
    return lg.stream(graph.compile(), {}, subgraphs=True)
