"""What programs do around their graphs: testing one node, copying, reading a saver, sharing it."""

import asyncio
import copy
import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from uuid import UUID

import pytest
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from pydantic import BaseModel, Field

from tests.parity.sides import START, THREAD, Side, State, async_parity, logs, outcome, parity

ours, theirs = Side("engine"), Side("langgraph")


def sending(lg, node, *items):
    builder = lg.StateGraph(State).add_node("work", node).add_node("last", logs("last"))
    return builder.add_conditional_edges(START, lambda state: [lg.Send("work", item) for item in items])


@parity
def test_one_node_runs_alone(lg):
    def greet(state, config: RunnableConfig):
        return {"value": config["configurable"]["name"]}

    nodes = lg.chain(a=logs("a"), greet=greet, inner=lg.chain(b=logs("b")).compile()).compile().nodes
    config = {"configurable": {"name": "Ada"}}
    return [lg.invoke(nodes[name], {"log": ["old"]}, config) for name in ("a", "greet", "inner")]


@parity
def test_none_beside_an_update_answers_nothing(lg):
    graph = lg.saved(lg.chain(ask=lg.asks("sure?")))
    lg.invoke(graph, {})
    commands = lg.Command(resume=None, update={"value": 1}), dataclasses.replace(lg.Command(), update={"log": [2]})
    return [lg.invoke(graph, command) for command in commands]


@parity
def test_values_of_the_api_can_be_pickled_and_copied(lg):
    graph = lg.saved(lg.chain(ask=lg.asks("sure?")))
    lg.invoke(graph, {})
    state = lg.state(graph)
    values = [lg.Command(resume="yes"), state.config, state, lg.Send("a", {}), *state.interrupts, lg.Overwrite([1])]
    copies = pickle.loads(pickle.dumps(copy.deepcopy(values)))
    return copies == values, lg.invoke(graph, *copies[:2])


@parity
def test_a_memory_store_can_be_copied(lg):
    store = lg.module("store.memory").InMemoryStore()
    store.put(("a",), "key", {"n": 1})
    twin = copy.deepcopy(store)
    twin.put(("a",), "other", {"n": 2})
    return [[item.value for item in each.search(("a",))] for each in (store, twin)]


@parity
def test_a_graphs_classes_take_type_arguments(lg):
    return [bool(cls[State]) for cls in (lg.module("pregel").Pregel, lg.module("graph.state").CompiledStateGraph)]


@parity
def test_a_saver_shows_questions_and_errors_as_pending_writes(lg):
    seen = []
    for node in (lg.asks("sure?"), lambda state: 1 / 0):
        graph = lg.saved(lg.chain(node=node))
        outcome(lg.invoke, graph, {})
        seen += [write[1:] for write in graph.checkpointer.get_tuple(THREAD).pending_writes]
    return seen


@parity
def test_an_update_is_the_result_of_the_task_that_it_stands_for(lg):
    seen = []
    for place in (None, 0, 1):
        graph = lg.saved(sending(lg, lg.asks("sure?"), 1, 2).add_edge("work", "last"))
        lg.invoke(graph, {})
        task_id = None if place is None else lg.state(graph).tasks[place].id
        lg.update(graph, {"log": ["by hand"]}, as_node="work", task_id=task_id)
        seen.append([(each.next, [task.result for task in each.tasks]) for each in graph.get_state_history(THREAD)])
    return seen


@parity
def test_a_resumed_subgraph_does_not_stream_its_old_messages(lg):
    def say(state):
        return {"messages": [AIMessage("hello")]}

    inner = lg.chain(lg.MessagesState, say=say, ask=lambda state: lg.interrupt("sure?"))
    graph = lg.saved(lg.chain(lg.MessagesState, inner=inner.compile()))
    inputs = {"messages": ["hi"]}, lg.Command(resume={"messages": []})
    return [len(lg.stream(graph, input, stream_mode="messages", subgraphs=True)) for input in inputs]


