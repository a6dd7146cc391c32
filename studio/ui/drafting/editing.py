"""Writes canvas gestures to the source, one at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from engine.worker.protocol.shape import GraphShape, NodePath
from studio.source.change import SourceChange
from studio.source.edits import Edit
from studio.source.reading.locks import Locks, find_locks
from studio.ui.background import Background
from studio.ui.drafting.draft_graph import DraftGraph, Request, graph_at
from studio.ui.editor.documents import Documents
from studio.ui.editor.watching import Reloader
from studio.ui.session import Session


class Editing(QObject):
    changed = Signal()
    """The locks, what is under review, or whether gestures are waiting."""
    applied = Signal(str)
    refused = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.locks = Locks({}, {}, {})
        self.documents, self._reloader = Documents(session), Reloader(session)
        self.draft = DraftGraph(session)
        self.under_review: SourceChange | None = None
        self._gestures: deque[Request] = deque()
        """The first stays until it is written or given up."""
        self._is_planning = False
        self._background = Background(self)
        self.documents.applied.connect(self.applied)
        self.documents.refused.connect(self.refused)
        self.draft.read.connect(self._follow_reading)

    @property
    def is_settled(self) -> bool:
        return not self._gestures

    def close(self) -> None:
        self._reloader.close()
        self.documents.close()
        self.draft.close()
        self._gestures.clear()
        self._background.close()

    def expect_gesture(self) -> None:
        """Imports LibCST while the person takes in the graph. Later, it would slow the very gesture that needs it."""
        if self._session.project.has_code:
            self._background.run(partial(import_module, "studio.source.planning"), lambda module: None)

    def request(self, graph: NodePath, edits: Sequence[Edit], gesture: object = None) -> None:
        """Edits wait their turn, because each is planned on the lines that the one before it left."""
        self._gestures.append(request := Request(graph, edits, gesture))
        self.draft.expect(request)
        # Painting comes first: the planner's thread would compete with it for the interpreter.
        QTimer.singleShot(0, self, self._plan_next)

    def accept_review(self) -> None:
        self._end_gesture(self.under_review)

    def cancel_review(self) -> None:
        self._end_gesture(None)

    def export(self, save: Callable[[], None], file: Path) -> None:
        self._background.run(save, lambda _: self.applied.emit(f"Exported {file.name}"), self.refused.emit)

    def _plan_next(self) -> None:
        if self._gestures and not self._is_planning:
            # A gesture is planned on the files, so they must hold what the person sees.
            if not self.documents.save_all():
                self._end_gesture(None)
            elif self.draft.is_current and self.draft.basis:
                self._is_planning = True
                plan = partial(_plan, self.draft.basis, self._gestures[0])
                self._background.run(plan, self._take_plan, self._refuse)
            elif self.draft.is_stale and self._session.runner.is_up_to_date:
                self._refuse("The graph cannot be edited until its code can be read again.")

    def _refuse(self, cause: str) -> None:
        self.refused.emit(cause)
        self._end_gesture(None)

    def _take_plan(self, change: SourceChange) -> None:
        if change.needs_review:
            self.under_review = change
            self.changed.emit()
        else:
            self._end_gesture(change)

    def _end_gesture(self, change: SourceChange | None) -> None:
        """Writes the change, or with none takes the gesture back."""
        is_written = change is not None and self.documents.apply(change, self._gestures[0].gesture)
        request = self._gestures.popleft()
        self.under_review = None
        self._is_planning = False
        if is_written:
            self.draft.note_written(request)
        else:
            self.draft.take_back(request)
        self.changed.emit()
        self._plan_next()

    def _follow_reading(self) -> None:
        self._plan_next()
        if self.draft.is_current and self.draft.basis:
            self._background.run(partial(find_locks, self.draft.basis), self._take_locks)

    def _take_locks(self, locks: Locks) -> None:
        self.locks = locks
        self.changed.emit()


def _plan(shape: GraphShape, gesture: Request) -> SourceChange:
    # LibCST takes a noticeable time to import, so that happens here, off the window's thread.
    from studio.source.planning import plan_edits

    return plan_edits(graph_at(shape, gesture.graph), gesture.edits)
