"""The top of the side panel: whatever is waiting for the person, whichever tab they are on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from studio.runner.tasks import names_of
from studio.ui.panels.cards import Card, FailureCard, QuestionCard, ShowPlace
from studio.ui.parts import column, holder, replace_contents
from studio.ui.session import Session
from studio.ui.stepping import Stepping

_MOST_QUESTIONS = 12


class Attention(QScrollArea):
    def __init__(self, session: Session, stepping: Stepping, show_place: ShowPlace) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._stepping, self._show_place = session, stepping, show_place
        self._cards: dict[object, Card] = {}
        self._layout = column(margins=(14, 12, 14, 0))
        self._content = holder(self._layout)
        self._content.installEventFilter(self)
        self.setWidget(self._content)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()
        session.moment_changed.connect(self._redraw)

    @property
    def cards(self) -> list[Card]:
        return list(self._cards.values())

    def sizeHint(self) -> QSize:
        return QSize(self.width(), max(self._layout.heightForWidth(self.viewport().width()), 0) + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self.sizeHint().height(), 150))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().eventFilter(watched, event)

    def focus_question(self) -> None:
        if card := next((card for card in self.cards if isinstance(card, QuestionCard)), None):
            card.form.setFocus()

    def _redraw(self) -> None:
        wanted = self._wanted()
        if list(wanted) != list(self._cards):
            # A card that stays is kept, with whatever has been typed into it.
            kept = {key: card for key, card in self._cards.items() if key in wanted}
            for card in kept.values():
                self._layout.removeWidget(card)
            self._cards = {key: kept.get(key) or make() for key, make in wanted.items()}
            replace_contents(self._layout, *self._cards.values())
            self.setVisible(bool(wanted))
        self._content.setEnabled(not (self._session.runner.is_busy and self._session.live))

    def _wanted(self) -> dict[object, Callable[[], Card]]:
        session, wanted = self._session, dict[object, Callable[[], Card]]()
        runner, moment = session.runner, session.moment
        failure_card = partial(FailureCard, project=session.project, show_place=self._show_place)
        if runner.load_failed:
            wanted[runner.load_failed] = partial(failure_card, "The graph did not load", runner.load_failed.failure)
        if moment and moment.failure:
            wanted[moment.failure] = partial(
                failure_card, f"{names_of([moment.failure.node]) or 'The run'} failed", moment.failure
            )
        for task, question in moment.questions[:_MOST_QUESTIONS] if moment else ():
            is_past = bool(moment and moment.step.children)
            send = partial(self._stepping.answer, question.id)
            wanted[question.id, is_past, repr(question.value)] = partial(
                QuestionCard, task, question, send, is_past=is_past
            )
        return wanted
