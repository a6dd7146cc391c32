"""Turns the runner's events into the session's signals, and reads a run's new steps on a timer while it goes on."""

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from engine.worker.protocol.loading import Loaded, LoadFailed
from engine.worker.protocol.running import CallsHeld, Printed, Progressed, RunEnded, RunPaused, Streamed
from engine.worker.protocol.wire import Event
from studio.runner.bookkeeping import Job

if TYPE_CHECKING:
    from studio.ui.session import Session

# A run is drawn soon enough to show any node that takes a tenth of a second, but not so soon that a quick step is drawn
# twice. One that races is drawn less often: nobody can follow it, and the drawing would cost more than the run.
_READ_MILLISECONDS, _RACING_READ_MILLISECONDS = 50, 200
_RACING_STEPS = 8


class Follower(QObject):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._session = session
        self._job: Job | None = None
        self._reading_milliseconds = 0
        self._read_timer = QTimer(self, singleShot=True, interval=_READ_MILLISECONDS)
        self._read_timer.timeout.connect(self._follow_run)

    def take_events(self) -> None:
        session = self._session
        if session.is_closed:
            return
        prints = []
        with session.reporting():
            for event in session.runner.poll():
                if isinstance(event, Printed):
                    prints.append(event)
                    session.recent_prints.append(event)
                elif isinstance(event, Progressed):
                    if not self._read_timer.isActive():
                        self._read_timer.start()
                else:
                    self._flush(prints)
                    self._react(event)
                self.note_job()
            self._flush(prints)

    def note_job(self) -> None:
        session = self._session
        live = session.runner.live
        if live and live.job is not self._job:
            self._job = live.job
            self._read_timer.start()
            session.threads_changed.emit()

    def _follow_run(self) -> None:
        session = self._session
        if session.is_history_slow:
            self._read_timer.start()
        elif session.runner.live:
            session.in_history(self._read, self._show_progress)

    def _read(self) -> float:
        started = time.monotonic()
        self._session.read()
        return time.monotonic() - started

    def _show_progress(self, seconds: float) -> None:
        self._reading_milliseconds = round(seconds * 1_000)
        added = self._session.show_news()
        if not added:
            # Other nodes are running, though no step has ended.
            self._session.moment_changed.emit()
        is_racing = len(added) > _RACING_STEPS and self._session.runner.is_busy
        self._pace(_RACING_READ_MILLISECONDS if is_racing else _READ_MILLISECONDS)

    def _pace(self, milliseconds: int) -> None:
        """No oftener than a read takes, or on a distant history it would hold up the read that ends a quick step."""
        self._read_timer.setInterval(max(milliseconds, self._reading_milliseconds))

    def _flush(self, prints: list[Printed]) -> None:
        if prints:
            self._session.printed.emit(prints.copy())
            prints.clear()

    def _react(self, event: Event) -> None:
        session = self._session
        match event:
            case Loaded() | LoadFailed():
                session.note_load()
            case RunPaused(checkpoint=checkpoint):
                self._stop_reading()
                session.catch_up(checkpoint)
                session.threads_changed.emit()
                session.run_halted.emit()
            case Streamed(begun=begun):
                # A reply is shown after its step, so that is read now and not on the timer.
                if session.thread_on_show and any(
                    each.checkpoint not in session.thread_on_show.steps for each in begun
                ):
                    self._follow_run()
                session.streamed.emit()
            case CallsHeld(first=first):
                session.show_news()
                session.moment_changed.emit()
                if first:
                    session.call_held.emit()
            case RunEnded():
                self._stop_reading()
                self._end_run(event)

    def _end_run(self, ended: RunEnded) -> None:
        session = self._session
        job, thread = self._job, session.thread_on_show
        if job and thread and job.thread == thread.id:
            # Stopping and editing leave the person where they were, which may be inside a subgraph.
            stays_in = {"edited": job.ns, "stopped": session.step.ns if session.step else ""}
            session.catch_up(ns=stays_in.get(ended.status, ""))
            if session.is_current and not (session.runs or session.runner.is_busy):
                session.open_thread(None)
        if ended.misanswered:
            session.misanswered.emit(*ended.misanswered)
        if ended.failure and not (session.moment and session.moment.failure == ended.failure):
            session.refused.emit(ended.failure.message)
        session.threads_changed.emit()
        if session.runner.is_loading:
            session.graph_changed.emit()
        if not session.runner.is_busy:
            session.run_halted.emit()

    def _stop_reading(self) -> None:
        """The runner reads history before it reports a halt, so nothing is new until the run goes on."""
        self._read_timer.stop()
        self._pace(_READ_MILLISECONDS)
