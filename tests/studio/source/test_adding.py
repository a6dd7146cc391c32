from itertools import pairwise

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from engine.constants import END, START
from studio.source.edits import AddBranch, AddEdge, AddNode, AddRouter, RemoveNode
from studio.source.edits.templates import NODE_TEMPLATES
from studio.source.planning import plan_edits

SIMPLE = """
    builder = StateGraph(State)
    builder.add_node("a", a)

    builder.add_edge(START, "a")

    graph = builder.compile()
"""


def test_a_node_and_its_edge_go_beside_their_kind(script):
    script.write(SIMPLE)
    script.edit(AddNode("review"), AddEdge("a", "review"))
    assert script.text[script.text.index("def a(") :] == (
        "def a(state):\n    return {}\n\n\n"
        "def review(state: State) -> dict[str, object]:\n"
        '    """Return the keys of the state to update."""\n    return {}\n\n\n'
        "def b(state):\n    return {}\n\n\n"
        'builder = StateGraph(State)\nbuilder.add_node("a", a)\nbuilder.add_node("review", review)\n\n'
        'builder.add_edge(START, "a")\nbuilder.add_edge("a", "review")\n\ngraph = builder.compile()\n'
    )


@pytest.mark.parametrize(
    ("entry", "edge", "expected"),
    [
        ("set_entry_point('a')", (START, "b"), ["+g.set_entry_point('b')"]),
        ("add_edge('__start__', 'a')", ("a", END), ["+g.add_edge('a', '__end__')"]),
        ("add_edge('__start__', end_key='a')", ("a", "b"), ["+g.add_edge('a', end_key='b')"]),
        (
            "set_entry_point('a')",
            ("a", END),
            [
                "-from langgraph.graph import StateGraph",
                "+from langgraph.graph import END, StateGraph",
                "+g.add_edge('a', END)",
            ],
        ),
    ],
)
def test_an_edge_is_spelled_as_the_file_spells_them(script, entry, edge, expected):
    nodes = "g = StateGraph(dict)\ng.add_node('a', lambda s: s)\ng.add_node('b', lambda s: s)\n"
    script.write(f"{nodes}g.{entry}\ngraph = g.compile()\n", header="from langgraph.graph import StateGraph\n")
    assert script.edit(AddEdge(*edge)) == expected


@pytest.mark.parametrize(
    ("header", "prefix"), [("from langgraph.graph import *\n", ""), ("import langgraph.graph as lg\n", "lg.")]
)
def test_end_is_not_imported_where_it_is_within_reach(script, header, prefix):
    code = f'g = {prefix}StateGraph(dict)\ng.add_node("a", lambda s: s)\ng.add_edge({prefix}START, "a")\n'
    script.write(f"{code}graph = g.compile()\n", header)
    assert script.edit(AddEdge("a", END)) == [f'+g.add_edge("a", {prefix}END)']


def test_a_chain_gains_links_and_keeps_implicit_names(script):
    script.write("""
        graph = (
            StateGraph(State)
            .add_node(a)  # first
            .add_edge(START, "a")
            .compile()
        )
    """)
    changed = script.edit(AddNode("c"), AddNode("two words"), AddEdge("a", "c"))
    assert changed[-3:] == ["+    .add_node(c)", '+    .add_node("two words", two_words)', '+    .add_edge("a", "c")']


def test_names_held_in_constants_are_used(script):
    script.path.with_name("shared_names.py").write_text("SECOND = 'b'")
    script.write("""
        import shared_names
        class Nodes:
            FIRST = "a"
        builder = StateGraph(State)
        builder.add_node(Nodes.FIRST, a)
        builder.add_node(shared_names.SECOND, b)
        builder.add_edge(START, Nodes.FIRST)
        graph = builder.compile()
    """)
    assert script.edit(AddEdge("a", "b")) == ["+builder.add_edge(Nodes.FIRST, shared_names.SECOND)"]


def test_a_class_of_methods_gains_a_method(script):
    script.write("""
        class Agent:
            def __init__(self):
                self.builder = StateGraph(State)
                self.wire()
                self.graph = self.builder.compile()

            def wire(self):
                self.builder.add_node("think", self.think)
                self.builder.add_edge(START, "think")

            def think(self, state):
                return {}

        graph = Agent().graph
    """)
    changed = script.edit(AddNode("graph"))
    assert '+        self.builder.add_node("graph", self.graph_2)' in changed
    assert "+    def graph_2(self, state: State) -> dict[str, object]:" in changed


