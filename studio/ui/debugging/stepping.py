"""What Run, Step, Into, Out and Back mean at the selected step.

At the end of a branch they run the graph. Anywhere in the past they only move the selection, so looking around
never makes a branch by accident: that takes Replay, an edit or a second answer.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from engine.worker.protocol.inquiries import HitFound, Unanswered
from engine.worker.protocol.running import CallMode, Pace, Proceed, StartRun
from engine.worker.protocol.shape import NodePath
from studio.runner.history.records import new_thread_id
from studio.runner.threads.calls import mode_after
from studio.runner.threads.thread import Step
from studio.ui.editor.documents import Documents
from studio.ui.session import Session
from studio.ui.widgets.form import InvalidForm


class Stepping:
    def __init__(
        self, session: Session, documents: Documents, take_input: Callable[[], Any], take_settings: Callable[[], Any]
    ) -> None:
        """The two callables read the forms, and raise InvalidForm once they have shown what is wrong."""
        self._session, self._take_input, self._take_settings = session, take_input, take_settings
        self._documents = documents

    @property
    def can_run(self) -> bool:
        session, runner = self._session, self._session.runner
        may_load = runner.is_loading or not runner.load_failed or bool(self._documents.files.unsaved)
        return bool(runner.loaded) and may_load and session.is_current and not (runner.is_busy or session.holder)

    @property
    def verb(self) -> str:
        if tip := self._unfinished_tip():
            return "Retry" if self._session.failure_after(tip) else "Continue"
        return "Run"

    @property
    def can_step(self) -> bool:
        step = self._session.step
        return self.can_run or bool(step and step.children)

    @property
    def can_step_out(self) -> bool:
        step = self._session.step
        return bool(step and step.outer) and not self._session.runner.is_busy

    @property
    def can_replay(self) -> bool:
        step = self._session.step
        return self.can_run and bool(step and step.next and step.children)

    def separate_tasks(self) -> list[str]:
        """The tasks after the selected step that have yet to start, if there are several to be stepped one by one."""
        session, step = self._session, self._session.step
        if not (session.moment and step and len(step.next) > 1 and self.can_run) or step.children:
            return []
        # At an error the step's tasks are under way already.
        if session.hit and session.hit.failure:
            return []
        unstarted = {task.id for task in session.moment.pending if task.status in ("next", "failed")}
        return [id for id in map(step.checkpoint.task_id, range(len(step.next))) if id in unstarted]

    def run(self, pace: Pace = "continue", until: NodePath = ()) -> None:
        if tip := self._unfinished_tip():
            if tip is not self._session.step:
                self._session.select(tip)
            self._go_on(pace, until=until)
        else:
            self.run_input(pace, until)

    def run_input(self, pace: Pace = "continue", until: NodePath = ()) -> None:
        with suppress(InvalidForm):
            self.run_value(self._take_input(), pace, until)

    def run_value(self, input: Any, pace: Pace = "continue", until: NodePath = ()) -> None:
        """Starts a run: in a new thread, or at the end of the selected branch."""
        if self.get_ready():
            step = self._session.step
            self._session.settings.input = input
            self._start(step and step.outermost.tip(), pace, input=[input], until=list(until))

    def send(self, input: Any, after: Step | None) -> bool:
        """Starts a run after any step, with an input that the Input tab need not remember."""
        if is_ready := self.get_ready():
            self._start(after, "continue", input=[input])
        return is_ready

    def step_task(self, task: str) -> None:
        self._go_on("step", task)

    def continue_backwards(self) -> None:
        session = self._session
        if session.thread_on_show and session.step:
            session.runner.find_hit_before(
                session.thread_on_show.id, session.step, partial(self._go_back, session.step)
            )

    def step(self, pace: Pace = "step") -> None:
        step = self._session.step
        if later := step and self._after(step):
            self._session.select(later)
        else:
            self.run(pace)

    def step_into(self) -> None:
        inner = self._inside(self._session.step) if self._session.step else None
        if inner:
            self._session.select(inner)
        else:
            self.step("into")

    def step_out(self) -> None:
        step = self._session.step
        if step and step.outer:
            is_over = step.children or not step.next or step.returned_to or not self.can_run
            if is_over and not self._session.is_paused_here:
                self._session.select(step.returned_to or step.outer)
            else:
                self._go_on("out")

    def replay(self, calls: CallMode) -> None:
        if self.get_ready():
            self._start(self._session.step, "continue", calls=calls)

    def answer(self, question: str, answer: Any) -> None:
        if self.get_ready():
            step = self._session.step
            self._start(step, "continue", resume=[{question: answer}], calls=mode_after(step))

    def earlier(self) -> Step | None:
        step = self._session.step
        before = (each for each in step.lineage() if each is not step and not each.is_input) if step else iter(())
        return next(before, step and step.outer)

    def later(self) -> Step | None:
        return self._after(self._session.step) if self._session.step else None

    def go_to(self, step: Step | None) -> None:
        if step:
            self._session.select(step)

    def get_ready(self) -> bool:
        """Reads the settings, and saves, so that what runs is the code on the screen."""
        try:
            self._session.run_settings = self._take_settings()
        except InvalidForm:
            return False
        return self._documents.save_all()

    def _go_back(self, start: Step, answer: HitFound | Unanswered) -> None:
        """With no hit on the way, it goes to the start of the thread."""
        session = self._session
        if isinstance(answer, Unanswered):
            session.refused.emit(answer.reason)
        elif session.step is start and session.thread_on_show:
            first = [each for each in start.outermost.lineage() if not each.is_input][-1]
            session.found = answer
            session.select(session.thread_on_show.steps.get(answer.checkpoint or "", first))

    def _go_on(self, pace: Pace, task: str | None = None, until: NodePath = ()) -> None:
        """Carries on from the selected step, which from a past one makes a branch."""
        if not self.get_ready():
            return
        session = self._session
        job = session.live.job if session.is_paused_here and session.live else None
        if (
            isinstance(job, StartRun)
            and job.settings.has_values_of(session.run_settings)
            and job.pins == session.pins.for_run()
        ):
            session.proceed(Proceed(pace, task, list(until)))
        else:
            self._start(session.step, pace, task=task, until=list(until), calls=mode_after(session.step))

    def _start(self, step: Step | None, pace: Pace, **given: Any) -> None:
        session = self._session
        if session.thread_on_show is None:
            session.begin_thread(new_thread_id())
        assert session.thread_on_show
        given |= {"checkpoint": step.id, "ns": step.ns} if step else {}
        thread, pins = session.thread_on_show.id, session.pins.for_run()
        session.submit(StartRun(thread, settings=session.run_settings, pace=pace, streams=True, pins=pins, **given))

    def _unfinished_tip(self) -> Step | None:
        """The end of the selected branch, if there is more to run there."""
        step, live = self._session.step, self._session.live
        while step:
            tip = step.tip()
            # A breakpoint may hold a run after a graph's last step.
            is_held = live and live.paused and live.paused.checkpoint == tip.id
            if is_held or (tip.next and not tip.returned_to):
                return tip
            step = tip.outer
        return None

    def _after(self, step: Step) -> Step | None:
        if step.children:
            child = step.children[0]
            return child.children[0] if child.is_input and child.children else child
        return step.returned_to

    def _inside(self, step: Step) -> Step | None:
        """The first step of a subgraph that the next task has been into already, or where it stands now."""
        thread = self._session.thread_on_show
        assert thread
        for index in range(len(step.next)):
            for end in thread.inner_steps(step, step.checkpoint.task_id(index), finished=bool(step.outcome)):
                start = next((each for each in end.lineage() if each.parent and each.parent.is_input), end)
                return start if step.outcome else end
        return None
