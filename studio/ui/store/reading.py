"""Reads the store off the window's thread. While one reading is under way, only the last query is kept waiting."""

from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import HistoryError
from studio.errors import StepgraphError
from studio.runner.store.listing import Lister, Listing, Query


class StoreReading(QObject):
    listed = Signal(object)
    failed = Signal(str)
    _done = Signal(object)

    def __init__(self, history: str, parent: QObject) -> None:
        super().__init__(parent)
        self._history = history
        self._lister: Lister | None = None
        self._thread = ThreadPoolExecutor(1, "store")
        self._waiting: Query | None = None
        self._is_closed = False
        self.is_busy = False
        self._done.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def ask(self, query: Query) -> None:
        if self.is_busy or self._is_closed:
            self._waiting = query
        else:
            self.is_busy, self._waiting = True, None
            self._thread.submit(self._read, query).add_done_callback(self._done.emit)

    def close(self) -> None:
        self._is_closed = True
        self._thread.shutdown()
        if self._lister:
            self._lister.close()

    def _read(self, query: Query) -> Listing | None:
        self._lister = self._lister or Lister(self._history)
        return self._lister.news(query)

    def _deliver(self, reading: Future[Listing | None]) -> None:
        self.is_busy = False
        if self._is_closed:
            return
        if self._waiting:
            self.ask(self._waiting)
        try:
            if listing := reading.result():
                self.listed.emit(listing)
        except (HistoryError, StepgraphError) as error:
            self.failed.emit(str(error))
