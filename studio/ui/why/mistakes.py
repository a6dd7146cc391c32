"""The silent mistakes on the selected branch, each cause once."""

from PySide6.QtCore import QObject, Signal

from studio.runner.why.mistakes import Sighting, leads_to, once_each, sightings_among
from studio.ui.session import Session


class Mistakes(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.sightings: list[Sighting] = []
        session.moment_changed.connect(self._catch_up)

    def _catch_up(self) -> None:
        moment, sightings = self._session.moment, []
        if moment:
            tip = moment.step.outermost.tip()
            on_branch = [each for each in self._session.sightings if leads_to(each.step, tip)]
            sightings = once_each([*on_branch, *sightings_among(moment.pending)])
        if sightings != self.sightings:
            self.sightings = sightings
            self.changed.emit()
