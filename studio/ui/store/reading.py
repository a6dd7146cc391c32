"""Reads the store off the window's thread. While one reading is under way, only the last query is kept waiting."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.runner.store.listing import Lister, Listing, Query
from studio.ui.background import Background


class StoreReading(QObject):
    listed = Signal(object)
    failed = Signal(str)

    def __init__(self, history: str, parent: QObject) -> None:
        super().__init__(parent)
        self._history = history
        self._lister: Lister | None = None
        self._background = Background(self)
        self._waiting: Query | None = None

    def ask(self, query: Query) -> None:
        # A lister gives each piece of news once, so a reading under way cannot be replaced.
        self._waiting = query
        self._read_next()

    def close(self) -> None:
        self._background.close()
        if self._lister:
            self._lister.close()

    def _read(self, query: Query) -> Listing | None:
        self._lister = self._lister or Lister(self._history)
        return self._lister.news(query)

    def _read_next(self) -> None:
        if self._waiting and self._background.is_idle:
            query, self._waiting = self._waiting, None
            self._background.run(partial(self._read, query), self._take, self._refuse)

    def _take(self, listing: Listing | None) -> None:
        self._read_next()
        if listing:
            self.listed.emit(listing)

    def _refuse(self, cause: str) -> None:
        self._read_next()
        self.failed.emit(cause)
