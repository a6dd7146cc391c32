"""“What did my change do?” and “Check against LangGraph”: the selected branch is replayed aside, and a card tells."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.worker.transcripts.transcript import Step as TranscribedStep
from studio.runner.history.catalogue import Catalogue
from studio.runner.replay.branches import transcript_of
from studio.runner.replay.replayer import Replayer, Verdict
from studio.runner.replay.wording import extent
from studio.runner.threads.thread import Thread
from studio.ui.debugging.stepping import Stepping
from studio.ui.panels.card_stack import CardStack
from studio.ui.panels.cards import Card, ShowPlace
from studio.ui.session import Session
from studio.ui.testing.replay_job import ReplayJob
from studio.ui.testing.verdict_view import verdict_parts
from studio.ui.widgets.parts import STRETCH, button, paragraph, row


@dataclass(frozen=True)
class _Check:
    thread: Thread
    tip: str
    under_langgraph: bool
    is_live: bool = False


class Checking(QObject):
    told = Signal()

    def __init__(self, session: Session, stepping: Stepping, card_stack: CardStack, show_place: ShowPlace) -> None:
        super().__init__(card_stack)
        self._session, self._stepping, self._card_stack, self._show_place = session, stepping, card_stack, show_place
        self.job = ReplayJob(session, self)
        self._check: _Check | None = None
        self._is_told = False
        self.job.changed.connect(self._drop_if_untold)
        session.threads_changed.connect(self._drop_if_elsewhere)
        session.run_halted.connect(self._drop_if_told)

    @property
    def applies(self) -> bool:
        session = self._session
        return bool(session.step and not session.runner.load_failed and not (session.live and not session.live.paused))

    def check(self, *, under_langgraph: bool = False) -> None:
        thread, step = self._session.thread_on_show, self._session.step
        if thread and step and self._stepping.get_ready():
            self._begin(_Check(thread, step.outermost.tip().id, under_langgraph))

    def dismiss(self) -> None:
        self._check = None
        self.job.forget()
        self._card_stack.show_extra_card(None)

    def _begin(self, check: _Check) -> None:
        self.dismiss()
        self._check, self._is_told = check, False
        self.job.begin(partial(self._work, check), under_langgraph=check.under_langgraph, is_live=check.is_live)
        text = f"Replaying this branch on {'LangGraph' if check.under_langgraph else 'today’s code'}…"
        self._card_stack.show_extra_card(lambda: Card("", row(paragraph(text), button("Cancel", self.dismiss))))

    def _work(self, check: _Check, replayer: Replayer) -> Iterator[Callable[[], None]]:
        with closing(Catalogue(self._session.project.history)) as catalogue:
            transcript = transcript_of(catalogue, check.thread.id, check.tip)
        verdict = replayer.play(transcript, is_test=False)
        step = transcript.steps[verdict.difference.index] if verdict.difference else None
        yield partial(self._tell, check, verdict, step)

    def _tell(self, check: _Check, verdict: Verdict, step: TranscribedStep | None) -> None:
        self._is_told = True
        if step and (recorded := check.thread.steps.get(step.end[1])) and not recorded.is_input:
            self._session.select(recorded)
        self._card_stack.show_extra_card(partial(self._card_for, check, verdict, step))
        self.told.emit()

    def _card_for(self, check: _Check, verdict: Verdict, step: TranscribedStep | None) -> Card:
        where = "on LangGraph" if check.under_langgraph else "on today’s code"
        parts, buttons = verdict_parts(verdict, self._session.project, self._show_place), []
        if verdict.is_same:
            heading, tone, parts = f"Same {where}", "green", [paragraph(f"Nothing differs in {extent(verdict)}.")]
        elif verdict.failure:
            heading, tone = f"It could not be replayed {where}", "red"
        else:
            heading, tone = f"First difference {where}", "amber"
        if verdict.difference and step and not check.under_langgraph:
            if not step.is_by_person:
                buttons.append(go_on := button("Go on from here", partial(self._go_on, check, step), "answer"))
                go_on.setToolTip("Make a branch that takes this step on today’s code, with the recorded replies")
            if verdict.difference.needs_live_calls:
                buttons.append(live := button("Make the calls", partial(self._begin, replace(check, is_live=True))))
                live.setToolTip("Check again, making the calls that have no record")
        buttons.append(button("Close", self.dismiss))
        card = Card(tone, paragraph(heading, tone=tone), *parts, row(*buttons, STRETCH))
        card.setAccessibleName(heading)
        card.setFocusProxy(buttons[0])
        return card

    def _go_on(self, check: _Check, step: TranscribedStep) -> None:
        self.dismiss()
        self._session.select(check.thread.steps[step.start[1]])
        self._stepping.replay("ask")

    def _drop_if_untold(self) -> None:
        if self._check and not (self.job.is_busy or self._is_told):
            self.dismiss()

    def _drop_if_told(self) -> None:
        """Beside a newer run, the verdict would seem to be about that one."""
        if self._check and self._is_told:
            self.dismiss()

    def _drop_if_elsewhere(self) -> None:
        if self._check and self._check.thread is not self._session.thread_on_show:
            self.dismiss()
