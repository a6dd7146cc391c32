"""Under the state: why the next node runs, what the joins await, and the mistakes made at this step."""

from PySide6.QtWidgets import QWidget

from engine.worker.protocol.faults import Mistake
from engine.worker.protocol.shape import GraphShape, Place
from studio.runner.threads.moment import Moment
from studio.runner.threads.tasks import TaskRecord, names_of
from studio.runner.why.mistakes import sightings_among, sightings_at
from studio.runner.why.reasons import Reason, awaited_in, reasons_for
from studio.ui.panels.cards import Card, ShowPlace, place_link
from studio.ui.session import Session
from studio.ui.widgets.parts import STRETCH, column, holder, label, paragraph, replace_contents, row, rule
from studio.wording import counted

_MOST_LINES = 3


def reasons_of(session: Session, task: TaskRecord) -> list[Reason]:
    loaded = session.runner.loaded
    return reasons_for(task, loaded.shape if loaded else GraphShape())


class Explanation(QWidget):
    def __init__(self, session: Session, show_place: ShowPlace) -> None:
        super().__init__()
        self._session, self._show_place = session, show_place
        self._heading = paragraph(role="heading")
        self._reasons = column(spacing=4)
        self._cards = column()
        self._why = holder(column(rule(), 4, self._heading, self._reasons, spacing=4))
        self._shown_reasons: list[Reason] = []
        self._shown_mistakes: list[Mistake] = []
        self.setLayout(column(self._why, self._cards))

    def explain(self, moment: Moment | None) -> None:
        if moment is None or self._session.runner.is_busy:
            self.hide()
            return
        task = next((task for task in moment.up_next if task.route.kind != "input"), None)
        joins = [Reason(f"{node[-1]} still awaits {', '.join(sources)}") for node, sources in awaited_in(moment)]
        reasons = [*(reasons_of(self._session, task) if task else ()), *joins][:_MOST_LINES]
        mistakes = [each.mistake for each in (*sightings_at([moment.step]), *sightings_among(moment.pending))]
        self._heading.setText(f"WHY {names_of([task.path]).upper()} RUNS NEXT" if task else "WHAT NEVER RAN")
        if reasons != self._shown_reasons:
            replace_contents(self._reasons, *map(self._line, reasons))
        if mistakes != self._shown_mistakes:
            replace_contents(self._cards, *([self._card(mistakes[0], len(mistakes) - 1)] if mistakes else []))
        self._shown_reasons, self._shown_mistakes = reasons, mistakes
        self._why.setVisible(bool(reasons))
        self.setVisible(bool(reasons or mistakes))

    def _line(self, reason: Reason) -> QWidget:
        return holder(column(paragraph(reason.text), row(*self._link(reason.place), STRETCH), spacing=4))

    def _card(self, mistake: Mistake, others: int) -> QWidget:
        more = [label(f"and {counted(others, 'other')} in Problems", "quiet")] if others else []
        links = row(*self._link(mistake.place), STRETCH, *more)
        return Card("", column(paragraph(mistake.title, tone="amber"), paragraph(mistake.detail), links, spacing=4))

    def _link(self, place: Place | None) -> list[QWidget]:
        return [place_link(place, self._session.project, self._show_place)] if place else []
