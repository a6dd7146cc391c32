"""The silent mistakes on the selected branch, each cause once."""

from itertools import islice

from PySide6.QtCore import QObject, Signal

from studio.runner.threads.thread import Thread
from studio.runner.why.mistakes import Sighting, leads_to, once_each, sightings_among, sightings_at
from studio.ui.session import Session


class Mistakes(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.sightings: list[Sighting] = []
        self._thread: Thread | None = None
        self._steps_read = 0
        self._in_thread: list[Sighting] = []
        session.moment_changed.connect(self._catch_up)

    def _catch_up(self) -> None:
        thread, moment, sightings = self._session.thread_on_show, self._session.moment, []
        if thread is not self._thread:
            self._thread, self._steps_read, self._in_thread = thread, 0, []
        if thread and moment:
            unread = islice(reversed(thread.steps.values()), len(thread.steps) - self._steps_read)
            self._in_thread += sightings_at(list(unread)[::-1])
            self._steps_read, tip = len(thread.steps), moment.step.outermost.tip()
            on_branch = [each for each in self._in_thread if leads_to(each.step, tip)]
            sightings = once_each([*on_branch, *sightings_among(moment.pending)])
        if sightings != self.sightings:
            self.sightings = sightings
            self.changed.emit()
