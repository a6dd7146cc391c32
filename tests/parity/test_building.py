"""Nodes, edges and routers."""

import enum
import functools
from typing import Literal, TypedDict

from tests.parity.sides import END, START, State, logs, outcome, parity


class Counter(TypedDict):
    i: int
    j: int


def counter(lg, schema):
    builder = lg.chain(schema, n1=lambda state: {"i": 1}, n2=lambda state: {"i": state["i"] + 1})
    return builder.add_conditional_edges("n2", lambda state: END if state["i"] > 10 else "n2")


@parity
def test_counter(lg):
    assert lg.invoke(counter(lg, Counter).compile(), {"i": 1000, "j": 123}) == {"i": 11, "j": 123}
    return lg.everything(counter(lg, Counter), {"i": 1000, "j": 123})


@parity
def test_counter_on_a_plain_dict(lg):
    assert lg.invoke(counter(lg, dict).compile(), {"i": 1000, "j": 123}) == {"i": 11}
    return lg.everything(counter(lg, dict), {"i": 1000, "j": 123})


@parity
def test_a_thread_remembers_between_inputs(lg):
    return lg.everything(lg.chain(a=logs("a"), b=logs("b")), {"value": 1}, {"log": ["again"]}, {}, None)


@parity
def test_nodes_that_write_nothing(lg):
    builder = lg.chain(a=lambda state: None, b=lambda state: {}, c=lambda state: {"stray": 1})
    return lg.everything(builder, {}, {"value": None}, {"stray": 2})


@parity
def test_join_waits_for_branches_of_unequal_length(lg):
    builder = lg.fan(a=logs("a"), b=logs("b")).add_node("b2", logs("b2")).add_node("c", logs("c"))
    return lg.everything(builder.add_edge("b", "b2").add_edge(["a", "b2"], "c"), {}, {}, parallel=True)


@parity
def test_plain_edges_run_their_target_once_for_each_step(lg):
    builder = lg.fan(a=logs("a"), b=logs("b")).add_node("b2", logs("b2")).add_node("c", logs("c"))
    return lg.everything(builder.add_edge("b", "b2").add_edge("a", "c").add_edge("b2", "c"), {}, parallel=True)


@parity
def test_deferred_node_runs_last(lg):
    builder = lg.fan(a=logs("a"), b=logs("b")).add_node("b2", logs("b2")).add_node("c", logs("c"), defer=True)
    return lg.everything(builder.add_edge("b", "b2").add_edge("a", "c").add_edge("b2", "c"), {}, parallel=True)


@parity
def test_sends(lg):
    builder = lg.chain(a=logs("a")).add_node("work", lambda item: {"log": [item]}).add_node("z", logs("z"))
    builder.add_conditional_edges("a", lambda state: [lg.Send("work", 2), "z", lg.Send("work", 1)])
    return lg.everything(builder.add_edge("work", "z"), {}, parallel=True)


@parity
def test_commands(lg):
    builder = lg.chain(a=lambda state: lg.Command(update={"log": ["a"]}, goto="b"))
    builder.add_node(
        "b", lambda state: [lg.Command(update={"log": ["b"]}), lg.Command(update=[("log", ["b2"])], goto="c")]
    )
    builder.add_node("c", lambda state: lg.Command(goto=lg.Send("d", {"value": 4})))
    return lg.everything(builder.add_node("d", lambda state: lg.Command(update=state, goto=END)), {})


@parity
def test_command_as_first_input(lg):
    graph = lg.saved(lg.chain(a=logs("a")).add_node("b", logs("b")))
    return lg.invoke(graph, lg.Command(update={"value": 1}, goto="b"))


@parity
def test_sequence_and_names_taken_from_functions(lg):
    def first(state):
        return {"log": [1]}

    class Third:
        def __call__(self, state):
            return {"log": [3]}

    second = functools.partial(lambda state, item: {"log": [item]}, item=2)
    builder = lg.StateGraph(State).add_sequence([first, ("second", second), Third()])
    return lg.everything(builder.set_entry_point("first").set_finish_point("Third"), {})


@parity
def test_conditional_entry_and_path_maps(lg):
    builder = lg.StateGraph(State).add_node("a", logs("a")).add_node("b", logs("b"))
    builder.set_conditional_entry_point(lambda state: state["value"], {True: "a", False: "b", None: END})
    builder.add_conditional_edges("a", lambda state: ["b"], ["b", END])
    return lg.everything(builder, {"value": True}, {"value": False}, {"value": None})


