"""Runs one replay at a time on a thread of its own, with a fresh `Retracer`. It can be cancelled."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from threading import Thread

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import HistoryError
from studio.errors import Cancelled, StepgraphError
from studio.runner.retracing.retracer import Retracer
from studio.ui.session import Session

Work = Callable[[Retracer], Iterable[Callable[[], object]]]
"""It yields what is to be done on the window's thread."""


class RetraceJob(QObject):
    changed = Signal()
    _arrived = Signal(object, object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._under_way: Retracer | None = None
        self._begun: list[tuple[Retracer, Thread]] = []
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._under_way is not None

    def begin(self, work: Work, *, under_langgraph: bool = False, is_live: bool = False) -> None:
        self.cancel()
        self._under_way = retracer = Retracer(self._session.project, under_langgraph=under_langgraph, is_live=is_live)
        self._begun.append((retracer, thread := Thread(target=self._do, args=(work, retracer), daemon=True)))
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
            retracer, thread = self._begun.pop()
            thread.join()
            retracer.close()

    def _do(self, work: Work, retracer: Retracer) -> None:
        try:
            with suppress(Cancelled):
                for news in work(retracer):
                    self._arrived.emit(retracer, news)
        except (HistoryError, StepgraphError) as error:
            self._arrived.emit(retracer, partial(self._session.refused.emit, str(error)))
        finally:
            retracer.rest()
            self._arrived.emit(retracer, self._end)

    def _deliver(self, retracer: Retracer, news: Callable[[], object]) -> None:
        if retracer is self._under_way:
            news()

    def _end(self) -> None:
        self._under_way = None
        self.changed.emit()
