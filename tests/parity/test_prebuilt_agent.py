"""`create_react_agent`."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool

from tests.engine.prebuilt.scripted import ScriptedModel, add, call, calling, fail
from tests.parity.sides import THREAD, assert_same, async_parity, outcome, parity

HI = {"messages": [HumanMessage("hi")]}
SUM = call("add", a=1, b=2)


@tool(return_direct=True)
def leave():
    """Ends the conversation."""
    return "bye"


def agent(lg, model, tools=(add,), **options):
    return lg.module("prebuilt").create_react_agent(model, tools, **options)


def scripted(*turns):
    return ScriptedModel(replies=[*(calling(*calls) for calls in turns), AIMessage("done")])


def run(lg, *turns, config=THREAD, **options):
    model = scripted(*turns)
    graph = agent(lg, model, checkpointer=lg.InMemorySaver(), **options)
    chunks = lg.stream(graph, HI, config, stream_mode=["updates", "values", "messages"])
    names = [message.name for message in lg.state(graph).values["messages"]]
    return chunks, lg.history(graph), model.heard, names


def test_shapes():
    def scenario(lg):
        shapes = []
        hooks = [None, lambda state: None]
        for tools, before, after, schema in product([[], [add], [add, leave]], hooks, hooks, [None, {"title": "S"}]):
            options = {"pre_model_hook": before, "post_model_hook": after, "response_format": schema}
            drawn = agent(lg, scripted(), tools, **options).get_graph()
            shapes.append([list(drawn.nodes), sorted(map(tuple, drawn.edges), key=str)])
        return shapes

    assert_same(scenario, False)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_loop(is_async, version):
    turns = [SUM], [call("add", "2", a="x")], [call("absent", "3")]
    assert_same(lambda lg: run(lg, *turns, version=version, name="sums", prompt="Be exact."), is_async)


@parity
def test_parallel_calls(lg):
    models = {version: scripted([SUM, call("add", "2", a=3, b=4)]) for version in ("v1", "v2")}
    graphs = [agent(lg, model, version=version, checkpointer=lg.InMemorySaver()) for version, model in models.items()]
    return [(lg.invoke(graph, HI), lg.history(graph)) for graph in graphs]


@parity
def test_every_view_of_version_one(lg):
    return lg.everything(agent(lg, scripted([SUM]), version="v1").builder, HI)


@parity
def test_prompts(lg):
    def with_config(state, config, store):
        return [SystemMessage(f"{config['configurable']['thread_id']} {store}"), *state["messages"]]

    template = ChatPromptTemplate([("system", "{remaining_steps} steps are left"), ("placeholder", "{messages}")])
    prompts = [None, "text", SystemMessage("message"), lambda state: "only this", with_config, template]
    return [run(lg, prompt=prompt) for prompt in prompts], outcome(agent, lg, scripted(), prompt=3)


@parity
def test_a_model_chosen_at_each_step(lg):
    @dataclass
    class Context:
        model: str

    models = {"small": scripted(), "large": scripted([SUM])}
    graph = agent(lg, lambda state, runtime: models[runtime.context.model], context_schema=Context, response_format={})
    return [lg.invoke(graph, HI, context=Context(name)) for name in models], models["large"].heard


@async_parity
def test_async_prompt_model_and_tool(lg):
    model = scripted([call("wait")])

    async def choose(state, runtime):
        return model

    async def prompt(state):
        return ["first", *state["messages"]]

    async def wait():
        """Waits."""
        return "waited"

    return lg.invoke(agent(lg, choose, [wait], prompt=prompt), HI), model.heard


@parity
def test_binding_tools(lg):
    def heard(bound, given):
        model = scripted()
        lg.invoke(agent(lg, model if bound is None else model.bind_tools(bound), given), HI)
        return model.heard

    adding, search = tool(add), {"type": "web_search"}
    cases = [([adding], [add]), ([leave], [add]), ([adding, leave], [add]), (None, []), (None, [search, add])]
    cases += [([adding, search], [add, search]), (None, lg.module("prebuilt").ToolNode([add]))]
    return [outcome(heard, *case) for case in cases]


@parity
def test_structured_response(lg):
    formats = [{"title": "S"}, ("Fill it in.", {"title": "S"})]
    return [
        run(lg, *turns, response_format=each, tools=tools)
        for each in formats
        for turns, tools in [([[SUM]], [add]), ([], [])]
    ]


@parity
def test_hook_before_the_model(lg):
    def shorten(state):
        return {"llm_input_messages": [HumanMessage(f"{len(state['messages'])} so far")]}

    def remind(state):
        return {"messages": [HumanMessage("remember")]}

    return [run(lg, [SUM], pre_model_hook=hook) for hook in (shorten, remind)]


@parity
def test_hook_after_the_model(lg):
    def refuse_first(state):
        calls = state["messages"][-1].tool_calls
        return {"messages": [ToolMessage("refused", tool_call_id=each["id"]) for each in calls[:1]]}

    return [run(lg, calls, post_model_hook=refuse_first) for calls in ([SUM], [SUM, call("add", "2", a=3, b=4)])]


@parity
def test_return_direct(lg):
    turns = [[call("leave")], [SUM, call("leave", "2")], [SUM]]
    cases = product(turns, ["v1", "v2"])
    return [lg.invoke(agent(lg, scripted(calls), [add, leave], version=each), HI) for calls, each in cases]


@parity
def test_running_out_of_steps(lg):
    turns = [SUM], [call("add", "2", a=1, b=1)]
    return [run(lg, *turns, config={**THREAD, "recursion_limit": limit}) for limit in (2, 3, 4, 6)]


@parity
def test_state_schemas(lg):
    states = lg.module("prebuilt.chat_agent_executor")

    class AsDict(states.AgentState):
        user: str

    class AsModel(states.AgentStatePydantic):
        user: str

    def look(state: Annotated[Any, lg.module("prebuilt").InjectedState]):
        """Looks."""
        return type(state).__name__, {key: value for key, value in sorted(dict(state).items()) if "messages" not in key}

    def result(schema, **options):
        graph = agent(lg, scripted([call("look")]), [look], state_schema=schema, **options)
        return lg.invoke(graph, {**HI, "user": "Ada"})

    options = [{}, {"version": "v1"}, {"pre_model_hook": lambda state: {"llm_input_messages": [HumanMessage("x")]}}]
    options.append({"response_format": {"title": "S"}})
    return [outcome(result, schema, **each) for schema in (AsDict, AsModel, lg.MessagesState) for each in options]


@parity
def test_editing_a_call_before_it_runs(lg):
    graph = agent(lg, scripted([SUM]), checkpointer=lg.InMemorySaver(), interrupt_before=["tools"])
    asked = lg.invoke(graph, HI)["messages"][-1]
    lg.update(graph, {"messages": [asked.model_copy(update={"tool_calls": [call("add", a=20, b=22)]})]})
    return lg.state(graph).next, lg.invoke(graph, None)


@parity
def test_questions_from_parallel_calls(lg):
    def confirm(what: str):
        """Asks."""
        return lg.interrupt(what)

    model = scripted([call("confirm", what="a"), call("confirm", "2", what="b")])
    graph = agent(lg, model, [confirm], checkpointer=lg.InMemorySaver())
    questions = sorted(lg.invoke(graph, HI)["__interrupt__"], key=lambda each: each.value)
    return questions, lg.invoke(graph, lg.Command(resume={each.id: each.value.upper() for each in questions}))


@parity
def test_an_agent_as_a_tool_of_another(lg):
    def confirm():
        """Asks."""
        return lg.interrupt("sure?")

    inner = agent(lg, scripted([call("confirm")]), [confirm], name="inner")

    def delegate():
        """Delegates."""
        return inner.invoke(HI)["messages"][-2].content

    outer = agent(lg, scripted([call("delegate")]), [delegate], checkpointer=lg.InMemorySaver())
    return lg.invoke(outer, HI), lg.invoke(outer, lg.Command(resume="yes"))


@parity
def test_mistakes(lg):
    return [
        outcome(lg.invoke, agent(lg, scripted()), {"messages": [calling(SUM), "never mind"]}),
        outcome(lg.invoke, agent(lg, scripted([call("fail")]), [fail]), HI),
        outcome(agent, lg, scripted(), version="v3"),
    ]


def test_the_records_for_inboxes():
    names = ["ActionRequest", "HumanInterrupt", "HumanInterruptConfig", "HumanResponse"]
    assert_same(
        lambda lg: [list(getattr(lg.module("prebuilt.interrupt"), each).__annotations__) for each in names], False
    )
