"""Places and routes a graph away from the GUI thread."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass

from PySide6.QtCore import QCoreApplication, QObject, Signal

from studio.layout.diagram import Diagram
from studio.layout.drawing import Drawing, draw, within
from studio.layout.graphviz import Graphviz
from studio.layout.placing import ARRANGING_SECONDS, Positions, needs_arranging, place

_ROUTING_SECONDS = 3


@dataclass(frozen=True)
class Arrangement:
    diagram: Diagram
    positions: Positions
    drawing: Drawing


class Arranger(QObject):
    """Does one job at a time; a new one stops the last. It has no parent, so that it outlasts its own thread."""

    finished = Signal(Arrangement)

    def __init__(self) -> None:
        super().__init__()
        self._thread: threading.Thread | None = None
        self._graphviz: Graphviz | None = None
        self._stopping = threading.Event()
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(self.stop)

    def start(self, diagram: Diagram, known: Positions) -> None:
        self.stop()
        self._stopping.clear()
        self._graphviz = Graphviz(ARRANGING_SECONDS) if needs_arranging(diagram, known) else None
        self._thread = threading.Thread(target=self._arrange, args=(diagram, known), name="arranger")
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._graphviz:
            self._graphviz.stop()
        if self._thread:
            self._thread.join()

    def _arrange(self, diagram: Diagram, known: Positions) -> None:
        with self._graphviz or nullcontext():
            positions = place(diagram, known, self._graphviz)
        if not self._stopping.is_set():
            late = within(_ROUTING_SECONDS)
            drawing = draw(diagram, positions, hurry=lambda: self._stopping.is_set() or late())
            self.finished.emit(Arrangement(diagram, positions, drawing))
