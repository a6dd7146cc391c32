"""Where `ToolNode` and the agent go further than LangGraph's."""

import asyncio
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from pydantic import BaseModel, model_validator

from engine.checkpoint.memory import InMemorySaver
from engine.errors import GraphRecursionError
from engine.graph import MessagesState
from engine.graph.message import push_message
from engine.prebuilt import ToolNode, create_react_agent
from engine.types import Command, Send, interrupt
from tests.engine.prebuilt.scripted import ScriptedModel, add, call, calling, fail
from tests.parity.sides import THREAD, Side, State


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def lg(request):
    return Side("engine", request.param)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def graph(lg, ran):
    def ask(name: str):
        """Asks."""
        ran.append(name)
        return interrupt(name)

    def work(name: str):
        """Works, unless it is the first try at something hard."""
        ran.append(name)
        if name == "hard" and ran.count(name) == 1:
            raise ValueError(name)
        return name

    return lg.saved(lg.chain(MessagesState, tools=ToolNode([ask, work])))


def questions(result):
    return {each.value: each.id for each in result["__interrupt__"]}


def contents(result):
    return [message.content for message in result["messages"] if isinstance(message, ToolMessage)]


def test_each_answer_reaches_its_own_call_and_no_other_runs(lg, graph, ran):
    message = calling(call("ask", "1", name="a"), call("work", "2", name="w"), call("ask", "3", name="b"))
    asked = questions(lg.invoke(graph, {"messages": [message]}))
    assert list(asked) == ["a", "b"]
    ran.clear()

    assert questions(lg.invoke(graph, Command(resume={asked["b"]: "for b"}))) == {"a": asked["a"]}
    assert ran == ["b"]
    assert contents(lg.invoke(graph, Command(resume="for a"))) == ["for a", "w", "for b"]
    assert ran == ["b", "a"]


def test_a_finished_call_is_kept_when_another_fails(lg, graph, ran):
    with pytest.raises(ValueError, match="hard"):
        lg.invoke(graph, {"messages": [calling(call("work", "1", name="hard"), call("work", "2", name="easy"))]})
    assert contents(lg.invoke(graph, None)) == ["hard", "easy"]
    assert sorted(ran) == ["easy", "hard", "hard"]


@pytest.mark.parametrize("halt", [lambda: interrupt("?"), lambda: 1 / 0], ids=["asks", "fails"])
def test_what_a_finished_call_pushed_is_kept_once_when_another_halts(lg, ran, halt):
    def work(name: str):
        """Says its name, and halts at its first try if that is long."""
        ran.append(name)
        push_message(AIMessage(name, id=f"{name} {len(ran)}"))
        return halt() if name == "1.1" and ran.count(name) == 1 else name

    graph = lg.saved(lg.chain(MessagesState, tools=ToolNode([work])))
    with suppress(ZeroDivisionError):
        lg.invoke(graph, {"messages": [calling(call("work", "1", name="1"), call("work", "1.1", name="1.1"))]})
    messages = lg.invoke(graph, None)["messages"][1:]
    assert sorted(each.content for each in messages if isinstance(each, AIMessage)) == ["1", "1.1"]
    assert sorted(ran) == ["1", "1.1", "1.1"]


def test_edited_calls_run_again_and_keep_their_questions(lg, graph):
    message = calling(call("ask", "1", name="a"), call("ask", "2", name="b"), call("work", "3", name="old"))
    asked = questions(lg.invoke(graph, {"messages": [message]}))
    edited = message.model_copy(update={"tool_calls": [call("ask", "2", name="b"), call("work", "3", name="new")]})
    lg.update(graph, {"messages": [edited]})
    assert contents(lg.invoke(graph, Command(resume={asked["a"]: "for a", asked["b"]: "for b"}))) == ["for b", "new"]


def test_a_finished_command_survives_a_question(lg):
    def note():
        """Notes."""
        return Command(update={"value": 7, "log": [ToolMessage("noted", tool_call_id="1")]})

    def ask():
        """Asks."""
        return interrupt("?")

    graph = lg.saved(lg.chain(tools=ToolNode([note, ask], messages_key="log")))
    lg.invoke(graph, {"log": [calling(call("note"), call("ask", "2"))]})
    result = lg.invoke(graph, Command(resume="yes"))
    assert (result["value"], [each.content for each in result["log"][1:]]) == (7, ["noted", "yes"])


