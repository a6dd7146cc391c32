"""Polls history for what other processes do to it, since the database sends no notice of a commit."""

from contextlib import suppress
from threading import Thread

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.checkpoint.claims import Holder
from engine.database import shown
from engine.errors import HistoryError
from engine.worker.protocol.shape import NodePath
from studio.ui.session import Session

_IDLE_MILLISECONDS, _FOLLOWING_MILLISECONDS = 1_000, 200


class HistoryPoller(QObject):
    """Asks on another thread, so that a server which has stopped answering does not hold up the window."""

    polled = Signal()
    _answered = Signal(object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._is_failing = session, False
        self._reported: tuple[NodePath, ...] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._poll)
        self._answered.connect(self._take, Qt.ConnectionType.QueuedConnection)
        self._timer.start(_IDLE_MILLISECONDS)

    def _poll(self) -> None:
        session = self._session
        is_running = not session.live.paused if session.live else session.is_last_run_open
        Thread(target=self._ask, args=(is_running,), daemon=True).start()

    def _ask(self, is_running: bool) -> None:
        answer: dict[str, Holder] | str
        try:
            answer = self._session.runner.catalogue.claims.elsewhere()
            self._session.read(expects_steps=is_running)
        except HistoryError as error:
            answer = str(error)
        # The window may have closed meanwhile.
        with suppress(RuntimeError):
            self._answered.emit(answer)

    def _infer_running_nodes(self) -> None:
        """A worker whose node holds the GIL cannot report its progress, so that is taken from history."""
        session, live, thread = self._session, self._session.live, self._session.thread_on_show
        running = live.running if live and not live.paused else None
        is_silent = running is not None and running is self._reported
        self._reported = running
        if live and is_silent and thread and (latest := thread.latest) and session.runs:
            due = dict.fromkeys((route.target,) for route in latest.next)
            is_of_this_run = latest.id > session.runs[-1].id
            if not running or (is_of_this_run and not any(path[:1] in due for path in running)):
                live.running = tuple(due)
                session.moment_changed.emit()

    def _take(self, answer: dict[str, Holder] | str) -> None:
        session = self._session
        if session.is_closed:
            return
        before = (session.holder, self._is_failing)
        self._is_failing = isinstance(answer, str)
        if isinstance(answer, dict):
            session.runner.elsewhere = answer
            # Any read may have met an outage, even one too short to be seen from here.
            session.withdrawn.emit(f"The database at {shown(session.project.history)} ")
            if session.is_behind and not session.is_history_slow:
                session.refresh()
            self.polled.emit()
            session.show_news()
            self._infer_running_nodes()
        # While the database was away, a run may have ended with nothing able to say so.
        if (session.holder, self._is_failing) != before:
            if isinstance(answer, str):
                session.refused.emit(answer)
            else:
                session.moment_changed.emit()
        self._timer.start(_FOLLOWING_MILLISECONDS if session.holder else _IDLE_MILLISECONDS)