@parity
def test_string_enums_name_nodes(lg):
    class Name(enum.StrEnum):
        A = "a"
        B = "b"

    builder = lg.StateGraph(State).add_node(Name.A, logs("a")).add_node(Name.B, logs("b")).add_edge(START, Name.A)
    return lg.invoke(builder.add_conditional_edges(Name.A, lambda state: Name.B).compile(), {})


@parity
def test_router_sees_only_its_own_nodes_writes(lg):
    seen = []
    builder = lg.fan(a=logs("a"), b=logs("b")).add_conditional_edges("b", lambda state: seen.append(state) or END)
    return lg.invoke(builder.compile(), {"log": ["in"]}), seen


@parity
def test_router_with_nowhere_to_go(lg):
    builder = lg.chain(a=logs("a")).add_conditional_edges("a", lambda state: state["value"])
    return [lg.invoke(builder.compile(), {"value": answer}) for answer in ([], (), END, [END])]


@parity
def test_destinations_do_not_route(lg):
    builder = lg.StateGraph(State).add_node("a", logs("a"), destinations={"b": "maybe"}).add_node("b", logs("b"))
    return lg.invoke(builder.add_edge(START, "a").compile(), {}), builder.nodes["a"].ends


@parity
def test_node_metadata(lg):
    def node(state, config):
        return {"value": {key: config["metadata"][key] for key in ("team", "langgraph_node", "langgraph_step")}}

    builder = lg.StateGraph(State).add_node("a", node, metadata={"team": "red"}).add_edge(START, "a")
    return lg.everything(builder, {})


@parity
def test_mistakes_in_building(lg):
    def hinted(state) -> Literal["nowhere"]:
        return "nowhere"

    def a():
        return lg.chain(a=logs("a"))

    mistakes = [
        lambda: a().add_node("a", logs("a")),
        lambda: a().add_node(END, logs("a")),
        lambda: a().add_node("x:y", logs("a")),
        lambda: a().add_node("x|y", logs("a")),
        lambda: a().add_node("b"),
        lambda: a().add_node("b", 3),
        lambda: a().add_edge(END, "a"),
        lambda: a().add_edge("a", START),
        lambda: a().add_edge(["a", "b"], "a"),
        lambda: a().add_edge("a", "b").compile(),
        lambda: a().add_edge("b", "a").compile(),
        lambda: a().add_conditional_edges("a", hinted).compile(),
        lambda: a().add_conditional_edges("a", hinted).add_conditional_edges("a", hinted),
        lambda: a().add_sequence([]),
        lambda: a().add_sequence([hinted, hinted]),
        lambda: a().compile(interrupt_before=["b"]),
        lambda: a().compile(checkpointer=object()),
        lambda: a().add_node("b", logs("b"), destinations=("c",)).compile(),
        lambda: a().add_node("b", logs("b"), timeout=1).compile(),
        lambda: lg.StateGraph(State).add_node("a", logs("a")).compile(),
    ]
    return [outcome(mistake) for mistake in mistakes]


@parity
def test_older_spellings(lg):
    class Given(TypedDict):
        value: int

    class Options(TypedDict):
        model: str

    def node(state, config):
        if state["value"] < 0:
            raise lg.NodeInterrupt("negative")
        return {"log": [config["configurable"]["model"], state]}

    builder = lg.StateGraph(State, config_schema=Options, input=Given, output=State)
    builder.add_node("a", node, input=Given, retry=lg.RetryPolicy()).set_entry_point("a")
    graph = lg.saved(builder)
    config = {"configurable": {"thread_id": "t", "model": "small"}}
    halted = lg.invoke(graph, {"value": -1}, config, checkpoint_during=False)
    lg.update(graph, {"value": 1})
    asked = halted["__interrupt__"][0]
    same = lg.module("constants").Send is lg.Send, asked.interrupt_id == asked.id, lg.MemorySaver is lg.InMemorySaver
    return asked.value, lg.invoke(graph, None, config), same


@parity
def test_deferred_node_does_not_wait_for_sends_alone(lg):
    builder = lg.chain(a=logs("a")).add_node("work", logs("work")).add_node("last", logs("last"), defer=True)
    builder.add_edge("a", "last").add_conditional_edges("a", lambda state: [lg.Send("work", {})])
    return lg.invoke(builder.compile(), {})
