"""Keeps the places in a shape true while the text under them changes."""

from collections.abc import Mapping
from dataclasses import replace

from engine.worker.protocol.shape import GraphShape, Place
from studio.source.reading.builder import Builder
from studio.source.reading.calls import EDGE_METHODS, ROUTER_METHODS, BuilderCall
from studio.source.splicing.draft import Draft
from studio.source.syntax.document import Function, first_line


def moved(shape: GraphShape, drafts: Mapping[str, Draft]) -> GraphShape:
    """Has each place follow its line through the draft of its file."""

    def move(place: Place | None) -> Place | None:
        return Place(place.file, drafts[place.file].moved(place.line)) if place and place.file in drafts else place

    nodes = (
        replace(
            node,
            declared_at=move(node.declared_at),
            defined_at=move(node.defined_at),
            subgraph=node.subgraph and moved(node.subgraph, drafts),
        )
        for node in shape.nodes
    )
    routers = (replace(r, declared_at=move(r.declared_at), defined_at=move(r.defined_at)) for r in shape.routers)
    return replace(
        shape,
        nodes=tuple(nodes),
        edges=tuple(replace(edge, declared_at=move(edge.declared_at)) for edge in shape.edges),
        routers=tuple(routers),
        declared_at=move(shape.declared_at),
        compiled_at=move(shape.compiled_at),
    )


def placed(builder: Builder) -> GraphShape:
    """Finds the calls behind new parts, and behind those that a chain's new layout has moved."""
    shape = builder.shape
    found: dict[tuple[str | None, ...], list[BuilderCall]] = {}
    for call in builder.calls:
        kind = "edge" if call.method in EDGE_METHODS else "router" if call.method in ROUTER_METHODS else call.method
        for name in call.sources or [call.node]:
            found.setdefault((kind, name, call.target), []).append(call)

    def declared(place: Place | None, *key: str | None) -> Place | None:
        calls = found.get(key, [])
        if not calls or (place and place.file != calls[0].place.file):
            return place
        return min(calls, key=lambda call: abs(call.place.line - place.line) if place else -call.dot).place

    def defined(*key: str | None) -> Place | None:
        written = found[key][-1].function if key in found else None
        function = written and builder.names.definition(written)
        return Place(str(builder.document.path), first_line(function)) if isinstance(function, Function) else None

    nodes = (
        replace(
            node,
            declared_at=declared(node.declared_at, "add_node", node.id, None),
            defined_at=defined("add_node", node.id, None) or node.defined_at,
        )
        for node in shape.nodes
    )
    routers = (
        replace(
            router,
            declared_at=declared(router.declared_at, "router", router.source, None),
            defined_at=router.defined_at or defined("router", router.source, None),
        )
        for router in shape.routers
    )
    edges = (
        replace(edge, declared_at=declared(edge.declared_at, "edge", edge.source, edge.target))
        if not edge.conditional
        else edge
        for edge in shape.edges
    )
    compiled_at = shape.compiled_at and declared(shape.compiled_at, "compile", None, None)
    return replace(shape, nodes=tuple(nodes), edges=tuple(edges), routers=tuple(routers), compiled_at=compiled_at)
