"""A run that cannot do what it was told stops with an error that names the cause."""

import pytest

from engine.errors import EmptyInputError, InvalidRouteError, InvalidUpdateError, TaskNotFound, UnknownCheckpointError
from engine.types import Command, Send
from tests.engine.graphs import asks, chain, fan, nested, saved
from tests.parity.sides import END, START, THREAD, logs

WRONG = ["shp", ["ship", "shp"], Send("shp", {}), [Send("ship", {}), Send("shp", {})]]


def shop(pack=None):
    return chain(pack=pack or logs("pack")).add_node("ship", logs("ship"))


@pytest.mark.parametrize("target", WRONG, ids=repr)
@pytest.mark.parametrize("way", ["router", "entry", "goto", "parent", "input"])
def test_a_misspelt_node_is_named_with_the_nearest(way, target):
    builders = {
        "router": shop().add_conditional_edges("pack", lambda state: target),
        "entry": shop().add_conditional_edges(START, lambda state: target),
        "goto": shop(lambda state: Command(goto=target)),
        "parent": shop(chain(up=lambda state: Command(graph=Command.PARENT, goto=target)).compile()),
        "input": shop(),
    }
    with pytest.raises(InvalidRouteError, match=r"\.py:\d+: .*'shp'.*Did you mean 'ship'"):
        saved(builders[way]).invoke(Command(goto=target) if way == "input" else {}, THREAD)


@pytest.mark.parametrize("answer", [None, True, START, Send(END, {}), {"node": "ship"}, Command(goto="ship")], ids=repr)
@pytest.mark.parametrize("choices", [None, ["ship"]])
def test_a_routers_answer_must_be_a_place(answer, choices):
    graph = nested(shop().add_conditional_edges("pack", lambda state: answer, choices), 1).compile()
    with pytest.raises(InvalidRouteError, match=r"the router of 'pack', returned.*'ship'"):
        graph.invoke({})


def test_a_wrong_goto_beside_an_answer_leaves_the_question_open():
    graph = saved(shop(asks("why")))
    graph.invoke({}, THREAD)
    with pytest.raises(InvalidRouteError, match="shp"):
        graph.invoke(Command(resume="so", goto="shp"), THREAD)
    assert graph.get_state(THREAD).interrupts[0].value == "why"


def test_commands_that_cannot_be_carried_out():
    with pytest.raises(InvalidRouteError, match="'sibling'"):
        shop(lambda state: Command(graph="sibling", goto="ship")).compile().invoke({})
    with pytest.raises(InvalidUpdateError, match="__parent__"):
        saved(shop()).invoke(Command(graph=Command.PARENT, goto="ship"), THREAD)
    with pytest.raises(EmptyInputError, match="empty Command"):
        saved(shop()).invoke(Command(), THREAD)


@pytest.mark.parametrize(
    "call",
    [
        lambda graph, config: graph.invoke(None, config),
        lambda graph, config: graph.invoke({}, config),
        lambda graph, config: graph.get_state(config),
        lambda graph, config: list(graph.get_state_history(config)),
        lambda graph, config: graph.update_state(config, {"value": 1}),
    ],
)
def test_an_unknown_checkpoint_is_named(call):
    graph = saved(shop())
    graph.invoke({}, THREAD)
    with pytest.raises(UnknownCheckpointError, match="'t' has no checkpoint 'lost'"):
        call(graph, {"configurable": {"thread_id": "t", "checkpoint_id": "lost"}})


def test_an_unknown_subgraph_is_named():
    with pytest.raises(ValueError, match="'nowhere' not found"):
        saved(shop()).get_state({"configurable": {"thread_id": "t", "checkpoint_ns": "nowhere"}})


@pytest.mark.parametrize("pending", ["edge", "send", "join", "defer"])
def test_a_pending_node_that_was_deleted_is_named_and_can_be_passed(pending):
    def kept():
        builder = fan(a=logs("a"), b=logs("b")).add_node("c", logs("c")).add_node("d", logs("d"))
        return builder.add_edge("b", "c").add_edge("c", "d")

    builder = kept().add_node("gone", logs("gone"), defer=pending == "defer")
    if pending == "send":
        builder.add_conditional_edges("a", lambda state: Send("gone", {}))
    else:
        builder.add_edge(["a", "c"] if pending == "join" else "a", "gone")
    old = saved(builder, interrupt_before=["c"])
    old.invoke({}, THREAD)
    new = kept().compile(checkpointer=old.checkpointer)
    with pytest.raises(TaskNotFound, match="'gone'"):
        new.invoke(None, THREAD)
    new.update_state(THREAD, {"log": ["mine"]}, as_node="c")
    assert new.invoke(None, THREAD)["log"] == ["a", "b", "mine", "d"]


def test_a_join_whose_sources_changed_counts_those_that_have_arrived():
    def joined(*sources):
        builder = fan(a=logs("a"), b=logs("b")).add_node("c", logs("c")).add_node("end", logs("end"))
        return builder.add_edge("b", "c").add_edge(list(sources), "end")

    old = saved(joined("a", "b", "c"), interrupt_before=["c"])
    old.invoke({}, THREAD)
    assert joined("c", "a").compile(checkpointer=old.checkpointer).invoke(None, THREAD)["log"][-1] == "end"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"stream_mod": "values"}, "'stream_mod'.*'stream_mode'"),
        ({"stream_mode": "update"}, "'update'.*'updates'"),
        ({"interrupt_before": ["shp"]}, "'shp'.*'ship'"),
        ({"interrupt_after": ["shp"]}, "'shp'.*'ship'"),
        ({"durability": "never"}, "'never'"),
        ({"output_keys": "logs"}, "'logs'.*'log'"),
        ({"version": "v3"}, "'v3'"),
    ],
)
def test_a_wrong_option_is_named(options, named):
    with pytest.raises((TypeError, ValueError, NotImplementedError), match=named):
        shop().compile().invoke({}, **options)


def test_a_timeout_that_cannot_be_kept_is_refused():
    graph = shop(lambda state: Command(goto=Send("ship", {}, timeout=1))).compile()
    with pytest.raises(ValueError, match="'ship' has a timeout"):
        graph.invoke({})