def test_a_subgraph_is_edited_though_its_variable_is_used_again(script):
    script.write("""
        builder = StateGraph(State)
        builder.add_node("a", a)
        builder.add_edge(START, "a")
        inner = builder.compile()
        builder = StateGraph(State)
        builder.add_node("a", inner)
        builder.add_edge(START, "a")
        graph = builder.compile()
    """)
    plan_edits(script.shape().nodes[0].subgraph, [AddNode("c")]).apply()
    (outer,) = script.shape().nodes
    assert [node.id for node in outer.subgraph.nodes] == ["a", "c"]


@pytest.mark.parametrize("template", NODE_TEMPLATES, ids=lambda template: template.key)
@pytest.mark.parametrize(
    "state",
    [
        "from typing import TypedDict\nclass State(TypedDict):\n    x: int",
        "from dataclasses import dataclass\n@dataclass\nclass State:\n    x: int",
        "from pydantic import BaseModel\nclass State(BaseModel):\n    x: int",
        "from langgraph.graph import MessagesState\nclass State(MessagesState):\n    x: int",
        "State = dict",
    ],
)
def test_each_template_runs_at_once_and_keeps_the_state(script, template, state):
    code = "builder = StateGraph(State)\nbuilder.add_edge(START, END)\ngraph = builder.compile()\n"
    script.write(f"{state}\n{code}", header="from langgraph.graph import END, START, StateGraph\n")
    script.edit(AddNode(template.default_name, template.key), AddEdge(START, template.default_name))
    graph = script.graph().builder.compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    values = graph.invoke({"x": 7}, thread)
    assert ("__interrupt__" in values) == (template.key == "human_input")
    if "__interrupt__" in values:
        values = graph.invoke(Command(resume="yes"), thread)
        assert "yes" in str(values)
    assert values["x"] == 7


@pytest.mark.parametrize("package", ["langgraph", "engine"])
@pytest.mark.parametrize("state", ["MessagesState", "Keyed", "dict"])
def test_the_whole_palette_runs_in_a_row_in_a_class(script, package, state):
    script.write(f"""
        from langgraph.graph import MessagesState
        class Keyed(TypedDict):
            messages: list
        class App:
            def first(self, state):
                return state
            def build(self):
                return StateGraph({state}).add_node(self.first).add_edge(START, "first").compile()
        graph = App().build()
    """)
    names = ["function", "tools", "model_call", "subgraph", "router", "fan_out"]
    edges = [AddEdge(*pair) for pair in pairwise(["first", *names])]
    script.edit(*(AddNode(name, name) for name in names), *edges)
    script.path.write_text(script.text.replace("langgraph", package))
    steps = [name for update in script.graph().stream({"messages": [("user", "hi")]}) for name in update]
    assert steps == ["first", *names, "fan_out_item", "fan_out_item"]
    assert "Stand-in" in str(script.graph().invoke({"messages": []}))


@pytest.mark.parametrize("package", ["langgraph", "engine"])
def test_a_model_call_uses_the_files_model_and_tools_answer_it(script, package):
    script.write("""
        from langchain_core.language_models import GenericFakeChatModel as Fake
        from langchain_core.messages import AIMessage
        from langgraph.graph import MessagesState
        def load_chat_model():
            call = {"name": "count_words", "args": {"text": "one two"}, "id": "1"}
            return Fake(messages=iter([AIMessage("", tool_calls=[call])]))
        llm = load_chat_model()
        graph = StateGraph(MessagesState).add_edge(START, END).compile()
    """)
    script.edit(AddNode("ask", "model_call"), AddNode("act", "tools"), AddEdge(START, "ask"), AddEdge("ask", "act"))
    script.path.write_text(script.text.replace("langgraph", package))
    assert script.graph().invoke({"messages": ["hi"]})["messages"][-1].content == "2"


def test_an_import_comes_from_the_package_that_the_file_uses(script):
    script.write(SIMPLE)
    shape = script.shape()
    script.path.write_text(script.text.replace("langgraph", "engine"))
    assert (
        "+from engine.types import Command, Send, interrupt" in plan_edits(shape, [AddNode("c", "human_input")]).diff()
    )


