"""What the checks find in the graph on the stage."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.shape import GraphShape
from studio.ui.drafting.source_queries import SourceQueries

if TYPE_CHECKING:
    from studio.analysis import Finding


class Problems(QObject):
    changed = Signal()

    def __init__(self, queries: SourceQueries) -> None:
        super().__init__(queries)
        self._queries = queries
        self.shape = GraphShape()
        """The graph that the findings are about."""
        self.findings: list[Finding] = []
        queries.outdated.connect(lambda: queries.ask(_check, self._take))

    @property
    def is_current(self) -> bool:
        return self._queries.is_answered(self._take)

    def _take(self, checked: "tuple[GraphShape, list[Finding]]") -> None:
        if checked != (self.shape, self.findings):
            self.shape, self.findings = checked
            self.changed.emit()


def _check(shape: GraphShape) -> "tuple[GraphShape, list[Finding]]":
    # Imported here, off the window's thread, and after the graph is drawn.
    from studio.analysis import check_graph

    return shape, check_graph(shape) if shape.nodes or shape.declared_at else []
