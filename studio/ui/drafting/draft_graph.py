"""Today's graph as the window should draw it: what was last read from the files, with the edits still on their way.

The files are read twice after each change. The worker builds the graph, which is the truth, but may take seconds or
fail. A sketch takes a moment. It stands in where the worker fails and, if the two agreed last time, while it works.
When a project opens, it is shown while the worker imports the project's libraries, but nothing is planned on it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.errors import StepgraphError
from studio.project.project import Project
from studio.runner.sketching import sketch_of
from studio.source.edits import Edit
from studio.source.edits.foresee import foreseen
from studio.ui.background import Background
from studio.ui.session import Session


@dataclass(frozen=True, eq=False)
class Request:
    """The edits that a gesture makes in one graph, which are written together."""

    graph: NodePath
    edits: Sequence[Edit]
    gesture: object = None
    """Shared by the requests of a gesture that spans graphs, so that they are undone together."""


class DraftGraph(QObject):
    changed = Signal()
    read = Signal()
    """`basis` has caught up with the files, or has gone stale."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.basis: GraphShape | None = None
        """The graph last read. Its places are right only while it `is_current`."""
        self.shape: GraphShape | None = None
        self.is_current = False
        self.is_stale = False
        """Neither way of reading the files gave a graph."""
        self._unwritten: list[Request] = []
        self._written: list[Request] = []
        self._sketch: GraphShape | None = None
        self._trusts_sketch = False
        self._sketcher = Background(self)
        session.graph_changed.connect(self._follow_load)

    def close(self) -> None:
        self._sketcher.close()

    def expect(self, request: Request) -> None:
        self._unwritten.append(request)
        self._foresee(self.shape, [request])

    def note_written(self, request: Request) -> None:
        """It is still foreseen, until the files have been read again."""
        self._unwritten.remove(request)
        self._written.append(request)

    def take_back(self, request: Request) -> None:
        self._unwritten.remove(request)
        self._foresee(self.basis, [*self._written, *self._unwritten])

    def _foresee(self, shape: GraphShape | None, requests: list[Request]) -> None:
        for request in requests:
            # One that makes no sense is refused when its turn comes to be written.
            with suppress(StepgraphError):
                shape = shape and _after(shape, request.graph, request.edits)
        self.shape = shape
        self.changed.emit()

    def _follow_load(self) -> None:
        runner = self._session.runner
        if runner.is_up_to_date:
            self._weigh_readings()
        else:
            self.is_current, self._sketch = False, None
            self._sketcher.run(partial(_sketch, self._session.project, runner.graph), self._take_sketch)

    def _take_sketch(self, sketch: GraphShape | None) -> None:
        self._sketch = sketch
        self._weigh_readings()

    def _weigh_readings(self) -> None:
        runner, sketch, is_sketched = self._session.runner, self._sketch, self._sketcher.is_idle
        if not runner.is_up_to_date:
            if sketch and self._trusts_sketch and (runner.load_failed or not sketch.gaps):
                self._adopt(sketch)
            elif sketch and not self.basis and not sketch.gaps:
                self._foresee(sketch, [])
        elif runner.loaded and not runner.load_failed:
            if is_sketched:
                self._trusts_sketch = sketch is not None and wiring_of(sketch) == wiring_of(runner.loaded.shape)
            self._adopt(runner.loaded.shape)
        elif is_sketched:
            self._trusts_sketch |= sketch is not None
            self._adopt(sketch)

    def _adopt(self, reading: GraphShape | None) -> None:
        if self.is_current and reading is self.basis:
            return
        self.basis = reading or self.basis
        self.is_current = reading is not None
        self.is_stale = reading is None
        self._written.clear()
        self._foresee(self.basis, self._unwritten)
        self.read.emit()


def graph_at(shape: GraphShape, path: NodePath) -> GraphShape:
    """The graph itself, or one of its subgraphs."""
    if not path:
        return shape
    if (node := shape.node_at(path)) and node.subgraph:
        return node.subgraph
    raise StepgraphError(f"The subgraph {path[-1]!r} is no longer there.")


def _after(shape: GraphShape, graph: NodePath, edits: Sequence[Edit]) -> GraphShape:
    if not graph:
        return foreseen(shape, edits)
    inner = _after(graph_at(shape, graph[:1]), graph[1:], edits)
    return replace(shape, nodes=tuple(replace(n, subgraph=inner) if n.id == graph[0] else n for n in shape.nodes))


def _sketch(project: Project, graph: str | None) -> GraphShape | None:
    """Why there is none is for the worker's failure to say."""
    with suppress(StepgraphError):
        return sketch_of(project, graph)
    return None


def wiring_of(shape: GraphShape) -> object:
    nodes = {node.id: node.subgraph and wiring_of(node.subgraph) for node in shape.nodes}
    return nodes, {(edge.source, edge.target, edge.kind, edge.label) for edge in shape.edges}
