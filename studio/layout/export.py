"""Writes a graph as a picture or as text, with its subgraphs closed."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from engine.constants import END, START
from engine.worker.protocol.shape import GraphShape
from studio.errors import StepgraphError, WrongCall
from studio.files import write_atomically
from studio.layout.diagram import Diagram, diagram_of, estimated_width
from studio.layout.dot_source import free_source, pinned_source
from studio.layout.drawing import draw, within
from studio.layout.geometry import Box
from studio.layout.graphviz import Graphviz, GraphvizStopped
from studio.layout.placing import ARRANGING_SECONDS, place

_PAINTING_SECONDS = 60
_LONGEST_PNG_SIDE = 8000


def export_graph(shape: GraphShape, path: Path, editable: Collection[str]) -> None:
    """The suffix of `path` chooses the format. `editable` holds the ids of the nodes that can be edited."""
    diagram = diagram_of(shape, estimated_width, closed={(node.id,) for node in shape.nodes})
    try:
        match path.suffix.lower():
            case ".svg" | ".png" as suffix:
                content = _picture(diagram, suffix[1:])
            case ".dot":
                content = free_source(diagram).encode()
            case ".mmd":
                content = _mermaid(diagram).encode()
            case ".json":
                content = _json(shape, editable).encode(errors="backslashreplace")
            case _:
                raise WrongCall(f"{path}: unknown format. End the name with .svg, .png, .dot, .mmd or .json.")
    except GraphvizStopped as error:
        raise StepgraphError(f"{path}: Graphviz could not paint this graph. Export it as .dot or .mmd.") from error
    write_export(path, content)


def png_scale(area: Box) -> float:
    return min(2, _LONGEST_PNG_SIDE / max(area.width, area.height))


def write_export(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise StepgraphError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


def _picture(diagram: Diagram, output_format: str) -> bytes:
    with Graphviz(ARRANGING_SECONDS) as graphviz:
        positions = place(diagram, {}, graphviz)
    drawing = draw(diagram, positions, hurry=within(_PAINTING_SECONDS))
    scale = png_scale(drawing.bounds) if output_format == "png" else 1
    with Graphviz(_PAINTING_SECONDS) as graphviz:
        return graphviz.render(pinned_source(drawing, scale), "nop2", output_format)


def _json(shape: GraphShape, editable: Collection[str]) -> str:
    nodes = [{"id": name, "editable": name in editable} for name in (START, *(node.id for node in shape.nodes), END)]
    edges = [
        {"source": edge.source, "target": edge.target, "conditional": edge.conditional, "label": edge.label}
        for edge in shape.edges
    ]
    return json.dumps({"nodes": nodes, "edges": edges}, indent=2, ensure_ascii=False) + "\n"


def _mermaid(diagram: Diagram) -> str:
    # Numbered, because Mermaid's ids allow few characters and must not be words such as `end`.
    names = {path: f"n{index}" for index, path in enumerate(diagram.cards)} | {diagram.start: START, diagram.end: END}
    outlines = {"node": "({})", "terminal": "([{}])", "subgraph": "[[{}]]"}
    lines = [
        names[path] + outlines[card.kind].format(_mermaid_text(card.title)) for path, card in diagram.cards.items()
    ]
    for link in diagram.links.values():
        arrow = "-->" if link.style == "solid" else "-.->"
        label = f"|{_mermaid_text(link.label)}|" if link.label else ""
        lines.append(f"{names[link.source]} {arrow}{label} {names[link.target]}")
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def _mermaid_text(text: str) -> str:
    """Mermaid reads Markdown and HTML even inside quotes, so punctuation goes as numeric entities."""
    escaped = re.sub(r"[^\w ,]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", text)
    return f'"{escaped or " "}"'
