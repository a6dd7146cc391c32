"""`ToolNode` and `tools_condition`."""

import asyncio
import threading
from dataclasses import dataclass
from typing import Annotated, Any

import pytest
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import InjectedToolArg, InjectedToolCallId, ToolException, tool
from pydantic import BaseModel

from tests.engine.prebuilt.scripted import add, call, calling, fail
from tests.parity.sides import START, assert_same, async_parity, outcome, parity


def tool_node(lg, *tools, **options):
    return lg.module("prebuilt").ToolNode(tools, **options)


def told(value):
    """The value with each tool message as all that a model would learn from it."""
    if isinstance(value, ToolMessage):
        return [value.content, value.name, value.tool_call_id, value.status, value.artifact]
    if isinstance(value, dict):
        return {key: told(each) for key, each in value.items()}
    if type(value).__name__ == "Command":
        return [value.graph, told(value.update), value.goto]
    return [told(each) for each in value] if isinstance(value, list) else value


def output_of(lg, node, input):
    """What the node returns when another node calls it, which is the only place where LangGraph lets one."""
    outputs = []

    async def acall(state):
        outputs.append(await node.ainvoke(input))

    action = acall if lg.is_async else lambda state: outputs.append(node.invoke(input))
    failure = outcome(lg.invoke, lg.chain(caller=action).compile(), {"value": "in the graph"})
    return told(outputs[0]) if outputs else failure


def answers(lg, node, *calls):
    return output_of(lg, node, {"messages": [calling(*calls)]})


@parity
def test_as_a_node(lg):
    builder = lg.chain(lg.MessagesState, tools=tool_node(lg, add))
    return lg.everything(builder, {"messages": [calling(call("add", a=1, b=2), call("add", "2", a=3, b=4))]})


@parity
def test_input_forms(lg):
    class Model(BaseModel):
        chat: list

    @dataclass
    class Record:
        chat: list

    one = call("add", a=1, b=2)
    inputs = [
        *({"chat": [calling(one)]}, Model(chat=[calling(one)]), Record([calling(one)]), [calling(one)], [one]),
        {"__type": "tool_call_with_context", "tool_call": one, "state": {}},
        *({"chat": [calling(one), HumanMessage("later")]}, {"chat": [calling()]}),
        *({"chat": []}, {"chat": [HumanMessage("only")]}, {"messages": [calling(one)]}),
    ]
    node = tool_node(lg, add, messages_key="chat", name="act")
    return node.name, list(node.tools_by_name), [output_of(lg, node, input) for input in inputs]


@parity
def test_what_a_tool_returns_becomes_content(lg):
    values = ["text", {"é": 1}, None, [], [1], [{"type": "text", "text": "block"}], [{"type": "other"}], {1}]

    def give(index: int):
        """Gives."""
        return values[index]

    @tool(response_format="content_and_artifact")
    def attach():
        """Attaches."""
        return "seen", {"unseen": 1}

    calls = [call("give", str(index), index=index) for index in range(len(values))]
    return answers(lg, tool_node(lg, give, attach), *calls, call("attach", "last"))


@parity
def test_calls_run_side_by_side(lg):
    together = threading.Barrier(3, timeout=30)

    def meet(name: str):
        """Waits for the others."""
        together.wait()
        return name

    return answers(lg, tool_node(lg, meet), *(call("meet", name, name=name) for name in "abc"))


@async_parity
def test_async_calls_run_side_by_side(lg):
    ready = asyncio.Event()

    async def meet(first: bool):
        """Waits for the other."""
        return await ready.wait() if first else ready.set()

    return answers(lg, tool_node(lg, meet), call("meet", first=True), call("meet", "2", first=False))


def on_value_errors(error: ValueError | KeyError):
    return f"value: {error}"


def on_tool_errors(error: ToolException):
    return f"tool: {error}"


def on_numbers(error: int):
    return "never"


