"""One task: why it ran, what it was given, what it wrote and printed, and how its attempts failed."""

from PySide6.QtWidgets import QWidget

from engine.checkpoint.records import Tree
from studio.runner.failures import report_of
from studio.runner.threads.calls import totals_of
from studio.runner.threads.tasks import TaskRecord, input_of, names_of
from studio.runner.threads.thread import ROOT, Thread
from studio.runner.why.reasons import Reason
from studio.ui.panels.cards import ShowPlace, place_link
from studio.ui.session import Session
from studio.ui.why.explanation import reasons_of
from studio.ui.widgets.parts import STRETCH, ElidedLabel, column, replace_contents, restyle, row
from studio.ui.widgets.state_view import StateView
from studio.values.outline import Filter, outline
from studio.wording import path_text

_TONES = {"ran": "green", "next": "blue", "waiting": "amber", "failed": "red"}


class TaskView(QWidget):
    def __init__(self, session: Session, show_place: ShowPlace) -> None:
        super().__init__()
        self._session, self._show_place = session, show_place
        self.title = ElidedLabel()
        self.why = ElidedLabel()
        self._link = row()
        self.facts: dict[str, Tree] = {}
        self._reason: Reason | None = None
        self.tree = StateView()
        self.tree.setAccessibleName("The task's writes, input, output and attempts")
        self.tree.header().resizeSection(0, 84)
        self.tree.open_by_default(("wrote",), ("attempts",))
        self.setLayout(column(row(self.title, STRETCH, self._link), self.why, self.tree, spacing=3))

    def show_task(self, thread: Thread, task: TaskRecord) -> None:
        reasons = reasons_of(self._session, task)
        name = path_text((*task.path[:-1], names_of([task.path])))
        calls = totals_of(thread.calls.of_task(task.before, task.id) if task.status != "next" else ())
        title = f"{name} {'runs next' if task.status == 'next' else task.status}"
        self.title.setText(" · ".join(filter(None, (title, task.pinned, calls.mode))))
        restyle(self.title, tone=_TONES[task.status])
        self.why.setText(". ".join(reason.text for reason in reasons))
        if reasons[0] != self._reason:
            self._reason = reasons[0]
            place = reasons[0].place
            links = [place_link(place, self._session.project, self._show_place, longest=20)] if place else []
            replace_contents(self._link, *links)
        self.facts = self._facts_of(thread, task)
        self.tree.show_rows(outline(self.facts, None, Filter()), lambda key, part: "", "")
        self.tree.setHeaderHidden(True)

    def _facts_of(self, thread: Thread, task: TaskRecord) -> dict[str, Tree]:
        writes: dict[str, Tree] = {}
        for key, value in task.writes:
            # One task may write a key several times, with a list of commands.
            writes[key if key not in writes else f"{key} ({len(writes) + 1})"] = value
        attempts = {
            f"{number}": report_of(failure, self._session.project, with_traceback=False)
            for number, failure in enumerate(task.failed_attempts, 1)
        }
        questions = [question.value for question in task.questions]
        optional = {"asked": questions, "output": task.output, "attempts": attempts}
        return {
            **({"wrote": writes.get(ROOT, writes)} if task.status == "ran" else {}),
            "input": input_of(thread, task),
            **{name: fact for name, fact in optional.items() if fact},
        }