def test_parallel_tools_each_resume_their_own_subgraph(lg):
    inner = lg.chain(asks=lambda state: {"value": interrupt(state["value"])}).compile()

    def consult(name: str):
        """Consults."""
        return inner.invoke({"value": name})["value"]

    graph = lg.saved(lg.chain(MessagesState, tools=ToolNode([consult])))
    asked = questions(lg.invoke(graph, {"messages": [calling(*(call("consult", name, name=name) for name in "ab"))]}))
    lg.invoke(graph, Command(resume={asked["b"]: "B"}))
    assert contents(lg.invoke(graph, Command(resume={asked["a"]: "A"}))) == ["A", "B"]


def test_it_works_outside_a_graph(lg):
    assert contents(lg.call(ToolNode([add]), "invoke", [call("add", a=1, b=2), call("add", "2", a=2, b=2)])) == [
        "3",
        "4",
    ]


def test_hand_offs_keep_their_updates(lg):
    def hand_off(name: str):
        """Hands off."""
        return Command(graph=Command.PARENT, goto=[Send("expert", name)], update={"log": [f"sent {name}"]})

    node = ToolNode([hand_off])
    inner = lg.chain(tools=lambda state: node.invoke([call("hand_off", name, name=name) for name in "ab"])).compile()
    graph = lg.chain(State, front=inner).add_node("expert", lambda name: {"log": [name]}).compile()
    assert lg.invoke(graph, {})["log"] == ["sent a", "sent b", "a", "b"]


def test_a_wrapper_does_not_widen_which_errors_are_handled():
    node = ToolNode([fail], handle_tool_errors=KeyError, wrap_tool_call=lambda request, execute: execute(request))
    with pytest.raises(ValueError, match="broken"):
        node.invoke([call("fail")])


def test_the_model_hears_of_a_fault_that_spans_arguments():
    class Span(BaseModel):
        end: int

        @model_validator(mode="after")
        def refuse(self):
            raise ValueError("ends before it starts")

    @tool(args_schema=Span)
    def span(end):
        """Spans."""

    assert "ends before it starts" in contents(ToolNode([span]).invoke([call("span", end=1)]))[0]


def test_a_node_says_whether_it_needs_an_async_run():
    async def wait():
        """Waits."""
        await asyncio.sleep(0)

    nodes = {"plain": ToolNode([add]), "waits": ToolNode([add, wait]), "wraps": ToolNode([add], awrap_tool_call=wait)}
    graph = Side("engine").fan(**nodes).compile()
    assert [graph.nodes[name].action.is_only_async for name in nodes] == [False, True, True]


def test_an_agent_sends_each_call_without_the_conversation():
    model = ScriptedModel(replies=[calling(call("add", a=1, b=2)), calling()])
    agent = create_react_agent(model, [add], checkpointer=InMemorySaver())
    chunks = agent.stream({"messages": ["hi"]}, THREAD, stream_mode="tasks")
    inputs = [chunk["input"] for chunk in chunks if chunk["name"] == "tools" and "input" in chunk]
    assert inputs == [{"__type": "tool_call_with_context", "tool_call": call("add", a=1, b=2)}]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_agent_with_a_hook_runs_calls_whose_ids_repeat(version):
    model = ScriptedModel(replies=[calling(call("add", a=1, b=2)), calling(call("add", a=3, b=4)), calling()])
    agent = create_react_agent(model, [add], post_model_hook=lambda state: None, version=version)
    assert contents(agent.invoke({"messages": ["hi"]})) == ["3", "7"]


def test_an_answer_at_the_very_last_step_is_kept():
    agent = create_react_agent(ScriptedModel(replies=[AIMessage("done")]), [add], checkpointer=InMemorySaver())
    with pytest.raises(GraphRecursionError):
        agent.invoke({"messages": ["hi"]}, {**THREAD, "recursion_limit": 1})
    assert agent.get_state(THREAD).values["messages"][-1].content == "done"


def test_what_is_absent_is_named():
    with pytest.raises(ImportError, match="ToolCallTransformer"):
        from engine.prebuilt import ToolCallTransformer  # noqa: F401


def test_the_router_and_the_functional_api_need_no_langchain():
    script = (
        "import sys, engine.func; from engine.prebuilt import tools_condition; print('langchain_core' in sys.modules)"
    )
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip() == "False"


def test_a_graph_that_a_tool_calls_is_named_after_the_call(lg):
    inner = lg.chain(inside=lambda state: None).compile()

    def delegate():
        """Delegates."""
        return inner.invoke({})

    graph = lg.chain(MessagesState, tools=ToolNode([delegate])).compile()
    chunks = lg.stream(graph, {"messages": [calling(call("delegate", "1"), call("delegate", "2"))]}, subgraphs=True)
    namespaces = {ns for ns, update in chunks if "inside" in update}
    assert [(ns[0], len(ns)) for ns in namespaces] == [("tools:<id>", 2)] * 2