HANDLINGS = [True, False, "Try again.", ValueError, (KeyError, ToolException), on_value_errors, on_tool_errors]
HANDLINGS += [on_numbers, lambda error: type(error).__name__, None, str]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("handling", HANDLINGS, ids=range(len(HANDLINGS)))
def test_handling_errors(is_async, handling):
    class Range(BaseModel):
        ends: list[int]

    @tool(args_schema=Range)
    def span(ends):
        """Spans."""

    def scenario(lg):
        node = tool_node(lg, add, fail, span, **({} if handling is None else {"handle_tool_errors": handling}))
        calls = [call("fail"), call("add", a="one"), call("absent"), call("span", ends=["x"])]
        return [answers(lg, node, each) for each in calls]

    assert_same(scenario, is_async)


@parity
def test_a_fallback_hears_of_a_failure(lg):
    apologise = RunnableLambda(lambda state: {"messages": [ToolMessage(repr(state["error"]), tool_call_id="1")]})
    node = tool_node(lg, fail).with_fallbacks([apologise], exception_key="error")
    return lg.invoke(lg.chain(lg.MessagesState, tools=node).compile(), {"messages": [calling(call("fail"))]})


@parity
def test_injected_state(lg):
    injected = lg.module("prebuilt").InjectedState

    def whole(number: int, state: Annotated[Any, injected]):
        """Reads all."""
        return sorted(state) if isinstance(state, dict) else type(state).__name__

    def user(name: Annotated[str, injected("user")]):
        """Reads one key."""
        return name

    def maybe(name: Annotated[str | None, injected("user")] = None):
        """Reads a key that may be missing."""
        return name

    def count(messages: Annotated[list, injected("messages")], secret: Annotated[str, InjectedToolArg] = "default"):
        """Counts."""
        return len(messages), secret

    node = tool_node(lg, whole, user, maybe, count)
    calls = [call("whole", number=1), call("whole", state=1), call("user", name="forged"), call("maybe", name="forged")]
    calls.append(call("count", secret="forged"))
    forms = [lambda each: {"messages": [calling(each)], "user": "Ada"}, lambda each: {"messages": [calling(each)]}]
    forms.append(lambda each: [calling(each)])
    shown = [list(each.tool_call_schema.model_fields) for each in node.tools_by_name.values()]
    return shown, [output_of(lg, node, form(each)) for form in forms for each in calls], output_of(lg, node, calls[:1])


@parity
def test_injected_store_and_runtime(lg):
    prebuilt = lg.module("prebuilt")

    @dataclass
    class Context:
        user: str

    def keep(store: Annotated[Any, prebuilt.InjectedStore()], config: RunnableConfig):
        """Keeps."""
        store.put(("notes",), "thread", {"id": config["configurable"]["thread_id"]})

    def look(runtime: prebuilt.ToolRuntime[Context]):
        """Looks around."""
        runtime.stream_writer(runtime.tool_call_id)
        runtime.emit_output_delta("unheard")
        names = [each.name for each in runtime.tools]
        node = runtime.config["metadata"]["langgraph_node"]
        return runtime.context.user, len(runtime.state["messages"]), runtime.store is store, names, node

    store = lg.module("store.memory").InMemoryStore()
    builder = lg.StateGraph(lg.MessagesState, Context).add_node(tool_node(lg, keep, look)).add_edge(START, "tools")
    input = {"messages": [calling(call("keep"), call("look", "2"))]}
    chunks = lg.stream(builder.compile(store=store), input, stream_mode=["custom", "updates"], context=Context("Ada"))
    return chunks, store.get(("notes",), "thread").value, outcome(lg.invoke, builder.compile(), input)


@parity
def test_commands(lg):
    def ok(id="1"):
        return ToolMessage("ok", tool_call_id=id)

    command = lg.Command
    replies = [
        *(command(update={"messages": [ok()]}, goto="a"), command(update=[ok()]), command(goto="a")),
        *(command(update={"value": 1}), command(update={"messages": [ok("other")]})),
        command(update={"messages": [{"role": "tool", "content": "ok", "tool_call_id": "1"}]}),
        command(update={"messages": [RemoveMessage(id=lg.REMOVE_ALL_MESSAGES)]}),
        command(graph=command.PARENT, update={"value": 1}, goto="a"),
        command(graph=command.PARENT, goto=[lg.Send("a", 1)]),
        *([command(update={"value": 1}), ok()], [command(update={"messages": [ok()]}), command(goto="a")]),
        *([command(update={"value": 1})], [ok(), ok()], [ok()], ok()),
    ]

    def reply(index: int):
        """Replies."""
        return replies[index]

    node, plain_call = tool_node(lg, reply, add), call("add", "2", a=1, b=1)
    messages = [[calling(call("reply", index=index), plain_call)] for index in range(len(replies))]
    hand_offs = answers(lg, node, call("reply", index=8), plain_call, call("reply", "3", index=8))
    return hand_offs, [[output_of(lg, node, input) for input in (each, {"messages": each})] for each in messages]


