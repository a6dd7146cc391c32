"""Does work off the window's thread, one piece at a time, and brings each result back to it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import HistoryError
from studio.errors import StepgraphError

_Result = TypeVar("_Result")
_Deliver = Callable[[Any], object]
_Refuse = Callable[[str], object]

PATIENCE_SECONDS = 0.025
"""Waiting so long cannot be felt, and spares quick work the flicker of saying that it is under way."""


class Background(QObject):
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._awaited: dict[_Deliver, Future[Any]] = {}
        self._is_closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._awaited

    def run(
        self, work: Callable[[], _Result], deliver: Callable[[_Result], object], refuse: _Refuse | None = None
    ) -> None:
        """Replaces any work for the same `deliver`, which therefore never gets an outdated result.

        If the work raises an error that is meant for people, `refuse` gets its message instead.
        """
        if self._is_closed:
            return
        if outdated := self._awaited.get(deliver):
            outdated.cancel()
        self._awaited[deliver] = future = self._thread.submit(work)
        future.add_done_callback(lambda done: self.post(partial(self._deliver, done, deliver, refuse)))

    def run_eagerly(self, work: Callable[[], _Result], deliver: Callable[[_Result], object], refuse: _Refuse) -> None:
        """Like `run`, but quick work is delivered before this returns, unless an earlier result has yet to be."""
        is_next = self.is_idle
        self.run(work, deliver, refuse)
        future = self._awaited.get(deliver)
        if is_next and future and wait([future], PATIENCE_SECONDS).done:
            self._deliver(future, deliver, refuse)

    def post(self, function: Callable[[], object]) -> None:
        """Has it called on the window's thread. This is how work reports its progress."""
        self._posted.emit(function)

    def close(self, *, finishes_all: bool = False) -> None:
        """Waits for the work under way, or for all that was given. Nothing more is delivered."""
        self._is_closed = True
        self._awaited.clear()
        self._thread.shutdown(cancel_futures=not finishes_all)

    def _call(self, function: Callable[[], object]) -> None:
        if not self._is_closed:
            function()

    def _deliver(self, done: Future[Any], deliver: _Deliver, refuse: _Refuse | None) -> None:
        if self._awaited.get(deliver) is done:
            del self._awaited[deliver]
            if refuse and isinstance(error := done.exception(), StepgraphError | HistoryError):
                refuse(str(error))
            else:
                deliver(done.result())
