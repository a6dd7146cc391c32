"""The edits that are made of simpler ones, which is how they are both foreseen and written."""

from collections.abc import Sequence

from engine.constants import START
from engine.worker.protocol.shape import EdgeShape, GraphShape
from studio.source import edits as e


def parts_of(edit: e.Edit, shape: GraphShape) -> list[e.Edit] | None:
    """Nothing for an edit that is simple already."""
    if isinstance(edit, e.InsertNode):
        return _inserting(edit, shape.edges)
    if not isinstance(edit, e.SetEntryPoint | e.SetConditionalEntry):
        return None
    parts: list[e.Edit] = [e.RemoveRouter(START)] if any(each.source == START for each in shape.routers) else []
    entries = [edge.target for edge in shape.edges if edge.source == START and not edge.conditional]
    if isinstance(edit, e.SetConditionalEntry):
        others = (e.RemoveEdge(START, each) for each in entries if each not in edit.targets)
        return [*parts, e.AddRouter(START, edit.targets), *others]
    if not entries:
        return [*parts, e.AddEdge(START, edit.target)]
    kept = edit.target if edit.target in entries else entries[0]
    parts += [e.RemoveEdge(START, each) for each in entries if each != kept]
    return parts if kept == edit.target else [*parts, e.ReconnectEdge(START, kept, START, edit.target)]


def _inserting(edit: e.InsertNode, edges: Sequence[EdgeShape]) -> list[e.Edit]:
    """In a join, the node takes the source's place."""
    name, source, target = edit.name, edit.source, edit.target
    if next((each.kind for each in edges if (each.source, each.target) == (source, target)), None) == "join":
        return [e.ReconnectEdge(source, target, name, target), e.AddEdge(source, name)]
    is_routed = any(each.source == name and each.kind == "router" for each in edges)
    onward: e.Edit = e.AddBranch(name, target) if is_routed else e.AddEdge(name, target)
    is_there = any((each.source, each.target) == (name, target) for each in edges)
    return [e.ReconnectEdge(source, target, source, name), *([] if is_there else [onward])]
