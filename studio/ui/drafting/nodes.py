"""Adds, inserts, renames, copies and deletes nodes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import count

from PySide6.QtGui import QGuiApplication

from engine.worker.protocol.shape import NodePath, title_of
from studio.errors import StepgraphError
from studio.layout.diagram import EdgeKey
from studio.source import edits as e
from studio.source.edits.clipboard import Clip, pasted_names
from studio.source.edits.templates import NODE_TEMPLATES, worker_of
from studio.ui.canvas import Spot
from studio.ui.drafting.draft_graph import graph_at
from studio.ui.drafting.drafter import Drafter


class NodeDrafting:
    def __init__(self, drafter: Drafter) -> None:
        self._drafter, self._canvas = drafter, drafter.canvas

    def add(self, template: str, spot: Spot | None = None) -> None:
        """Asks for the name in place, and then adds the node."""
        spot = spot or self._canvas.spot_in_mind()
        if not self._drafter.may_change(spot.graph, edges=[spot.edge] if spot.edge else []):
            return
        stem = next(each.default_name for each in NODE_TEMPLATES if each.key == template)
        taken = {node.id for node in self._drafter.graph(spot.graph).nodes}
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))

        def add_named(name: str) -> None:
            edits = _added_on(spot.edge, name, template) if spot.edge else [e.AddNode(name, template)]
            self._drafter.submit(spot.graph, edits, {(*spot.graph, name): spot})
            self._canvas.select_node((*spot.graph, name))

        suggestion, at = next(name for name in names if name not in taken), self._canvas.spot_centre(spot)
        self._drafter.name_box.ask("Name of the new node", suggestion, f"adds it{_whereabouts(spot)}", add_named, at)

    def insert(self, path: NodePath, spot: Spot) -> None:
        """Leads the spot's edge through a node that is already in the graph."""
        if spot.edge and self._drafter.may_change(spot.graph, edges=[spot.edge]):
            source, target = spot.edge
            self._drafter.request(spot.graph, [e.InsertNode(path[-1], source[-1], target[-1])], {path: spot})

    def choose_insertion(self) -> None:
        spot = self._canvas.spot_in_mind()
        self._drafter.choose_node(f"Put a node{_whereabouts(spot)}", spot.graph, partial(self.insert, spot=spot))

    def rename(self) -> None:
        path = self._drafter.selected_nodes()[0]

        def rename_to(name: str) -> None:
            if name != path[-1]:
                self._drafter.submit(path[:-1], [e.RenameNode(path[-1], name)])

        if self._drafter.may_change(path[:-1], [path]):
            self._canvas.select_node(path)
            self._drafter.name_box.ask("New name", path[-1], "renames it", rename_to, self._canvas.node_centre(path))

    def delete(self, *, with_functions: bool = False) -> None:
        nodes, edges = self._outermost(), defaultdict[NodePath, list[EdgeKey]](list)
        gone = set(nodes)
        for source, target in self._canvas.selected_edges():
            if target not in gone and gone.isdisjoint(_path_and_holders(source)):
                edges[source[:-1]].append((source, target))
        removals: dict[NodePath, list[e.Edit]] = {}
        for graph in sorted({*edges, *(path[:-1] for path in nodes)}):
            here = [path for path in nodes if path[:-1] == graph]
            if not self._drafter.may_change(graph, here, edges[graph]):
                return
            cuts = (e.RemoveEdge(source[-1], target[-1]) for source, target in edges[graph])
            removals[graph] = [*cuts, *(e.RemoveNode(path[-1], with_functions) for path in here)]
        self._drafter.request_together(removals)

    def select_all(self) -> None:
        """In the graph that holds the selection."""
        graph = next((path[:-1] for path in self._outermost()), ())
        self._canvas.select_nodes([(*graph, node.id) for node in self._drafter.graph(graph).nodes])

    @property
    def can_copy(self) -> bool:
        """The nodes are of one graph, and their code is in the files."""
        editing = self._drafter.editing
        is_written = editing.is_settled and editing.draft.is_current
        return is_written and len({path[:-1] for path in self._outermost()}) == 1

    @property
    def can_paste(self) -> bool:
        data = QGuiApplication.clipboard().mimeData()
        return data is not None and data.hasText()

    def copy(self) -> bool:
        if clip := self._clip():
            # As text, because a QMimeData that Python made crashes the process if it is still there at exit.
            QGuiApplication.clipboard().setText(clip.to_text())
        return clip is not None

    def cut(self) -> None:
        if self.copy():
            self.delete()

    def paste(self) -> None:
        try:
            clip = Clip.from_text(QGuiApplication.clipboard().text())
        except StepgraphError as error:
            self._drafter.refuse(error)
        else:
            self._paste(self._canvas.spot_in_mind().graph, clip)

    def duplicate(self) -> None:
        if clip := self._clip():
            self._paste(self._outermost()[0][:-1], clip)

    def _clip(self) -> Clip | None:
        # It leads to LibCST, which is imported only once the graph is drawn.
        from studio.source.writing.clipboard.copying import copy_nodes

        paths, basis = self._outermost(), self._drafter.editing.draft.basis
        try:
            return copy_nodes(graph_at(basis, paths[0][:-1]), [path[-1] for path in paths]) if basis else None
        except StepgraphError as error:
            self._drafter.refuse(error)
            return None

    def _paste(self, graph: NodePath, clip: Clip) -> None:
        names = pasted_names(self._drafter.graph(graph), (node.id for node in clip.shape.nodes))
        copies = {(*graph, name): (*graph, new_name) for name, new_name in names.items()}
        spots = {copies[path]: spot for path, spot in self._canvas.spots_beside(copies).items()}
        if self._drafter.may_change(graph) and self._drafter.request(graph, [e.Paste(clip)], spots):
            self._canvas.select_nodes(list(copies.values()))

    def _outermost(self) -> list[NodePath]:
        """The selected nodes, without those inside a subgraph that is selected too."""
        paths = set(self._drafter.selected_nodes())
        return sorted(path for path in paths if paths.isdisjoint(_path_and_holders(path[:-1])))


def _path_and_holders(path: NodePath) -> Iterable[NodePath]:
    return (path[:length] for length in range(1, len(path) + 1))


def _added_on(edge: EdgeKey, name: str, template: str) -> list[e.Edit]:
    """Whatever kind of node it is, a run that reaches it still goes on to the edge's target."""
    source, target = edge[0][-1], edge[1][-1]
    match template:
        case "router":
            return [e.AddNode(name), e.InsertNode(name, source, target), e.AddRouter(name, (target,))]
        case "fan_out":
            leading_in = e.ReconnectEdge(source, target, source, name)
            return [e.AddNode(name, template), leading_in, e.AddEdge(worker_of(name), target)]
    return [e.AddNode(name, template), e.InsertNode(name, source, target)]


def _whereabouts(spot: Spot) -> str:
    if spot.edge:
        return f" between {title_of(spot.edge[0][-1])} and {title_of(spot.edge[1][-1])}"
    return f" to {spot.graph[-1]}" if spot.graph else ""
