"""A graph in the DOT language: either for any Graphviz to arrange, or pinned to one of our drawings."""

import html
from collections.abc import Iterator

from engine.worker.protocol.shape import NodePath
from studio.layout.diagram import NAME, QUIET, Card, Diagram, Link, estimated_width
from studio.layout.drawing import Drawing
from studio.layout.geometry import Box, Curve, Point
from studio.layout.graphviz import POINTS_PER_INCH
from studio.palette import LIGHT
from studio.printable import one_line

_FONT = "Inter,Helvetica,Arial,sans-serif"


def free_source(diagram: Diagram) -> str:
    names = {path: _quoted(path[-1]) for path in diagram.cards}
    nodes = (f"{names[path]} [{_look(card)}, label={_text(card.title)}]" for path, card in diagram.cards.items())
    edges = (
        f"{names[link.source]} -> {names[link.target]} [style={link.style}{_edge_label(link)}]"
        for link in diagram.links.values()
    )
    return _digraph('node [margin="0.2,0.1"]', *nodes, *edges)


def pinned_source(drawing: Drawing, scale: float) -> str:
    """For the `nop2` program, which paints nodes and edges where it is told to."""
    return _digraph(
        f"graph [outputorder=edgesfirst, dpi={scale * POINTS_PER_INCH:.2f}]",
        "node [fixedsize=true, margin=0]",
        *_pinned_statements(drawing),
    )


def _pinned_statements(drawing: Drawing) -> Iterator[str]:
    names: dict[NodePath, str] = {path: f"node{index}" for index, path in enumerate(drawing.cards)}
    for path, card in drawing.cards.items():
        yield f"{names[path]} [{_look(card)}, {_pinned(drawing.boxes[path])}, label={_card_label(card)}]"
    for index, ((source, target), route) in enumerate(drawing.routes.items()):
        *line, arrow = route.curves
        yield f'{names[source]} -> {names[target]} [style={route.link.style}, pos="e,{_xy(arrow.end)} {_spline(line)}"]'
        if route.label:
            yield _pill(f"label{index}", route.link.label, route.label)
    for path, stub in drawing.stubs.items():
        yield _pill(f"{names[path]}unknown", "?", stub.mark)
        yield f'{names[path]} -> {names[path]}unknown [style=dashed, dir=none, pos="{_spline([stub.curve])}"]'


def _digraph(*statements: str) -> str:
    defaults = (
        f'graph [bgcolor="{LIGHT.canvas}", pad=0.35]',
        f'node [shape=box, style="rounded,filled", fillcolor="{LIGHT.card}", color="{LIGHT.border}"]',
        f'node [fontname="{_FONT}", fontsize={NAME.pixels}, fontcolor="{LIGHT.text}"]',
        f'edge [fontname="{_FONT}", fontsize={QUIET.pixels}, fontcolor="{LIGHT.quiet}"]',
        f'edge [color="{LIGHT.quiet}", penwidth=1.3, arrowsize=0.75]',
    )
    return "digraph {\n" + "".join(f"  {statement};\n" for statement in (*defaults, *statements)) + "}\n"


def _look(card: Card) -> str:
    if card.kind == "terminal":
        return f'fillcolor="{LIGHT.panel}", fontcolor="{LIGHT.quiet}", fontsize={QUIET.pixels}'
    if card.kind == "subgraph":
        return f'style="rounded,filled,dashed", fillcolor="{LIGHT.violet_wash}", color="{LIGHT.violet}"'
    return f'fillcolor="{LIGHT.card}"'


def _card_label(card: Card) -> str:
    summary = card.summary[:80]
    while estimated_width(summary, QUIET) > card.width:
        summary = summary[:-2] + "…"
    rows = [f"<b>{_markup(card.title)}</b>"]
    if summary:
        rows.append(f'<font point-size="{QUIET.pixels}" color="{LIGHT.quiet}">{_markup(summary)}</font>')
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>'


def _edge_label(link: Link) -> str:
    return f", label={_text(link.label)}" if link.label else ""


def _pill(name: str, text: str, box: Box) -> str:
    look = f'fillcolor="{LIGHT.canvas}", fontcolor="{LIGHT.quiet}", fontsize={QUIET.pixels}'
    return f"{name} [{look}, {_pinned(box)}, label={_text(text)}]"


def _pinned(box: Box) -> str:
    return (
        f'pos="{_xy(box.centre)}", width={box.width / POINTS_PER_INCH:.3f}, height={box.height / POINTS_PER_INCH:.3f}'
    )


def _spline(curves: list[Curve]) -> str:
    points = (curves[0].start, *(point for curve in curves for point in curve[1:]))
    return " ".join(map(_xy, points))


def _xy(point: Point) -> str:
    return f"{point.x:.1f},{-point.y:.1f}"


def _quoted(name: str) -> str:
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{one_line(escaped)}"'


def _text(text: str) -> str:
    """Graphviz expands entities and backslash codes even in a plain label."""
    return _quoted(text.replace("&", "&amp;"))


def _markup(text: str) -> str:
    # Graphviz rejects an element with no content.
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;") or " "
