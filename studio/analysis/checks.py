"""Runs every check on a graph and on its subgraphs."""

from collections.abc import Iterator

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.analysis.findings import Finding
from studio.analysis.flow import Flow
from studio.analysis.loops import endless_loops
from studio.analysis.parallel import parallel_faults
from studio.analysis.wiring import gotos_beside_edges, missing_entry, unknown_targets, unreachable_nodes
from studio.source.reading.answer_tracing import AnswerReader
from studio.source.reading.inferred_edges import with_inferred_edges
from studio.source.syntax.document import is_users_graph
from studio.source.syntax.resolver import Resolver

_FOR_ANY_GRAPH = (gotos_beside_edges, parallel_faults)
# These infer a fault from something's absence, and it may lie in a sketch's gap.
_FOR_WHOLE_GRAPHS = (missing_entry, unknown_targets, unreachable_nodes, endless_loops)


def check_graph(shape: GraphShape) -> list[Finding]:
    """Takes the worker's shape or a sketch, and reads the files that it names. Findings are in source order."""
    reader = AnswerReader(Resolver())
    findings = dict.fromkeys(_check(with_inferred_edges(shape, reader), reader, ()))
    return sorted(findings, key=lambda each: (each.place.file, each.place.line) if each.place else ("", 0))


def _check(shape: GraphShape, reader: AnswerReader, path: NodePath) -> Iterator[Finding]:
    # The wiring of a library's graph is not the user's to mend.
    if is_users_graph(shape):
        flow = Flow(shape, reader, path)
        for check in _FOR_ANY_GRAPH if shape.gaps else (*_FOR_WHOLE_GRAPHS, *_FOR_ANY_GRAPH):
            yield from check(flow)
    for node in shape.nodes:
        if node.subgraph:
            yield from _check(node.subgraph, reader, (*path, node.id))
