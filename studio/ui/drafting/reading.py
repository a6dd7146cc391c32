"""Reads the user's source off the window's thread, for the parts of the window that describe it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

_Result = TypeVar("_Result")
_Deliver = Callable[[Any], None]


class Reader(QObject):
    _finished = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._awaited: dict[_Deliver, Future[Any]] = {}
        self._is_closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._awaited

    def read(self, work: Callable[[], _Result], deliver: Callable[[_Result], None]) -> None:
        """Replaces any reading for the same `deliver`, which therefore never gets an outdated result."""
        if self._is_closed:
            return
        if outdated := self._awaited.get(deliver):
            outdated.cancel()
        self._awaited[deliver] = reading = self._thread.submit(work)
        reading.add_done_callback(lambda done: self._finished.emit(deliver, done))

    def close(self) -> None:
        self._is_closed = True
        self._awaited.clear()
        self._thread.shutdown(cancel_futures=True)

    def _deliver(self, deliver: _Deliver, done: Future[Any]) -> None:
        if self._awaited.get(deliver) is done:
            del self._awaited[deliver]
            deliver(done.result())
