"""The cards at the top of the side panel, shown on every tab: questions, failures and the results of checks."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QSizePolicy

from engine.checkpoint.records import Question
from engine.worker.protocol.faults import Failure, Fault
from engine.worker.protocol.running import EditState
from studio.runner.overrides.held_calls import HeldCalls, held_calls
from studio.runner.threads.moment import Moment
from studio.runner.threads.tasks import TaskRecord, names_of
from studio.runner.threads.thread import Step
from studio.ui.actions import Actions
from studio.ui.calls.card import UnrecordedCard
from studio.ui.debugging.stepping import Stepping
from studio.ui.panels.cards import Card, FailureCard, ShowPlace, TrustCard
from studio.ui.panels.questions import AnswerCard, QuestionCard, ReviewCard
from studio.ui.session import Session
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, row
from studio.values.reviews import Decision, Proposal, read_review
from studio.wording import path_text

_QUESTIONS_TO_A_PAGE = 5


class _Wanted(NamedTuple):
    make: Callable[[], Card]
    heading: str = ""
    question: str | None = None


class CardStack(QScrollArea):
    focus_released = Signal()
    """What has the focus is about to go, or be disabled. Qt would pass the focus to whatever came next."""

    def __init__(self, session: Session, stepping: Stepping, show_place: ShowPlace, actions: Actions) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._stepping, self._show_place = session, stepping, show_place
        self._actions = actions
        self._cards: dict[Hashable, Card] = {}
        """Those on show, and those out of sight on which something has been typed."""
        self._shown: dict[Hashable, _Wanted] = {}
        self._focused: set[Hashable] = set()
        self._first = 0
        self._extra: Callable[[], Card] | None = None
        self._range, self._stack = label(role="quiet"), column()
        self.earlier_button = button("Earlier", partial(self._turn_page, -1), "flat")
        self.later_button = button("Later", partial(self._turn_page, 1), "flat")
        self._pager = holder(row(self._range, STRETCH, self.earlier_button, self.later_button))
        self._layout = column(self._pager, self._stack, margins=(14, 12, 14, 0))
        self._content = holder(self._layout)
        self._content.installEventFilter(self)
        self.setWidget(self._content)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()
        session.moment_changed.connect(self._redraw)
        session.misanswered.connect(self._mark)

    @property
    def cards(self) -> list[Card]:
        return [self._cards[key] for key in self._shown]

    @property
    def proposals(self) -> list[Proposal]:
        return [call.proposal for card in self.cards if isinstance(card, ReviewCard) for call in card.calls]

    @property
    def awaits_answer(self) -> bool:
        """Only an answer can take the run on. Running would just have its node ask the same again."""
        session, moment, thread = self._session, self._session.moment, self._session.thread_on_show
        if not (moment and thread and moment.questions) or session.live or session.older_run or moment.step.children:
            return False
        return (
            all(task.status in ("ran", "waiting") for task in moment.pending)
            and all(task.takes_answer for task, _ in moment.questions)
            and not thread.is_untried_edit(moment.step)
        )

    def sizeHint(self) -> QSize:
        return QSize(self.width(), max(self._layout.heightForWidth(self.viewport().width()), 0) + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self.sizeHint().height(), 300))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().eventFilter(watched, event)

    def focus_question(self) -> None:
        """Only once for each, so that an Enter which was meant for something else does not answer it."""
        fresh = [key for key in self._shown if key not in self._focused and self._cards[key].focusProxy()]
        self._focused = set(self._shown)
        if fresh and not self.isAncestorOf(self.window().focusWidget()):
            self._cards[fresh[0]].setFocus()

    def expect_question(self) -> None:
        """The person has asked for a run, so a question that comes again takes the focus again."""
        self._focused.clear()

    def focus_card(self) -> None:
        """Its first field, or else its first button."""
        card = self.cards[0]
        buttons = (each for each in card.findChildren(QPushButton) if each.isVisible() and each.isEnabled())
        (card.focusProxy() or next(buttons, card)).setFocus()

    def show_extra_card(self, make: Callable[[], Card] | None) -> None:
        """One card that belongs to no step. It stays until another takes its place."""
        self._extra = make
        self._redraw()

    def _turn_page(self, by: int) -> None:
        self._first += by * _QUESTIONS_TO_A_PAGE
        self._redraw()

    def _mark(self, question: str, fault: Fault) -> None:
        for wanted, card in zip(self._shown.values(), self.cards, strict=True):
            if wanted.question == question and isinstance(card, AnswerCard):
                card.mark(fault)

    def _redraw(self) -> None:
        moment = self._session.moment
        questions = [*moment.questions, *_failed_on(moment)] if moment else []
        wanted = self._failures() | (self._answerable(moment, self._page_of(questions)) if moment else {})
        if (live := self._session.runner.live) and live.held:
            wanted = {live.held: _Wanted(partial(UnrecordedCard, live.held, self._session)), **wanted}
        wanted = {self._extra: _Wanted(self._extra), **wanted} if self._extra else wanted
        self._pager.setVisible(len(questions) > _QUESTIONS_TO_A_PAGE)
        if list(wanted) != list(self._shown):
            self._replace_cards(wanted)
        self._shown = wanted
        can_answer = not (self._session.holder or (self._session.runner.is_busy and self._session.live))
        for each, card in zip(wanted.values(), self.cards, strict=True):
            if isinstance(card, AnswerCard):
                if not can_answer and any(map(QPushButton.hasFocus, card.findChildren(QPushButton))):
                    self.focus_released.emit()
                card.show_standing(each.heading, can_answer=can_answer)

    def _replace_cards(self, wanted: dict[Hashable, _Wanted]) -> None:
        for key in self._shown.keys() - wanted.keys():
            card = self._cards[key]
            if card.isAncestorOf(self.window().focusWidget()):
                self.focus_released.emit()
            self._stack.removeWidget(card)
            card.hide()
            if not (isinstance(card, AnswerCard) and card.is_touched):
                self._cards.pop(key).deleteLater()
        for place, (key, each) in enumerate(wanted.items()):
            if key not in self._cards:
                self._cards[key] = each.make()
            self._stack.insertWidget(place, self._cards[key])
            self._cards[key].show()
        self.setVisible(bool(wanted))

    def _page_of(self, questions: list[tuple[TaskRecord, Question]]) -> list[tuple[TaskRecord, Question]]:
        last_page = max(len(questions) - 1, 0) // _QUESTIONS_TO_A_PAGE
        self._first = first = max(min(self._first, last_page * _QUESTIONS_TO_A_PAGE), 0)
        page = questions[first : first + _QUESTIONS_TO_A_PAGE]
        self._range.setText(f"Questions {first + 1:,}–{first + len(page):,} of {len(questions):,}")
        self.earlier_button.setEnabled(first > 0)
        self.later_button.setEnabled(first + len(page) < len(questions))
        return page

    def _failures(self) -> dict[Hashable, _Wanted]:
        session, failures = self._session, {}
        if session.project.has_code and not session.project.may_run:
            return {TrustCard: _Wanted(partial(TrustCard, session.project, self._actions))}
        if session.runner.load_failed:
            failures["The graph did not load"] = session.runner.load_failed.failure
        if (hit := session.hit) and hit.failure:
            failures[f"{names_of([hit.failure.node])} raised an error"] = hit.failure
        if hit and hit.fault:
            failures[f"The condition “{hit.breakpoint.condition}” is faulty"] = Failure(hit.fault)
        if session.moment and (failure := session.moment.failure):
            failures[f"{names_of([failure.node]) or 'The run'} failed"] = failure
        return {
            (heading, each, session.runner.interpreter): _Wanted(
                partial(FailureCard, heading, each, session.project, self._show_place, self._actions)
            )
            for heading, each in failures.items()
        }

    def _answerable(self, moment: Moment, questions: list[tuple[TaskRecord, Question]]) -> dict[Hashable, _Wanted]:
        wanted: dict[Hashable, _Wanted] = {}
        is_past, runner = bool(moment.step.children), self._session.runner
        for task, question in questions:
            heading = f"{path_text(task.path)} {self._verb_for(task, moment.step)}"
            make = partial(self._card_for, task, question)
            wanted[question.id, repr(question.value)] = _Wanted(make, heading, question.id)
        # A pause of the debugger's own is not a request for approval.
        if (
            runner.loaded
            and not (is_past or self._session.live or self._session.holder)
            and (held := held_calls(moment, runner.loaded.shape))
        ):
            make_review = partial(ReviewCard, held.proposals, partial(self._release, moment.step, held))
            wanted[moment.step.id] = _Wanted(make_review, f"{held.node} is about to run")
        return wanted

    def _verb_for(self, task: TaskRecord, step: Step) -> str:
        if not task.takes_answer:
            return "interrupted the run"
        if not self._session.project.has_code:
            return "asked"
        if step.children:
            return "asked. Another answer makes a fork"
        if task.failure:
            return "asks again"
        thread = self._session.thread_on_show
        return "asked before your edit. F5 asks again" if thread and thread.is_untried_edit(step) else "asks"

    def _card_for(self, task: TaskRecord, question: Question) -> Card:
        if not self._session.project.has_code:
            return QuestionCard(question, None, "To answer, bring the file into its project.")
        send = partial(self._stepping.answer, question.id)
        if task.takes_answer and (review := read_review(question)):
            return ReviewCard(review.proposals, lambda decisions: send(review.answer_for(decisions)))
        return QuestionCard(question, send if task.takes_answer else None)

    def _release(self, step: Step, held: HeldCalls, decisions: Sequence[Decision]) -> None:
        session, (values, as_node) = self._session, held.edit_for(decisions)
        assert session.thread_on_show
        if not values:
            self._stepping.run()
            return

        def run_if_edited() -> None:
            if session.step and session.step.parent is step and session.step.checkpoint.source == "update":
                self._stepping.run()

        session.run_halted.connect(run_if_edited, Qt.ConnectionType.SingleShotConnection)
        session.submit(EditState(session.thread_on_show.id, values, step.id, step.ns, session.run_settings, as_node))


def _failed_on(moment: Moment) -> Iterable[tuple[TaskRecord, Question]]:
    """A guessed form may send what the node cannot read, and Retry would only give it the same answer."""
    return {question.id: (task, question) for task in moment.pending for question in task.failed_on}.values()