def test_an_import_hides_nothing_of_the_users(script):
    script.write(SIMPLE + "    interrupt = None\n")
    changed = script.edit(AddNode("c", "human_input"))
    assert "+from langgraph.types import Command, Send, interrupt as interrupt_2" in changed


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (AddNode(" "), "needs a name"),
        (AddNode("a"), "already a node"),
        (AddNode(END), "reserved"),
        (AddNode("configurable"), "reserved"),
        (AddNode("a:b"), "cannot hold"),
        (AddNode("a|b"), "cannot hold"),
        (AddNode("c", "teapot"), "no node template"),
        (AddEdge(START, "a"), "already an edge"),
        (AddEdge("a", "z"), "no node named 'z'"),
        (AddEdge(END, "a"), "cannot leave END"),
    ],
)
def test_senseless_additions_are_refused(script, edit, reason):
    script.write(SIMPLE)
    assert reason in script.refusal(edit)[1]


def test_a_router_that_replaces_the_edge_to_end_leaves_no_unused_import(script):
    script.write("""
        g = StateGraph(State)
        g.add_node(a)
        g.add_edge(START, "a")
        g.add_edge("a", END)
        graph = g.compile()
    """)
    script.edit(AddRouter("a", ("__end__",)))
    assert "END" not in script.text


@pytest.mark.parametrize(("answer", "result"), [(True, "2"), (False, "Not allowed. The person answered: False")])
def test_human_input_before_tools_asks_to_allow_the_calls(script, answer, result):
    script.write("""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import MessagesState
        graph = StateGraph(MessagesState).add_edge(START, END).compile(InMemorySaver())
    """)
    script.edit(AddNode("ask", "human_input"), AddNode("act", "tools"), AddEdge(START, "ask"), AddEdge("ask", "act"))
    graph, thread = script.graph(), {"configurable": {"thread_id": "1"}}
    call = {"name": "count_words", "args": {"text": "one two"}, "id": "1"}
    graph.invoke({"messages": [{"role": "assistant", "content": "", "tool_calls": [call]}]}, thread)
    _, last = graph.invoke(Command(resume=answer), thread)["messages"]
    assert (last.tool_call_id, last.content) == ("1", result)


AGENT = """
    from langchain_core.messages import AIMessage
    from langgraph.graph import MessagesState
    from langgraph.prebuilt import ToolNode
    class ChatFake:
        def __init__(self, tools=()):
            self.tools = tools
        def bind_tools(self, tools):
            return ChatFake(tools)
        def invoke(self, messages):
            calls = [{"name": each.__name__, "args": {"text": "one two"}, "id": "1"} for each in self.tools]
            return AIMessage("", tool_calls=calls) if len(messages) == 1 else AIMessage(f"Got {messages[-1].content}")
    llm = ChatFake()
    def size(text: str) -> int:
        "Measure a text."
        return len(text)
    def check(state):
        return {}
    graph = StateGraph(MessagesState).add_node(check).add_node("ready", ToolNode([size])).add_edge(START, END).compile()
"""


@pytest.mark.parametrize(
    ("target", "tools", "reply"), [("act", "act", "Got 2"), ("check", "act", "Got 2"), ("ready", "ready", "Got 7")]
)
def test_a_router_from_a_model_to_tools_makes_an_agent(script, target, tools, reply):
    script.write(AGENT)
    script.edit(AddNode("ask", "model_call"), AddNode("act", "tools"), AddEdge(START, "ask"), AddEdge("check", "act"))
    script.edit(AddEdge(tools, "ask"), AddRouter("ask", (END, target)))
    assert script.graph().invoke({"messages": ["hi"]})["messages"][-1].content == reply


def test_a_model_that_has_tools_keeps_them(script):
    script.write(AGENT.replace("llm = ChatFake()", "llm = ChatFake().bind_tools([])"))
    script.edit(AddNode("ask", "model_call"), AddEdge(START, "ask"), AddRouter("ask", (END, "ready")))
    assert "llm.invoke(" in script.text


def test_a_removed_node_leaves_no_unused_import(script):
    script.write(AGENT)
    script.edit(RemoveNode("ready"))
    assert "ToolNode" not in script.text


def test_a_long_path_map_has_a_line_for_each_route(script):
    script.write(SIMPLE)
    names = ["ask_the_billing_team", "ask_the_shipping_team"]
    script.edit(*map(AddNode, names), AddRouter("a", (END, *names)))
    script.edit(AddBranch("a", "a", "again"))
    routes = ["END: END", *(f'"{name}": "{name}"' for name in names), '"again": "a"']
    assert "    route_a,\n    {\n" + "".join(f"        {each},\n" for each in routes) + "    },\n)\n" in script.text
