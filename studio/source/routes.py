"""Adds the edges that nothing declares, but that routers and nodes name in their bodies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from engine.worker.shape import END, EdgeShape, GraphShape, NodeShape
from studio.source.answers import Answer, AnswerReader


def with_inferred_edges(shape: GraphShape) -> GraphShape:
    """An inferred edge is `declared_at` the line that names its target."""
    return _infer(shape, AnswerReader())


def gotos(node: NodeShape, reader: AnswerReader) -> Iterator[Answer]:
    """Where a node jumps to in its own graph. A subgraph jumps when one of its nodes addresses the parent."""
    if node.subgraph is None:
        yield from (each for each in reader.answers(node.defined_at) or () if each.way in ("goto", "send"))
        return
    for inner in node.subgraph.nodes:
        yield from (each for each in reader.answers(inner.defined_at) or () if each.way == "parent")


def _infer(shape: GraphShape, reader: AnswerReader) -> GraphShape:
    targets = {END, *(node.id for node in shape.nodes)}
    edges = list(shape.edges)
    drawn = {(edge.source, edge.target, edge.kind) for edge in edges}

    def draw(source: str, answers: Iterable[Answer], kind: Literal["router", "goto"]) -> None:
        for answer in answers:
            if answer.name in targets and answer.name and (source, answer.name, kind) not in drawn:
                drawn.add((source, answer.name, kind))
                edges.append(EdgeShape(source, answer.name, kind, declared_at=answer.place, inferred=True))

    routers = []
    for router in shape.routers:
        if not router.targets_known and (answers := reader.answers(router.defined_at)) is not None:
            draw(router.source, answers, "router")
            router = replace(router, targets_known=all(answer.name is not None for answer in answers))
        routers.append(router)

    declared = {edge.source for edge in shape.edges if edge.kind == "goto" and not edge.inferred}
    for node in shape.nodes:
        if node.id not in declared:
            draw(node.id, gotos(node, reader), "goto")

    nodes = (replace(node, subgraph=_infer(node.subgraph, reader)) if node.subgraph else node for node in shape.nodes)
    return replace(shape, nodes=tuple(nodes), edges=tuple(edges), routers=tuple(routers))