@parity
def test_threads_of_the_process_share_a_saver(lg):
    graph = lg.saved(lg.chain(inner=lg.chain(ask=lg.asks("sure?")).compile()))

    def converse(thread):
        config = {"configurable": {"thread_id": thread}}
        lg.invoke(graph, {}, config)
        return lg.invoke(graph, lg.Command(resume=str(thread)), config)

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(converse, [*range(1, 9), UUID(int=1)]))


@async_parity
def test_asyncio_tasks_share_a_saver(lg):
    graph = lg.saved(lg.chain(ask=lg.asks("sure?")))

    async def converse(thread):
        config = {"configurable": {"thread_id": thread}}
        await graph.ainvoke({}, config)
        return await graph.ainvoke(lg.Command(resume=thread), config)

    async def together():
        return await asyncio.gather(*map(converse, range(1, 9)))

    return asyncio.run(together())


def test_a_hand_off_streams_its_new_message_and_no_old_one():
    def streamed(lg):
        def hand_off(sent):
            return lg.Command(graph=lg.Command.PARENT, update={"messages": [*sent["old"][0], AIMessage("over")]})

        inner = lg.StateGraph(lg.MessagesState).add_node(hand_off)
        inner.add_conditional_edges(START, lambda state: lg.Send("hand_off", {"old": [state["messages"]]}))
        graph = lg.chain(lg.MessagesState, inner=inner.compile()).compile()
        chunks = graph.stream({"messages": ["hi"]}, stream_mode="messages", subgraphs=True)
        return [message.content for _, (message, _) in chunks]

    assert (streamed(theirs), streamed(ours)) == ([], ["over"])


def test_acting_as_one_sent_task_keeps_the_goto_of_another():
    def work(item):
        return ours.Command(goto="last") if item == 1 else ours.interrupt("sure?")

    graph = ours.saved(sending(ours, work, 1, 2))
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"log": ["by hand"]}, "work", graph.get_state(THREAD).tasks[1].id)
    assert graph.invoke(None, THREAD)["log"] == ["by hand", "last"]


@pytest.mark.parametrize(
    "node",
    [
        lambda lg: lambda state: [],
        lambda lg: lambda state: lg.Command(goto=None),
        lambda lg: lambda state: [lg.Send("last", {})],
    ],
    ids=["empty list", "no goto", "list of sends"],
)
def test_some_returns_that_langgraph_refuses_are_taken(node):
    def run(lg):
        return outcome(lg.chain(first=node(lg), last=logs("last")).compile().invoke, {})

    assert isinstance(run(theirs), Exception)
    assert run(ours)["log"][-1] == "last"


def test_an_empty_dict_is_an_answer_and_zero_is_a_thread():
    def answered(lg, thread, answer):
        graph, config = lg.saved(lg.chain(ask=lg.asks("sure?"))), {"configurable": {"thread_id": thread}}
        graph.invoke({}, config)
        graph.invoke(lg.Command(resume=answer), config)
        return graph.get_state(config).values.get("log")

    assert [answered(ours, "t", {}), answered(ours, 0, "yes")] == [[{}], ["yes"]]
    assert not any([answered(theirs, "t", {}), answered(theirs, 0, "yes")])


def test_a_router_may_answer_with_a_string_enum():
    ways = Enum("ways", {"ON": "last"}, type=str)
    builder = ours.chain(first=logs("first")).add_node("last", logs("last"))
    assert builder.add_conditional_edges("first", lambda state: ways.ON).compile().invoke({})["log"][-1] == "last"


def test_a_field_with_an_alias_keeps_its_value():
    class Person(BaseModel):
        name: str = Field("nobody", alias="Name")
        seen: str = ""

    def seen(lg):
        return lg.chain(Person, see=lambda state: {"seen": state.name}).compile().invoke(Person(Name="Ada"))["seen"]

    assert (seen(theirs), seen(ours)) == ("nobody", "Ada")
