"""Adds the edges that nothing declares, but that routers and nodes name in their bodies."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from engine.constants import END
from engine.worker.protocol.shape import EdgeShape, GraphShape, Place
from studio.source.reading.answer_tracing import Answer, AnswerReader
from studio.source.reading.node_functions import gotos
from studio.source.syntax.resolver import Resolver


def with_inferred_edges(shape: GraphShape, reader: AnswerReader | None = None) -> GraphShape:
    """An inferred edge is `declared_at` the line that names its target."""
    reader = reader or AnswerReader(Resolver())
    targets = {END, *(node.id for node in shape.nodes)}
    edges = list(shape.edges)
    drawn = {(edge.source, edge.target, edge.kind) for edge in edges}

    def draw(source: str, answers: Iterable[Answer], kind: Literal["router", "goto"]) -> None:
        for answer in answers:
            if answer.name in targets and answer.name and (source, answer.name, kind) not in drawn:
                drawn.add((source, answer.name, kind))
                edges.append(EdgeShape(source, answer.name, kind, declared_at=answer.place, inferred=True))

    def with_hints(answers: list[Answer], function: Place | None) -> list[Answer]:
        """A hint that LangGraph overlooks, as in a union, still says what a computed answer can be."""
        hints = [] if _are_known(answers) else [each for each in reader.hints(function) if each.name in targets]
        return [*(each for each in answers if each.name is not None), *hints] if hints else answers

    routers = []
    for router in shape.routers:
        answers = reader.answers(router.defined_at)
        if router.targets_known:
            # A `Send` does not go through the path map.
            draw(router.source, (each for each in answers or () if each.way == "send"), "router")
        elif answers is not None:
            draw(router.source, answers := with_hints(answers, router.defined_at), "router")
            router = replace(router, targets_known=_are_known(answers))
        routers.append(router)

    nodes = []
    declared = {edge.source for edge in shape.edges if edge.kind == "goto" and not edge.inferred}
    for node in shape.nodes:
        draw(node.id, answers := with_hints(list(gotos(node, reader)), node.defined_at), "goto")
        subgraph = node.subgraph and with_inferred_edges(node.subgraph, reader)
        nodes.append(replace(node, subgraph=subgraph, targets_known=node.id in declared or _are_known(answers)))
    return replace(shape, nodes=tuple(nodes), edges=tuple(edges), routers=tuple(routers))


def _are_known(answers: Iterable[Answer]) -> bool:
    return all(answer.name is not None for answer in answers)
