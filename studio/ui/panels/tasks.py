"""The Tasks tab: the run's tasks on a time axis, and all there is to know about one of them."""

from studio.runner.threads.thread import Step, Thread
from studio.runner.why.schedule import STEPS_AROUND, Span, schedule_of, steps_around
from studio.ui.panels.cards import ShowPlace
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.why.task_view import TaskView
from studio.ui.why.time_axis import TimeAxis
from studio.ui.widgets.parts import column, label, row
from studio.ui.wording import duration
from studio.wording import counted


class TasksPanel(MomentPanel):
    def __init__(self, session: Session, show_place: ShowPlace) -> None:
        super().__init__(session)
        self.axis = TimeAxis()
        self.task = TaskView(session, show_place)
        self.summary = label(role="heading")
        self._wanted: str | None = None
        self._laid_out: object = None
        self._covered: set[Step] = set()
        layout = row(column(self.summary, self.axis, spacing=4), self.task, spacing=14, margins=(12, 8, 12, 2))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.axis.chosen.connect(self._go_to)

    def show_task(self, step: Step, task: str | None) -> None:
        self._wanted = task
        self.session.select(step)

    def redraw(self) -> None:
        thread, moment = self.session.thread_on_show, self.session.moment
        tasks = [*moment.finished, *moment.pending] if moment else []
        self.task.setVisible(bool(tasks))
        self.summary.setVisible(bool(moment))
        if not (thread and moment):
            self._laid_out = None
            self.axis.show_spans([])
            return
        self._lay_out(thread, moment.step)
        troubled = next((task for task in reversed(tasks) if task.status in ("failed", "waiting")), None)
        task = next((task for task in tasks if task.id == self._wanted), troubled or next(iter(tasks), None))
        self.axis.mark(moment.step, task.id if task else None)
        if task:
            self.task.show_task(thread, task)

    def _lay_out(self, thread: Thread, step: Step) -> None:
        """Only when there are other tasks to show, so that the rows stay still as the selection moves."""
        tip = step.outermost.tip()
        news = (thread, tip, len(thread.steps), thread.halt(tip))
        if news == self._laid_out and step.outermost in self._covered:
            return
        steps = steps_around(step)
        self._laid_out, self._covered = news, set(steps)
        self.axis.show_spans(spans := schedule_of(thread, steps))
        part = f"steps {steps[0].number:,} to {steps[-1].number:,}: " if len(steps) > STEPS_AROUND else ""
        self.summary.setText(f"{part}{counted(len(spans), 'task')} in ".upper() + duration(self.axis.rows.seconds))

    def _go_to(self, span: Span) -> None:
        self.show_task(span.step, span.task)
