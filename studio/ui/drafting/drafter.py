"""What edits of nodes and edits of edges both need: the graph, the selection, and ways to ask and to request."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt

from engine.constants import END, START
from engine.worker.protocol.shape import GraphShape, NodePath, title_of
from studio.errors import StepgraphError
from studio.layout.diagram import EdgeKey, last_nodes
from studio.source.edits import AddEdge, Edit, InsertNode, ReconnectEdge, RemoveEdge
from studio.source.edits.foresee import foreseen
from studio.source.syntax.document import SourceError
from studio.ui.canvas import Canvas, Spot
from studio.ui.drafting.draft_graph import graph_at
from studio.ui.drafting.editing import Editing
from studio.ui.drafting.name_box import NameBox
from studio.ui.widgets.picker import Choice, Picker


class Drafter:
    def __init__(self, canvas: Canvas, name_box: NameBox, editing: Editing) -> None:
        self.canvas, self.name_box, self.editing = canvas, name_box, editing
        canvas.arranged.connect(editing.expect_gesture, Qt.ConnectionType.QueuedConnection)

    def graph(self, path: NodePath) -> GraphShape:
        return graph_at(self.editing.draft.shape or GraphShape(), path)

    def selected_nodes(self) -> list[NodePath]:
        return [path for path in self.canvas.selected_nodes() if path[-1] not in (START, END)]

    def submit(self, graph: NodePath, edits: Sequence[Edit], spots: Mapping[NodePath, Spot] | None = None) -> None:
        """Raises `StepgraphError` for edits that make no sense. `spots` says where nodes are to be drawn."""
        edits = [*self._implied_edges(graph, edits), *edits]
        self._check(graph, edits)
        for path, spot in (spots or {}).items():
            self.canvas.place_next(path, spot)
        self.editing.request(graph, edits)

    def request(self, graph: NodePath, edits: Sequence[Edit], spots: Mapping[NodePath, Spot] | None = None) -> bool:
        """Like `submit`, but tells the person what is wrong."""
        try:
            self.submit(graph, edits, spots)
        except StepgraphError as error:
            self.refuse(error)
            return False
        return True

    def request_together(self, edits: Mapping[NodePath, Sequence[Edit]]) -> None:
        """Edits of several graphs, which one Undo takes back."""
        try:
            for graph, own in edits.items():
                self._check(graph, own)
        except StepgraphError as error:
            self.refuse(error)
            return
        gesture = object()
        for graph, own in edits.items():
            self.editing.request(graph, own, gesture)

    def _implied_edges(self, graph: NodePath, edits: Sequence[Edit]) -> list[Edit]:
        """The edge from a last node to END is drawn but not written. It has to be, before it can be led elsewhere."""
        led = {(each.source, each.target) for each in edits if isinstance(each, InsertNode | ReconnectEdge)}
        return [AddEdge(name, END) for name in last_nodes(self.graph(graph)) if (name, END) in led]

    def _check(self, graph: NodePath, edits: Sequence[Edit]) -> None:
        for name in last_nodes(self.graph(graph)):
            if RemoveEdge(name, END) in edits:
                raise StepgraphError(f"No edge leaves {name}, so a run ends there. Connect it to lead it elsewhere.")
        try:
            foreseen(self.graph(graph), edits)
        except SourceError as error:
            # The fault is in the request, so no line is to blame.
            raise StepgraphError(error.reason) from error

    def may_change(self, graph: NodePath, nodes: Iterable[NodePath] = (), edges: Iterable[EdgeKey] = ()) -> bool:
        """Tells the person why not, before they are asked for a name or shown a change that cannot be made."""
        locks = self.editing.locks
        edge_locks = (locks.edges.get((graph, source[-1], target[-1])) for source, target in edges)
        lock = next(filter(None, (locks.graphs.get(graph), *map(locks.nodes.get, nodes), *edge_locks)), None)
        if lock:
            self.refuse(SourceError(lock.place, lock.reason))
        return lock is None

    def refuse(self, error: StepgraphError) -> None:
        self.editing.refused.emit(str(error))

    def choose_node(self, prompt: str, graph: NodePath, chosen: Callable[[NodePath], object], *also: str) -> None:
        """Offers the graph's nodes, and `also` START or END."""
        names = [*sorted(node.id for node in self.graph(graph).nodes), *also]
        Picker(self.canvas, prompt, [Choice(title_of(name), "", partial(chosen, (*graph, name))) for name in names])
