import asyncio
import operator
import random
from dataclasses import dataclass, field
from importlib import import_module
from typing import Annotated, Literal, NotRequired

import pytest
from langchain_core.messages import AnyMessage
from langchain_core.runnables.graph import CurveStyle, NodeStyles
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
START, END = "__start__", "__end__"


class Branching(TypedDict):
    twigs: list["Branching"]


class Typed(TypedDict):
    """A docstring becomes the description."""

    log: Annotated[list[str], operator.add]
    tree: NotRequired[Branching | None]
    mode: Literal["a", "b"]


class Chat(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], operator.add]


@dataclass
class Data:
    n: int
    text: str = "x"
    log: list[int] = field(default_factory=list)


class Model(BaseModel):
    n: int = Field(1, description="How many")
    inner: Data | None = None


def on_both(scenario):
    ours, theirs = (scenario(import_module(f"{package}.graph").StateGraph) for package in ("engine", "langgraph"))
    assert ours == theirs


def random_graph(StateGraph, chance, depth=0, prefix="n"):
    """A chain from START, so that each node is reached, with routers, loops, commands and forks beside it."""
    names = [f"{prefix}{n}" for n in range(chance.randint(2, 5))]
    builder = StateGraph(Typed).add_edge(START, names[0])
    for name, following in zip(names, [*names[1:], END], strict=True):
        inner = depth < 2 and chance.random() < 0.25
        action = random_graph(StateGraph, chance, depth + 1, f"{name}_") if inner else lambda state: {}
        other = chance.choice([each for each in (*names, END) if each not in (name, following)])
        way = chance.choice(["edge", "list", "map", "command", "fork"])
        ends = {following: "go on", other: "aside"} if way == "command" else None
        builder.add_node(name, action, destinations=ends, metadata=chance.choice([None, None, {"team": "red"}]))
        if way in ("list", "map"):
            targets = [following, other] if way == "list" else {"yes": following, "no": other}
            builder.add_conditional_edges(name, lambda state: None, targets)
        elif way != "command":
            builder.add_edge(name, following)
        if way == "fork" and following != END:
            builder.add_node(f"{name}_side", lambda state: {}).add_edge(name, f"{name}_side")
    return builder.compile(interrupt_before=[name for name in names if chance.random() < 0.2])


@pytest.mark.parametrize("xray", [False, 1, True])
@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_have_the_same_nodes_and_edges(seed, xray):
    def scenario(StateGraph):
        drawing = random_graph(StateGraph, random.Random(seed)).get_graph(xray=xray)
        nodes = [(node.id, node.name, node.metadata) for node in drawing.nodes.values()]
        kinds = [node.get("type") for node in drawing.to_json()["nodes"]]
        return nodes, kinds, drawing.edges, drawing.to_json()["edges"]

    on_both(scenario)


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_give_the_same_mermaid(seed):
    def scenario(StateGraph):
        drawing = asyncio.run(random_graph(StateGraph, random.Random(seed)).aget_graph())
        options = {
            "curve_style": CurveStyle.BASIS,
            "node_colors": NodeStyles(first="fill:red"),
            "wrap_label_n_words": 1,
        }
        styled = drawing.draw_mermaid(**options, frontmatter_config={"title": "T", "config": {"theme": "dark"}})
        return drawing.draw_mermaid(), drawing.draw_mermaid(with_styles=False), styled

    on_both(scenario)


def test_joins_handlers_and_called_subgraphs_draw_alike():
    def scenario(StateGraph):
        inner = (
            StateGraph(Typed).add_sequence([(name, lambda state: {}) for name in "pq"]).add_edge(START, "p").compile()
        )
        builder = StateGraph(Typed).add_node("a", lambda state: inner.invoke(state))
        builder.add_node("b", lambda state: {}).add_node("c", lambda state: {}, defer=True)
        graph = builder.add_edge(START, "a").add_edge(START, "b").add_edge(["a", "b"], "c").compile()
        drawings = graph.get_graph(xray=True).draw_mermaid(), inner.get_graph().draw_ascii()
        builder = StateGraph(Typed).add_node("a", lambda state: {}, error_handler=lambda state: {})
        return drawings, list(builder.add_edge(START, "a").compile().get_graph().nodes)

    on_both(scenario)


@pytest.mark.parametrize("schema", [Typed, Chat, Branching, Data, Model])
@pytest.mark.parametrize(
    "method", ["get_input_jsonschema", "get_output_jsonschema", "get_context_jsonschema", "get_config_jsonschema"]
)
def test_json_schemas_agree(schema, method):
    def scenario(StateGraph):
        return getattr(StateGraph(schema, schema).add_node("a", lambda s: {}).add_edge(START, "a").compile(), method)()

    on_both(scenario)


@pytest.mark.parametrize("schema", [Typed, Chat, Data, Model, Annotated[list, operator.add]])
def test_models_agree(schema):
    def scenario(StateGraph):
        graph = StateGraph(schema).add_node("a", lambda state: {}).add_edge(START, "a").compile()
        models = graph.get_input_schema(), graph.get_output_schema(), graph.config_schema(include=["tags"])
        return graph.InputType, graph.get_context_jsonschema(), [model.model_json_schema() for model in models]

    on_both(scenario)


def test_an_entrypoint_is_one_node_with_its_own_types():
    def describe(package):
        @import_module(f"{package}.func").entrypoint()
        def flow(n: int) -> str:
            return str(n)

        drawing = flow.get_graph()
        ways = [edge[:2] for edge in drawing.edges]
        return set(drawing.nodes), ways, flow.get_input_jsonschema(), flow.get_output_jsonschema(), flow.OutputType

    assert describe("engine") == describe("langgraph")
