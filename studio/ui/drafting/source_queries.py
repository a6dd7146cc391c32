"""Answers questions about the graph's source, off the window's thread, for the panels that describe it.

A shape names lines, and they move with every edit. So a question waits until the edits are written and the files
have been read again, and one that an edit overtakes is asked again.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from engine.worker.protocol.shape import GraphShape
from studio.ui.background import Background
from studio.ui.drafting.editing import Editing

_Answer = TypeVar("_Answer")
_Deliver = Callable[[Any], None]
_Question = Callable[[GraphShape], Any]


class SourceQueries(QObject):
    outdated = Signal()
    """The answers so far may no longer be true."""

    def __init__(self, editing: Editing) -> None:
        super().__init__(editing)
        self._editing, self._background = editing, Background(self)
        self._open: dict[_Deliver, _Question] = {}
        editing.draft.changed.connect(self._ask_again)

    @property
    def is_idle(self) -> bool:
        return self._shape is not None and not self._open

    @property
    def _shape(self) -> GraphShape | None:
        draft = self._editing.draft
        return draft.basis if draft.is_current and self._editing.is_settled else None

    def ask(self, question: Callable[[GraphShape], _Answer], deliver: Callable[[_Answer], None]) -> None:
        """Replaces any question that is still open for the same `deliver`."""
        self._open[deliver] = question
        self._read_next()

    def is_answered(self, deliver: _Deliver) -> bool:
        return self._shape is not None and deliver not in self._open

    def close(self) -> None:
        self._background.close()

    def _ask_again(self) -> None:
        self.outdated.emit()
        self._read_next()

    def _read_next(self) -> None:
        if self._open and self._background.is_idle and (shape := self._shape):
            # The latest question is the one that a person is waiting on.
            deliver, question = next(reversed(self._open.items()))
            self._background.run(partial(question, shape), partial(self._answer, deliver, question, shape))

    def _answer(self, deliver: _Deliver, question: _Question, shape: GraphShape, answer: object) -> None:
        if self._open[deliver] is question and self._shape is shape:
            del self._open[deliver]
            deliver(answer)
        self._read_next()
