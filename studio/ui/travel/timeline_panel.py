"""The Timeline tab: the thread's branches or, inside a subgraph, that subgraph's."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.checkpoint.records import Source
from studio.runner.history.records import IMPORTED
from studio.runner.threads.moment import Standing, failure_among, standing_of
from studio.runner.threads.tasks import pending_at_any_depth
from studio.runner.threads.thread import Branch, Step, Thread
from studio.runner.why.comparison import label_of
from studio.ui.actions import Actions
from studio.ui.session import Session
from studio.ui.widgets.lanes import Kind
from studio.ui.widgets.name_field import NameField
from studio.ui.widgets.parts import STRETCH, action_button, column, holder, label, row
from studio.ui.widgets.timeline import Timeline, TimelineStep
from studio.wording import path_text

_KINDS: dict[Source, Kind] = {"input": "step", "loop": "step", "update": "edit", "fork": "replay"}


class TimelinePanel(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._scope: tuple[Thread | None, str] = (None, "")
        self._shown: set[str] = set()
        self._tips: dict[str, Step] = {}
        self.timeline, self._where = Timeline(), label(tone="violet")
        self.name_field = NameField("Name of the branch", self.timeline)
        self.name_field.setParent(self.timeline)
        self._inside = holder(
            row(self._where, action_button(actions["step_out"], "flat"), STRETCH, margins=(16, 4, 0, 0))
        )
        self.own_graph = action_button(actions["own_graph"], "flat")
        self._other_code = label(tone="violet")
        self.old_code = holder(row(self._other_code, self.own_graph, STRETCH, margins=(16, 0, 16, 2)))
        self.timeline.cover_hint_with(self.old_code)
        self._inside.hide()
        self.old_code.hide()
        self.setLayout(column(self._inside, self.timeline, spacing=0))
        self.timeline.step_selected.connect(self._select)
        self.timeline.name_activated.connect(actions["name_branch"].trigger)
        actions["own_graph"].enabledChanged.connect(self.own_graph.setVisible)
        self.own_graph.hide()
        session.steps_added.connect(self._add)
        session.moment_changed.connect(self._follow)
        session.run_halted.connect(self._restate_tips)
        self._holder = session.holder

    def name_branch(self) -> None:
        thread, step = self._session.thread_on_show, self._session.step
        assert thread and step
        self.timeline.select(step.id)
        self.name_field.setGeometry(self.timeline.name_box())
        self.name_field.ask(thread.name_of(step.branch), partial(self._rename, thread, step.branch))

    def _rename(self, thread: Thread, branch: Branch, name: str) -> None:
        with self._session.reporting():
            thread.rename(branch, name)
        self._name_lanes()

    def _name_lanes(self) -> None:
        thread, ns = self._scope
        if thread:
            self.timeline.name_lanes({each.steps[-1].id: thread.name_of(each) for each in thread.branches.get(ns, ())})

    def _select(self, step_id: str) -> None:
        if self._session.thread_on_show:
            self._session.select(self._session.thread_on_show.steps[step_id])

    def _follow(self) -> None:
        thread, step = self._session.thread_on_show, self._session.step
        scope = (thread, step.ns if step else "")
        if scope != self._scope:
            self._scope, self._shown, self._tips = scope, set(), {}
            self.timeline.show_steps([])
            self._add(thread.scopes[scope[1]] if thread else [])
            self._where.setText(f"Inside {path_text(step.path)}" if step else "")
            self._inside.setVisible(bool(scope[1]))
        if step and step.is_input and not step.children and not self._session.runner.is_busy:
            # The run failed on its input, so there is no later dot to stand for it.
            self._show([step])
        if self._holder != self._session.holder:
            self._holder = self._session.holder
            self._restate_tips()
        if self.timeline.selected() != (selected := step.id if step else None):
            self.timeline.select(selected)
        older = self._session.older_run
        is_imported = older is not None and older.code_version == IMPORTED
        self._other_code.setText(
            "This step was imported." if is_imported else "The code has changed since this step ran."
        )
        self.old_code.setVisible(older is not None and self._session.project.has_code)

    def _add(self, steps: Sequence[Step]) -> None:
        if self._session.thread_on_show is self._scope[0]:
            self._show([step for step in steps if step.ns == self._scope[1] and not step.is_input])

    def _show(self, steps: Sequence[Step]) -> None:
        self._shown.update(step.id for step in steps)
        outgrown = [tip for tip in self._tips.values() if tip.children]
        self._tips = {step.id: step for step in (*self._tips.values(), *steps) if not step.children}
        self.timeline.append_steps([self._dot(step) for step in (*outgrown, *steps)])
        self._name_lanes()

    def _restate_tips(self) -> None:
        self._show(list(self._tips.values()))

    def _dot(self, step: Step) -> TimelineStep:
        before = step.parent
        while before and before.id not in self._shown:
            before = before.parent
        is_moving = self._session.runner.is_busy or self._session.holder
        status = "" if step.children or is_moving else self._standing(step)
        kind = _KINDS[step.checkpoint.source]
        return TimelineStep(step.id, before.id if before else None, max(step.number, 0), label_of(step), kind, status)

    def _standing(self, step: Step) -> Standing:
        assert self._scope[0]
        pending = list(pending_at_any_depth(self._scope[0], step))
        return standing_of(pending, self._session.failure_after(step) or failure_among(pending))