@parity
def test_a_command_whose_update_is_a_dataclass(lg):
    @dataclass
    class Update:
        messages: list

    def reply():
        """Replies."""
        return lg.Command(update=Update([ToolMessage("ok", tool_call_id="1", name="reply")]))

    graph = lg.chain(lg.MessagesState, tools=tool_node(lg, reply)).compile()
    return told(lg.invoke(graph, {"messages": [calling(call("reply"))]})["messages"][1:])


@parity
def test_a_tool_hands_off_to_a_node_of_the_parent(lg):
    def hand_off(id: Annotated[str, InjectedToolCallId]):
        """Hands off."""
        update = {"messages": [ToolMessage("over", tool_call_id=id)]}
        return lg.Command(graph=lg.Command.PARENT, goto="expert", update=update)

    builder = lg.chain(lg.MessagesState, front=lg.chain(lg.MessagesState, tools=tool_node(lg, hand_off)).compile())
    builder.add_node("expert", lambda state: {"messages": [AIMessage("here")]})
    return lg.stream(builder.compile(), {"messages": [calling(call("hand_off"))]}, stream_mode=["updates", "values"])


@parity
def test_a_question_from_a_tool(lg):
    def confirm():
        """Asks twice."""
        return [lg.interrupt("sure?"), lg.interrupt("really?")]

    builder = lg.chain(lg.MessagesState, tools=tool_node(lg, confirm, add, handle_tool_errors=True))
    input = {"messages": [calling(call("confirm"), call("add", "2", a=1, b=1))]}
    return lg.everything(builder, input, lg.Command(resume="yes"), lg.Command(resume="quite"))


@parity
def test_wrappers(lg):
    def changed(request):
        if request.tool is None:
            return request.override(tool=tool(add))
        return request.override(tool_call={**request.tool_call, "args": {"a": len(request.state), "b": 10}})

    def twice(request, execute):
        execute(request)
        return execute(changed(request))

    async def atwice(request, execute):
        await execute(request)
        return await execute(changed(request))

    def refuse(request, execute):
        return ToolMessage("refused", tool_call_id=request.runtime.tool_call_id)

    def crash(request, execute):
        raise KeyError("wrapper")

    options = [{"wrap_tool_call": each} for each in (twice, refuse, crash)]
    options += [{"wrap_tool_call": refuse, "awrap_tool_call": atwice}, {"awrap_tool_call": atwice}]
    options.append({"wrap_tool_call": crash, "handle_tool_errors": True})
    calls = call("add", a=1, b=2), call("absent", "2", a=3, b=4)
    return [answers(lg, tool_node(lg, add, **each), *calls) for each in options]


@parity
def test_tools_condition(lg):
    class Model(BaseModel):
        messages: list

    condition, asking = lg.module("prebuilt").tools_condition, [calling(call("add"))]
    states = [asking, {"messages": asking}, Model(messages=asking), [AIMessage("done")], [HumanMessage("hi")], {}]
    return [outcome(condition, state) for state in states], condition({"chat": asking}, messages_key="chat")


@parity
def test_validation_node(lg):
    class Pick(BaseModel):
        number: int

    validation = lg.module("prebuilt").ValidationNode
    message = calling(call("Pick", number="7"), call("Pick", "2", number="x"), call("add", "3", a=1, b=2))
    nodes = [validation([Pick, add]), validation([Pick, tool(add)], format_error=lambda *details: details[1]["id"])]
    marks = [each.additional_kwargs for each in nodes[0].invoke([message])]
    return marks, [output_of(lg, node, input) for node in nodes for input in ([message], {"messages": [message]})]
