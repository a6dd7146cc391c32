"""LangChain's drawable graph, made to draw offline and to keep names as text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from langchain_core.runnables.graph import CurveStyle, Graph, LabelsDict, Node, NodeStyles

from ..constants import END, START
from .mermaid import mermaid_text
from .picture import png_of


class DrawableGraph(Graph):
    # LangChain looks for the one node with no edge in, or none out, and a stray node defeats that.
    def first_node(self) -> Node | None:
        return self.nodes.get(START) or super().first_node()

    def last_node(self) -> Node | None:
        return self.nodes.get(END) or super().last_node()

    def draw_mermaid(
        self,
        *,
        with_styles: bool = True,
        curve_style: CurveStyle = CurveStyle.LINEAR,
        node_colors: NodeStyles | None = None,
        wrap_label_n_words: int = 9,
        frontmatter_config: dict[str, Any] | None = None,
    ) -> str:
        styles = (node_colors or NodeStyles()) if with_styles else None
        return mermaid_text(self, styles, curve_style, wrap_label_n_words, frontmatter_config or {})

    def draw_ascii(self) -> str:
        """Needs grandalf, which lays out one connected component at a time, and no edge from a node to itself."""
        loops = {edge.source for edge in self.edges if edge.source == edge.target}
        drawings = []
        for component in self._components():
            nodes = {id: node for id, node in self.nodes.items() if id in component}
            nodes.update({id: nodes[id].copy(name=f"{nodes[id].name} (loops)") for id in loops & component})
            edges = [edge for edge in self.edges if edge.source in component and edge.source != edge.target]
            drawings.append(Graph(nodes, edges).draw_ascii())
        return "\n\n".join(drawings)

    def draw_png(  # type: ignore[override]
        self, output_file_path: str | None = None, fontname: str | None = None, labels: LabelsDict | None = None
    ) -> bytes | None:
        png = png_of(self, NodeStyles(), font=fontname, labels=labels)
        if output_file_path is None:
            return png
        Path(output_file_path).write_bytes(png)
        return None

    def draw_mermaid_png(
        self,
        *,
        node_colors: NodeStyles | None = None,
        output_file_path: str | None = None,
        background_color: str = "white",
        padding: int = 10,
        **mermaid_options: Any,
    ) -> bytes:
        """Graphviz paints it here, in Mermaid's colours. Options for Mermaid's own renderers have no effect."""
        png = png_of(self, node_colors or NodeStyles(), background=background_color, padding=padding)
        if output_file_path is not None:
            Path(output_file_path).write_bytes(png)
        return png

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """A notebook without pygraphviz still gets Mermaid, which JupyterLab draws itself."""
        bundle: dict[str, Any] = {"text/plain": repr(self), "text/vnd.mermaid": self.draw_mermaid()}
        with suppress(ImportError):
            bundle["image/png"] = self.draw_mermaid_png()
        return bundle

    def _components(self) -> Iterator[set[str]]:
        neighbours: dict[str, set[str]] = {id: set() for id in self.nodes}
        for edge in self.edges:
            neighbours[edge.source].add(edge.target)
            neighbours[edge.target].add(edge.source)
        while neighbours:
            component, frontier = set(), {next(iter(neighbours))}
            while frontier:
                component |= frontier
                frontier = {other for id in frontier for other in neighbours.pop(id)} - component
            yield component
