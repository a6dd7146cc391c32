"""The graph that edits will give, worked out from the shape alone, so the canvas need not wait for the source.

This is also where an edit is checked for sense. What only the source can tell is left to it: the source may still
refuse, or may keep a router's old answer as the label of a branch.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from engine.constants import END, START
from engine.worker.protocol.shape import EdgeShape, GraphShape, NodeShape, RouterShape
from studio.source import edits as e
from studio.source.edits.clipboard import pasted_names
from studio.source.edits.compound import parts_of
from studio.source.edits.templates import NODE_TEMPLATES, SUBGRAPH_STEP, worker_of
from studio.source.syntax.document import SourceError

# LangGraph rejects these as node names, along with many that begin with two underscores.
_RESERVED = {"checkpoint_id", "checkpoint_map", "checkpoint_ns", "configurable"}


def foreseen(shape: GraphShape, edits: Sequence[e.Edit]) -> GraphShape:
    """Raises `StepgraphError` for an edit that makes no sense in this graph. New parts have no places."""
    graph = _Graph(shape)
    for edit in edits:
        graph.apply(edit)
    return replace(shape, nodes=tuple(graph.nodes.values()), edges=tuple(graph.edges), routers=tuple(graph.routers))


def copied_part(shape: GraphShape, names: Iterable[str]) -> GraphShape:
    """The nodes, the edges between them and their gotos. A router comes whole if it leads to one, or only ends."""
    chosen = {node.id for node in map(_Graph(shape).node, names)}
    branches = [edge for edge in shape.edges if edge.kind == "router" and edge.source in chosen]
    routed = {edge.source for edge in branches if edge.target in chosen}
    routed |= {edge.source for edge in branches} - {edge.source for edge in branches if edge.target != END}

    def is_copied(edge: EdgeShape) -> bool:
        if edge.conditional:
            return edge.source in (routed if edge.kind == "router" else chosen)
        return edge.source in chosen and edge.target in chosen

    return GraphShape(
        tuple(node for node in shape.nodes if node.id in chosen),
        tuple(filter(is_copied, shape.edges)),
        tuple(router for router in shape.routers if router.source in routed),
    )


def pasted_target(shape: GraphShape, pasted: dict[str, str], target: str) -> str:
    """A way out of the copied nodes still leads where it did, if that node is in this graph."""
    return pasted.get(target) or (target if shape.node_at((target,)) else END)


class _Graph:
    def __init__(self, shape: GraphShape) -> None:
        self._place = shape.declared_at
        self.nodes = {node.id: node for node in shape.nodes}
        self.edges = list(shape.edges)
        self.routers = list(shape.routers)
        self._removed: set[tuple[str, str]] = set()

    def apply(self, edit: e.Edit) -> None:
        match edit:
            case e.AddNode(name, template):
                self._add_from_palette(name, template)
            case e.DuplicateNode(name):
                self._paste(copied_part(self._shape(), [name]))
            case e.Paste(clip):
                self._paste(clip.shape)
            case e.RenameNode(name, new_name):
                self._rename(name, new_name)
            case e.RemoveNode(name):
                del self.nodes[self.node(name).id]
                self._remove_routers(name)
                self._remove(lambda edge: name in (edge.source, edge.target))
            case e.AddEdge(source, target):
                self._add(EdgeShape(source, target))
            case e.RemoveEdge(source, target, fixed_only=True):
                self._remove([each for each in self._between(source, target) if not each.conditional].__contains__)
            case e.RemoveEdge(source, target):
                # A selection may hold both a node and its edges, in any order.
                if (source, target) not in self._removed:
                    self._between(source, target)
                self._remove(lambda edge: (edge.source, edge.target) == (source, target))
            case e.ReconnectEdge():
                self._reconnect(edit)
            case e.MakeJoin(sources, target):
                self._join(sources, target)
            case e.SplitJoin(target):
                if not (join := [edge for edge in self.edges if edge.kind == "join" and edge.target == target]):
                    raise self._error(f"No join leads to {target!r}.")
                self.edges = [replace(edge, kind="fixed") if edge in join else edge for edge in self.edges]
            case e.AddRouter(source, targets):
                self._add_router(source, targets)
            case e.RemoveRouter(source):
                self._remove_routers(self._router(source).source)
            case e.AddBranch(source, target, label):
                self._add(EdgeShape(source, target, "router", label, self._router(source).declared_at))
            case e.RelabelBranch(source, target, label, new_label):
                self._replace(old := self._branch(source, target, label), replace(old, label=new_label))
            case e.RetargetBranch(source, target, label, new_target):
                self._replace(old := self._branch(source, target, label), replace(old, target=new_target))
            case e.RemoveBranch(source, target, label):
                self._remove([self._branch(source, target, label)].__contains__)
            case e.SetDefer(name, deferred):
                self.nodes[name] = replace(self.node(name), deferred=deferred)
            case e.SetRetry(name) | e.SetCache(name) | e.InsertNode(name) | e.SetEntryPoint(name):
                self.node(name)
        for part in parts_of(edit, self._shape()) or ():
            self.apply(part)

    def node(self, name: str) -> NodeShape:
        if name in (START, END):
            raise self._error(f"{name!r} is the same in every graph. Choose a node of your own.")
        if name not in self.nodes:
            raise self._error(f"There is no node named {name!r} in this graph.")
        return self.nodes[name]

    def _shape(self) -> GraphShape:
        return GraphShape(tuple(self.nodes.values()), tuple(self.edges), tuple(self.routers), self._place)

    def _free(self, name: str) -> str:
        if not name.strip():
            raise self._error("A node needs a name.")
        if name in _RESERVED or name.startswith("__"):
            raise self._error(f"The name {name!r} is reserved. Choose another.")
        if ":" in name or "|" in name:
            raise self._error(f"A node's name cannot hold ':' or '|', as {name!r} does. Choose another.")
        if name in self.nodes:
            raise self._error(f"There is already a node named {name!r}. Choose another name.")
        return name

    def _add_from_palette(self, name: str, template: str) -> None:
        if template not in (keys := [each.key for each in NODE_TEMPLATES]):
            raise self._error(f"There is no node template {template!r}. Choose from: {', '.join(keys)}.")
        self.nodes[name] = NodeShape(self._free(name))
        if template == "router":
            self._add_router(name, [END])
        elif template == "fan_out":
            self.nodes[worker_of(name)] = NodeShape(self._free(worker_of(name)))
            self._add_router(name, [worker_of(name)])
        elif template == "subgraph":
            inner = GraphShape(
                (NodeShape(SUBGRAPH_STEP),), (EdgeShape(START, SUBGRAPH_STEP), EdgeShape(SUBGRAPH_STEP, END))
            )
            self.nodes[name] = NodeShape(name, "subgraph", subgraph=inner)

    def _paste(self, part: GraphShape) -> None:
        here = self._shape()
        names = pasted_names(here, (node.id for node in part.nodes))
        for node in part.nodes:
            self.nodes[names[node.id]] = replace(node, id=names[node.id], declared_at=None, defined_at=None)
        self.routers += [RouterShape(names[each.source], each.name, True) for each in part.routers]
        edges = (
            replace(edge, source=names[edge.source], target=pasted_target(here, names, edge.target), declared_at=None)
            for edge in part.edges
        )
        self.edges += dict.fromkeys(edges)

    def _rename(self, old: str, new: str) -> None:
        self.nodes[old] = replace(self.node(old), id=self._free(new))
        self.nodes = {each.id: each for each in self.nodes.values()}
        self.routers = [replace(each, source=new) if each.source == old else each for each in self.routers]
        self.edges = [replace(each, source=new) if each.source == old else each for each in self.edges]
        self.edges = [replace(each, target=new) if each.target == old else each for each in self.edges]

    def _reconnect(self, edit: e.ReconnectEdge) -> None:
        edges = self._between(edit.source, edit.target)
        if edit.new_source != edit.source and any(edge.kind == "goto" for edge in edges):
            raise self._error(f"This edge is a goto in the code of {edit.source!r}, so it cannot start elsewhere.")
        for edge in edges:
            moved = replace(edge, target=edit.new_target)
            if edge.kind == "join" and (edit.new_target != edit.target or edit.new_source == START):
                moved = replace(moved, kind="fixed")
            self._replace(edge, moved if edge.kind == "router" else replace(moved, source=edit.new_source))
        if edit.new_source != edit.source and any(edge.kind == "router" for edge in edges):
            self._refuse_second_router(edit.new_source)
            self.routers = [replace(r, source=edit.new_source) if r.source == edit.source else r for r in self.routers]
            for edge in [each for each in self.edges if each.kind == "router" and each.source == edit.source]:
                self._replace(edge, replace(edge, source=edit.new_source))

    def _join(self, sources: Sequence[str], target: str) -> None:
        joined = [edge.source for edge in self.edges if edge.kind == "join" and edge.target == target]
        if len(members := dict.fromkeys([*joined, *(self.node(each).id for each in sources)])) < 2:
            raise self._error("A join needs two or more nodes to wait for.")
        self._remove(lambda edge: not edge.conditional and edge.target == target and edge.source in members)
        for source in members:
            self._add(EdgeShape(source, target, "join"))

    def _add_router(self, source: str, targets: Sequence[str]) -> None:
        if not targets:
            raise self._error("A router needs at least one place to go.")
        self._refuse_second_router(source)
        self._remove(lambda edge: not edge.conditional and edge.source == source and edge.target in targets)
        self.routers.append(RouterShape(source, "route", targets_known=True))
        for target in targets:
            self._add(EdgeShape(source, target, "router"))

    def _refuse_second_router(self, source: str) -> None:
        if any(router.source == source for router in self.routers):
            raise self._error(f"{source!r} already has a router. Add a branch to that one.")

    def _remove_routers(self, source: str) -> None:
        self.routers = [router for router in self.routers if router.source != source]
        self._remove(lambda edge: edge.kind == "router" and edge.source == source)

    def _remove(self, goes: Callable[[EdgeShape], bool]) -> None:
        gone = list(filter(goes, self.edges))
        self._removed.update((edge.source, edge.target) for edge in gone)
        self.edges = [edge for edge in self.edges if not goes(edge)]
        emptied = {edge.source for edge in gone if edge.kind == "router"}
        emptied -= {edge.source for edge in self.edges if edge.kind == "router"}
        self.routers = [router for router in self.routers if router.source not in emptied or not router.targets_known]

    def _add(self, edge: EdgeShape) -> None:
        if edge.source == END or edge.target == START:
            raise self._error("An edge cannot leave END or lead to START. Draw it the other way.")
        for name in {edge.source, edge.target} - {START, END}:
            self.node(name)
        edge = replace(edge, label=None) if edge.label in ("", edge.target) else edge
        for other in (each for each in self.edges if each.source == edge.source):
            is_sibling = edge.kind == other.kind == "router"
            if other.target == edge.target and not (is_sibling and other.label != edge.label):
                raise self._error(f"There is already an edge from {edge.source!r} to {edge.target!r}.")
            if is_sibling and (answer := edge.label or edge.target) == (other.label or other.target):
                raise self._error(f"The answer {answer!r} already leads to {other.target!r}. Choose another label.")
        self._removed.discard((edge.source, edge.target))
        self.edges.append(edge)

    def _replace(self, old: EdgeShape, new: EdgeShape) -> None:
        self.edges.remove(old)
        self._add(new)

    def _between(self, source: str, target: str) -> list[EdgeShape]:
        if not (edges := [edge for edge in self.edges if (edge.source, edge.target) == (source, target)]):
            raise self._error(f"There is no edge from {source!r} to {target!r}.")
        return edges

    def _router(self, source: str) -> RouterShape:
        if not (router := next((each for each in self.routers if each.source == source), None)):
            raise self._error(f"{source!r} has no router. Add one first.")
        return router

    def _branch(self, source: str, target: str, label: str | None) -> EdgeShape:
        branches = (edge for edge in self._between(source, target) if edge.kind == "router" and edge.label == label)
        if not (branch := next(branches, None)):
            raise self._error(f"No branch leads from {source!r} to {target!r} on the answer {label or target!r}.")
        return branch

    def _error(self, reason: str) -> SourceError:
        return SourceError(self._place, reason)
