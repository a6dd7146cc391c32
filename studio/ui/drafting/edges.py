"""Connects and reconnects nodes: fixed edges, joins, routers with their branches, and the entry point."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, NodePath, title_of
from studio.layout.diagram import EdgeKey
from studio.source import edits as e
from studio.ui.drafting.drafter import Drafter
from studio.ui.widgets.picker import Choice, Picker

_Item = TypeVar("_Item")


class EdgeDrafting:
    def __init__(self, drafter: Drafter) -> None:
        self._drafter, self._canvas = drafter, drafter.canvas

    @property
    def source(self) -> NodePath | None:
        """The selected node, if edges can leave it."""
        path = _only(self._canvas.selected_nodes())
        return path if path and path[-1] != END else None

    @property
    def edge(self) -> EdgeKey | None:
        return _only(self._canvas.selected_edges())

    @property
    def source_has_router(self) -> bool:
        return self.source is not None and self._has_router(self.source)

    @property
    def branches(self) -> list[EdgeShape]:
        """Those that the selected edge stands for."""
        return [each for each in self._edges_along(self.edge) if each.kind == "router"] if self.edge else []

    @property
    def can_join(self) -> bool:
        """Several edges into one node are selected, none conditional and not all joined yet."""
        keys = self._canvas.selected_edges()
        if len(keys) < 2 or len({target for _, target in keys}) > 1 or any(source[-1] == START for source, _ in keys):
            return False
        kinds = {each.kind for key in keys for each in self._edges_along(key)}
        return "fixed" in kinds and kinds <= {"fixed", "join"}

    @property
    def join_target(self) -> NodePath | None:
        """The node that the selected edges' join leads to."""
        keys = self._canvas.selected_edges()
        target = _only(list({target for _, target in keys}))
        return target if target and any(each.kind == "join" for each in self._edges_along(keys[0])) else None

    def connect(self, source: NodePath, target: NodePath) -> None:
        """A line drawn from a node that has a router is one more branch."""
        (self.add_branch if self._has_router(source) else self.add_edge)(source, target)

    def add_edge(self, source: NodePath, target: NodePath) -> None:
        self._request(source[:-1], e.AddEdge(source[-1], target[-1]))

    def add_branch(self, source: NodePath, target: NodePath) -> None:
        """A node with no router gets one, which also chooses among the places that it led to before."""
        if self._has_router(source):
            self._request(source[:-1], e.AddBranch(source[-1], target[-1]))
        else:
            targets = dict.fromkeys([*self._fixed_targets(source), target[-1]])
            self._request(source[:-1], e.AddRouter(source[-1], tuple(targets)))

    def reconnect(self, old: EdgeKey, new: EdgeKey) -> None:
        graph, names = old[0][:-1], (path[-1] for path in (*old, *new))
        if (
            old != new
            and self._drafter.may_change(graph, edges=[old])
            and self._request(graph, e.ReconnectEdge(*names))
        ):
            self._canvas.select_edges([new])

    def choose_edge(self) -> None:
        if source := self.source:
            prompt = f"Connect {title_of(source[-1])} to…"
            self._drafter.choose_node(prompt, source[:-1], partial(self.add_edge, source), END)

    def choose_branch(self) -> None:
        if source := self.source:
            prompt = f"Let {title_of(source[-1])} branch to…"
            self._drafter.choose_node(prompt, source[:-1], partial(self.add_branch, source), END)

    def choose_target(self) -> None:
        if edge := self.edge:
            prompt = f"Lead the edge from {title_of(edge[0][-1])} to…"
            self._drafter.choose_node(prompt, edge[0][:-1], lambda target: self.reconnect(edge, (edge[0], target)), END)

    def choose_source(self) -> None:
        if edge := self.edge:
            prompt = f"Start the edge to {title_of(edge[1][-1])} from…"
            self._drafter.choose_node(
                prompt, edge[0][:-1], lambda source: self.reconnect(edge, (source, edge[1])), START
            )

    @property
    def edges_at_selection(self) -> list[EdgeKey]:
        path = _only(self._canvas.selected_nodes())
        edges = self._drafter.graph(path[:-1]).edges if path else ()
        names = dict.fromkeys((each.source, each.target) for each in edges)
        return [((*path[:-1], a), (*path[:-1], b)) for a, b in names if path[-1] in (a, b)] if path else []

    def choose_selection(self) -> None:
        """The keyboard's way from a node to one of its edges, or to all that lead to it."""
        keys, select = self.edges_at_selection, self._canvas.select_edges
        choices = [Choice(" → ".join(title_of(end[-1]) for end in key), "", partial(select, [key])) for key in keys]
        if len(arriving := [key for key in keys if [key[1]] == self._canvas.selected_nodes()]) > 1:
            choices.append(Choice("All that lead here", "", partial(select, arriving)))
        Picker(self._canvas, "Select an edge", choices)

    def add_router(self) -> None:
        if source := self.source:
            self._request(source[:-1], e.AddRouter(source[-1], tuple(self._fixed_targets(source) or [END])))

    def remove_router(self) -> None:
        if source := self.source:
            self._request(source[:-1], e.RemoveRouter(source[-1]))

    def relabel(self) -> None:
        edge, branches = self.edge, self.branches
        if not edge or not branches or not self._drafter.may_change(edge[0][:-1], edges=[edge]):
            return
        choices = [
            Choice(each.label or title_of(each.target), "", partial(self._ask_label, edge, each)) for each in branches
        ]
        if choice := _only(choices):
            choice.choose()
        else:
            Picker(self._canvas, "Which label?", choices)

    def join(self) -> None:
        keys = self._canvas.selected_edges()
        target = keys[0][1]
        if self._drafter.may_change(target[:-1], edges=keys):
            self._request(target[:-1], e.MakeJoin(tuple(source[-1] for source, _ in keys), target[-1]))

    def split_join(self) -> None:
        if target := self.join_target:
            self._request(target[:-1], e.SplitJoin(target[-1]))

    @property
    def can_enter_at_selection(self) -> bool:
        path = _only(self._drafter.selected_nodes())
        entries = (each.target for each in self._drafter.graph(path[:-1]).edges if each.source == START) if path else ()
        return path is not None and list(entries) != [path[-1]]

    def set_entry_point(self) -> None:
        path = self._drafter.selected_nodes()[0]
        self._request(path[:-1], e.SetEntryPoint(path[-1]))

    def _ask_label(self, edge: EdgeKey, branch: EdgeShape) -> None:
        def relabel_to(text: str) -> None:
            label = None if text in ("", branch.target) else text
            if label != branch.label:
                self._drafter.submit(edge[0][:-1], [e.RelabelBranch(branch.source, branch.target, branch.label, label)])

        at = self._canvas.edge_centre(*edge)
        self._drafter.name_box.ask("Label", branch.label or "", "makes this the router's answer", relabel_to, at)

    def _request(self, graph: NodePath, edit: e.Edit) -> bool:
        return self._drafter.may_change(graph) and self._drafter.request(graph, [edit])

    def _has_router(self, path: NodePath) -> bool:
        return any(router.source == path[-1] for router in self._drafter.graph(path[:-1]).routers)

    def _fixed_targets(self, path: NodePath) -> list[str]:
        edges = self._drafter.graph(path[:-1]).edges
        return [each.target for each in edges if each.source == path[-1] and each.kind == "fixed"]

    def _edges_along(self, key: EdgeKey) -> list[EdgeShape]:
        source, target = key
        edges = self._drafter.graph(source[:-1]).edges
        return [each for each in edges if (each.source, each.target) == (source[-1], target[-1])]


def _only(items: Sequence[_Item]) -> _Item | None:
    return items[0] if len(items) == 1 else None
