"""The kinds of node on the palette. Their code is in `resources/nodes/<key>.<state kind>.tmpl`.

In it, `$function` is the node's function and `$parameters` its parameters. A name from `IMPORTS` is imported.
"""

from dataclasses import dataclass
from typing import Literal

from studio.bundled import RESOURCES

StateKind = Literal["keyed", "messages", "plain"]
"""A node's result updates keyed state, and replaces a plain `dict`. "messages" is keyed state with a chat in it."""

IMPORTS = {
    "END": "langgraph.graph",
    "START": "langgraph.graph",
    "MessagesState": "langgraph.graph",
    "StateGraph": "langgraph.graph",
    "ToolNode": "langgraph.prebuilt",
    "Send": "langgraph.types",
    "interrupt": "langgraph.types",
    "Literal": "typing",
    "TypedDict": "typing",
}


@dataclass(frozen=True)
class NodeTemplate:
    key: str
    title: str
    default_name: str
    writes: str | None = None
    """The key, spelled `$key`, that is added for the node's result where the state has keys but no chat."""


NODE_TEMPLATES = (
    NodeTemplate("function", "Function", "new_node"),
    NodeTemplate("model_call", "Model call", "call_model", writes="reply"),
    NodeTemplate("tools", "Tools", "tools", writes="tool_result"),
    NodeTemplate("human_input", "Human input", "ask_human", writes="answer"),
    NodeTemplate("router", "Router", "decide"),
    NodeTemplate("fan_out", "Fan-out", "fan_out"),
    NodeTemplate("subgraph", "Subgraph", "subgraph"),
)
SUBGRAPH_STEP = "step"


def worker_of(fan_out: str) -> str:
    """The node that a fan-out sends its items to."""
    return f"{fan_out}_item"


def template_code(name: str, state: StateKind) -> str:
    particular = RESOURCES / "nodes" / f"{name}.{state}.tmpl"
    file = particular if particular.exists() else particular.with_name(f"{name}.keyed.tmpl")
    return file.read_text(encoding="utf-8")
