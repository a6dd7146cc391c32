"""The kinds of node on the palette. Their code is in `resources/nodes/<key>.<state kind>.tmpl`."""

from dataclasses import dataclass
from typing import Literal

from studio.bundled import RESOURCES

StateKind = Literal["keyed", "messages", "plain"]
"""A node's result updates keyed state, and replaces a plain `dict`. "messages" is keyed state with a chat in it."""


@dataclass(frozen=True)
class NodeTemplate:
    key: str
    title: str
    default_name: str
    imports: tuple[tuple[str, str], ...] = ()
    """Pairs of a module of `langgraph` or `engine` and a name in it, which the code spells `$name`."""

    def code(self, state: StateKind) -> str:
        particular = RESOURCES / "nodes" / f"{self.key}.{state}.tmpl"
        file = particular if particular.exists() else particular.with_name(f"{self.key}.keyed.tmpl")
        return file.read_text(encoding="utf-8")


NODE_TEMPLATES = (
    NodeTemplate("function", "Function", "new_node"),
    NodeTemplate("human_input", "Human input", "ask_human", imports=(("types", "interrupt"),)),
)
