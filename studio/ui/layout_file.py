"""Keeps the canvas and the project's file of node positions in step."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.shape import GraphShape
from studio.errors import StepgraphError
from studio.layout.positions import FILE_NAME, SavedLayout, load_layout, save_layout
from studio.source.sketch import main_graph_in
from studio.ui.canvas import Canvas
from studio.ui.editor.watching import FileWatcher
from studio.ui.session import Session


class LayoutFile(QObject):
    refused = Signal(str)

    def __init__(self, session: Session, canvas: Canvas, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._canvas = session, canvas
        self._saved, self._watcher = SavedLayout(), FileWatcher(self)
        self._watcher.changed.connect(self._follow_file)

    @property
    def has_positions(self) -> bool:
        return bool(self._saved.positions)

    def draw(self, shape: GraphShape) -> None:
        """As it was saved, or else arranged afresh."""
        try:
            self._saved = self._load()
        except StepgraphError as error:
            self._saved = SavedLayout()
            self.refused.emit(str(error))
        self._watcher.watch([self._session.project.root / FILE_NAME])
        self._canvas.show_graph(shape, self._saved.positions, self._saved.direction)

    def save(self) -> None:
        layout = SavedLayout(self._canvas.positions(), self._canvas.direction)
        try:
            save_layout(self._session.project.root, self._key(), layout)
            self._saved = self._load()
        except StepgraphError as error:
            self.refused.emit(str(error))

    def _follow_file(self) -> None:
        """Another window or another git branch has its positions drawn, so that the next drag does not undo them."""
        with suppress(StepgraphError):
            before, self._saved = self._saved, self._load()
            if self._saved.positions and self._saved != before and not self._session.is_closed:
                self._canvas.show_graph(self._canvas.shape, self._saved.positions, self._saved.direction)

    def _load(self) -> SavedLayout:
        return load_layout(self._session.project.root, self._key())

    def _key(self) -> str:
        project, graph = self._session.project, self._session.runner.graph or ""
        if project.has_manifest:
            return graph
        # The worker names a lone file's graph only once it has loaded.
        return f"{project.path.name}:{graph or main_graph_in(project.path, project.root)}"
