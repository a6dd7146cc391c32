"""Says which parts of a graph go, and takes the fixed edges among them out of the builder."""

from dataclasses import dataclass, field

from studio.source.reading.calls import EDGE_METHODS, BuilderCall
from studio.source.splicing.bracketed_items import drop_items
from studio.source.writing.workbench import Workbench


@dataclass
class Cut:
    nodes: set[str] = field(default_factory=set)
    routers: set[str] = field(default_factory=set)
    """By their sources."""
    edges: set[tuple[str | None, str | None]] = field(default_factory=set)
    branches: set[tuple[str | None, str | None, str | None]] = field(default_factory=set)
    """The source, the target and the answer, of which a fixed edge has none."""

    def takes(self, source: str | None, target: str | None, answer: str | None = None) -> bool:
        is_loose = source in self.nodes or target in self.nodes
        return is_loose or (source, target) in self.edges or (source, target, answer) in self.branches


def cut_fixed_edges(work: Workbench, cut: Cut) -> set[BuilderCall]:
    """Takes members out of joins, and returns the calls that go whole."""
    builder = work.builder
    for edge in work.shape.edges:
        if not edge.conditional and cut.takes(edge.source, edge.target):
            builder.edge_call(edge)
    calls = set()
    # The shape shows neither a repeated call nor one in a branch that did not run, so go by the source too.
    for call in (each for each in builder.calls if each.method in EDGE_METHODS):
        if all(cut.takes(source, call.target) for source in call.sources):
            calls.add(builder.editable(call))
        elif gone := [
            each for each in call.entries(call.argument("source")) or () if cut.takes(each.name, call.target)
        ]:
            builder.editable(call)
            drop_items(work.home.draft, (each.syntax for each in gone))
    return calls
