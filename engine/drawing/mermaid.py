"""Writes a drawing as Mermaid. Where all names are plain, the text is the same as LangGraph's."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml  # type: ignore[import-untyped]
from langchain_core.runnables.graph import CurveStyle, Edge, Graph, Node, NodeStyles

from .nesting import Box, nest, notes_on

_KEYWORD = re.compile(
    r"(end|graph|subgraph|flowchart|style|linkStyle|class|classDef|click|call|href|default|interpolate|_self|_blank"
    r"|_parent|_top)\b"
)
_NOT_IN_IDS = re.compile(r"[^A-Za-z0-9_-]|-(?![A-Za-z0-9])|^-")
# Mermaid reads its own syntax, Markdown and HTML in labels. Some marks are harmless between two letters.
# A line with "direction TB" anywhere in it is taken for that statement.
_NOT_IN_LABELS = re.compile(r"[^\w ,=?'-]|(?<![^\W_])[_-]|[_-](?![^\W_])|==|(?<=direction) ")
_NOT_IN_NOTES = re.compile(r"[^\w ,=.-]|(?<=direction) ")


def mermaid_text(
    graph: Graph, styles: NodeStyles | None, curve: CurveStyle, words_per_line: int, frontmatter: dict[str, Any]
) -> str:
    """With no styles, there is no front matter, and a node is declared only if its edges would not show it."""
    lines = list(_Writer(graph, styles is not None, words_per_line).lines(nest(graph)))
    heading = ""
    if styles:
        config = frontmatter.get("config", {})
        config = {**config, "flowchart": {**config.get("flowchart", {}), "curve": curve.value}}
        heading = f"---\n{yaml.dump({**frontmatter, 'config': config})}---\n"
        lines += [f"classDef {name} {style}" for name, style in vars(styles).items()]
    return f"{heading}graph TD;\n" + "".join(f"\t{line}\n" for line in lines)


class _Writer:
    def __init__(self, graph: Graph, styled: bool, words_per_line: int) -> None:
        self._styled, self._words_per_line = styled, words_per_line
        self._uses: Counter[str] = Counter()
        self._ids = {id: self._new_id(id) for id in graph.nodes}
        self._linked = {id for edge in graph.edges for id in edge[:2]}
        ends = {"first": graph.first_node(), "last": graph.last_node()}
        self._classes = {node.id: name for name, node in ends.items() if node and styled}

    def lines(self, box: Box) -> Iterator[str]:
        for node in box.nodes:
            if self._styled or self._ids[node.id] != node.name or node.id not in self._linked:
                yield self._node(node)
        yield from map(self._edge, box.edges)
        for name, inner in box.boxes.items():
            id = self._new_id(name)
            yield f"subgraph {id}" if id == name else f"subgraph {id}[{_label(name)}]"
            yield from self.lines(inner)
            yield "end"

    def _node(self, node: Node) -> str:
        # Markdown would read `__start__` as bold.
        label = f"<p>{node.name}</p>" if re.fullmatch(r"__[a-z]+__", node.name) else _label(node.name)
        if notes := notes_on(node):
            text = "\n".join(_NOT_IN_NOTES.sub(_entities, note) for note in notes)
            label += f"<hr/><small><em>{text}</em></small>"
        id = self._ids[node.id]
        return f"{id}([{label}]):::{self._classes[node.id]}" if node.id in self._classes else f"{id}({label})"

    def _edge(self, edge: Edge) -> str:
        arrow = "-.->" if edge.conditional else "-->"
        if edge.data is not None:
            words, size = _label(str(edge.data)).split(" "), self._words_per_line
            text = "&nbsp<br>&nbsp".join(" ".join(words[at : at + size]) for at in range(0, len(words), size))
            arrow = f"-. &nbsp;{text}&nbsp; .->" if edge.conditional else f"-- &nbsp;{text}&nbsp; -->"
        return f"{self._ids[edge.source]} {arrow} {self._ids[edge.target]};"

    def _new_id(self, name: str) -> str:
        id = _NOT_IN_IDS.sub(lambda found: f"\\{ord(found[0]):x}", name)
        id = f"n_{id}" if not id or _KEYWORD.match(id) else id
        self._uses[id] += 1
        return id if self._uses[id] == 1 else self._new_id(f"n{self._uses[id]}_{name}")


def _label(text: str) -> str:
    return _NOT_IN_LABELS.sub(_entities, text) if text.strip() else "#32;"


def _entities(found: re.Match[str]) -> str:
    return "".join(f"#{ord(character)};" for character in found[0])
