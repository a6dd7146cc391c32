"""Runs one replay at a time on a thread of its own, with a fresh `Replayer`. It can be cancelled."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from threading import Thread

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import HistoryError
from studio.errors import Cancelled, StepgraphError
from studio.runner.replay.replayer import Replayer
from studio.ui.session import Session

Work = Callable[[Replayer], Iterable[Callable[[], object]]]
"""It yields what is to be done on the window's thread."""


class ReplayJob(QObject):
    changed = Signal()
    _arrived = Signal(object, object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._under_way: Replayer | None = None
        self._begun: list[tuple[Replayer, Thread]] = []
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._under_way is not None

    def begin(self, work: Work, *, under_langgraph: bool = False, is_live: bool = False) -> None:
        self.cancel()
        self._under_way = replayer = Replayer(self._session.project, under_langgraph=under_langgraph, is_live=is_live)
        self._begun.append((replayer, thread := Thread(target=self._do, args=(work, replayer), daemon=True)))
        thread.start()
        self.changed.emit()

    def cancel(self) -> None:
        if self._under_way:
            self._under_way.cancel()
            self._end()

    def forget(self) -> None:
        """Deletes the steps that earlier jobs took."""
        self.cancel()
        while self._begun:
            replayer, thread = self._begun.pop()
            thread.join()
            replayer.close()

    def _do(self, work: Work, replayer: Replayer) -> None:
        try:
            with suppress(Cancelled):
                for news in work(replayer):
                    self._arrived.emit(replayer, news)
        except (HistoryError, StepgraphError) as error:
            self._arrived.emit(replayer, partial(self._session.refused.emit, str(error)))
        finally:
            replayer.rest()
            self._arrived.emit(replayer, self._end)

    def _deliver(self, replayer: Replayer, news: Callable[[], object]) -> None:
        if replayer is self._under_way:
            news()

    def _end(self) -> None:
        self._under_way = None
        self.changed.emit()
