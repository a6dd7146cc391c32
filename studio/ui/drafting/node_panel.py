"""The Node tab: the selected node or edge, where it comes from, and what it last did."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.constants import END
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodePath, Place
from studio.layout.diagram import last_nodes
from studio.source.reading.locks import Lock
from studio.ui.actions import Actions
from studio.ui.drafting.draft_graph import graph_at
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.node_options import OptionsForm
from studio.ui.drafting.source_queries import SourceQueries
from studio.ui.panels.cards import lock_note, place_link
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.stage import Stage
from studio.ui.widgets.parts import (
    STRETCH,
    action_button,
    column,
    empty_hint,
    holder,
    label,
    paragraph,
    replace_contents,
    row,
    scrolled,
)
from studio.ui.wording import duration, node_title
from studio.wording import counted


class NodePanel(MomentPanel):
    def __init__(
        self, session: Session, editing: Editing, stage: Stage, queries: SourceQueries, actions: Actions
    ) -> None:
        super().__init__(session)
        self._editing, self._stage = editing, stage
        self._explain = partial(lock_note, project=session.project, show_place=stage.show_place)
        self.options = OptionsForm(editing, queries, self._explain)
        self._head, self._facts = column(spacing=6), column(spacing=6)
        self._breakpoint, self._delete = action_button(actions["toggle_breakpoint"]), action_button(actions["delete"])
        buttons = row(self._breakpoint, self._delete, STRETCH)
        content = column(self._head, self.options, self._facts, 6, buttons, STRETCH, margins=(14, 14, 14, 12))
        self._content = scrolled(holder(content))
        self._hint = empty_hint("Select one node or edge on the canvas to see it here.")
        self.setLayout(column(self._content, self._hint))
        for signal in (editing.changed, stage.canvas.arranged, stage.canvas.selection_changed):
            signal.connect(self.redraw_if_visible)

    def redraw(self) -> None:
        shape, edges = self._stage.shape, self._stage.canvas.selected_edges()
        nodes = [path for path in self._stage.selected_nodes() if shape.node_at(path)]
        path = nodes[0] if len(nodes) == 1 else None
        parts: list[QWidget] = []
        if path:
            parts = self._describe_node(shape, path)
        elif len(edges) == 1 and not nodes:
            parts = self._describe_edge(shape, *edges[0])
        self.options.show_node(path if self.session.project.has_code else None)
        self.options.setEnabled(self._stage.is_editable)
        self._breakpoint.setVisible(path is not None)
        self._delete.setVisible(len(parts) > 2)
        self._content.setVisible(bool(parts))
        self._hint.setVisible(not parts)
        replace_contents(self._head, *parts[:2])
        replace_contents(self._facts, *parts[2:])

    def _describe_node(self, shape: GraphShape, path: NodePath) -> list[QWidget]:
        node, graph = shape.node_at(path), graph_at(shape, path[:-1])
        assert node
        trail = self.session.moment.trail if self.session.moment else None
        ran = ""
        if trail and path in trail.visits:
            ran = f"{counted(trail.visits[path], 'time')} up to this step, last in {duration(trail.last_seconds[path])}"
        sources = _listed([edge.source for edge in graph.edges if edge.target == node.id])
        targets = _listed([edge.target for edge in graph.edges if edge.source == node.id])
        routers = [router for router in graph.routers if router.source == node.id]
        is_known = node.targets_known and all(router.targets_known for router in routers)
        nowhere = "Nothing, so the run ends here." if is_known else "Wherever its code decides."
        return [
            paragraph(node_title(path), "title"),
            paragraph(node.summary or node.kind, "quiet"),
            *self._fact("REACHED FROM", sources or "No edge leads here."),
            *self._fact("LEADS TO", targets or nowhere),
            *self._fact("RAN", ran),
            *self._fact("LOCKED", self._editing.locks.nodes.get(path)),
            *self._fact("DEFINED AT", node.defined_at),
            *(part for router in routers for part in self._fact("ROUTER AT", router.defined_at)),
            *self._fact("ADDED AT", node.declared_at),
        ]

    def _describe_edge(self, shape: GraphShape, source: NodePath, target: NodePath) -> list[QWidget]:
        graph = graph_at(shape, source[:-1]) if len(source) == 1 or shape.node_at(source[:-1]) else GraphShape()
        edges = [edge for edge in graph.edges if (edge.source, edge.target) == (source[-1], target[-1])]
        title = paragraph(f"{node_title(source)} → {node_title(target[-1:])}", "title")
        if not edges:
            is_implied = target[-1] == END and source[-1] in last_nodes(graph)
            why = f"No edge leaves {node_title(source)}, so a run ends there." if is_implied else "A run went this way."
            return [title, paragraph(f"Nothing declares this edge. {why}", "quiet")]
        is_routed = any(edge.kind == "router" for edge in edges)
        routers = [router for router in graph.routers if is_routed and router.source == source[-1]]
        inferred = "Nothing declares this edge. It was found in a function's body."
        return [
            title,
            paragraph("\n".join(dict.fromkeys(_meaning(edge, graph) for edge in edges)), "quiet"),
            *self._fact("INFERRED", inferred if all(edge.inferred for edge in edges) else ""),
            *self._fact("LOCKED", self._editing.locks.edges.get((source[:-1], source[-1], target[-1]))),
            *(part for router in routers for part in self._fact("ROUTER AT", router.defined_at)),
            *self._fact("ADDED AT", edges[0].declared_at),
        ]

    def _fact(self, heading: str, fact: str | Place | Lock | None) -> list[QWidget]:
        if not fact:
            return []
        match fact:
            case Place():
                body = holder(row(place_link(fact, self.session.project, self._stage.show_place), STRETCH))
            case Lock():
                body = self._explain(fact)
            case _:
                body = paragraph(fact)
        return [holder(column(8, label(heading, "heading"), body, spacing=3))]


def _meaning(edge: EdgeShape, graph: GraphShape) -> str:
    source, target = node_title((edge.source,)), node_title((edge.target,))
    match edge.kind:
        case "fixed":
            return "A fixed edge: it is always taken."
        case "join":
            same_join = (edge.kind, edge.target, edge.declared_at)
            joined = [each.source for each in graph.edges if (each.kind, each.target, each.declared_at) == same_join]
            return f"Part of a join: {target} waits for all of {_listed(joined)}."
        case "router":
            routers = " or ".join(router.name for router in graph.routers if router.source == edge.source)
            return f"A conditional edge: it is taken when {routers} chooses “{edge.label or target}”."
        case "goto":
            return f"A goto: it is taken when {source} returns a Command that names {target}."


def _listed(names: list[str]) -> str:
    return ", ".join(node_title((name,)) for name in dict.fromkeys(names))
