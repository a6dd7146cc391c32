"""The Timeline tab: the thread's branches or, inside a subgraph, that subgraph's."""

from functools import partial

from PySide6.QtWidgets import QWidget

from studio.runner.history.housekeeping import name_branch
from studio.runner.history.records import IMPORTED
from studio.runner.threads.moment import Standing, failure_among, standing_of
from studio.runner.threads.tasks import pending_at_any_depth
from studio.runner.threads.thread import Branch, Step, Thread
from studio.ui.actions import Actions
from studio.ui.session import Session
from studio.ui.widgets.lanes import Lanes
from studio.ui.widgets.name_field import NameField
from studio.ui.widgets.parts import STRETCH, action_button, column, holder, label, row
from studio.ui.widgets.timeline import Timeline
from studio.wording import path_text


class TimelinePanel(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self._drawn: object = None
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
        session.moment_changed.connect(self._follow)
        session.run_halted.connect(self._follow)

    def name_branch(self) -> None:
        thread, step = self._session.thread_on_show, self._session.step
        assert thread and step
        self.timeline.select(step.id)
        self.name_field.setGeometry(self.timeline.name_box())
        self.name_field.ask(thread.name_of(step.branch), partial(self._rename, thread, step.branch))

    def _rename(self, thread: Thread, branch: Branch, name: str) -> None:
        thread.rename(branch, name)
        self._follow()
        history = self._session.runner.catalogue.history
        self._session.in_history(partial(name_branch, history, thread.id, branch.steps[0].id, name), lambda _: None)

    def _select(self, step_id: str) -> None:
        if self._session.thread_on_show:
            self._session.select(self._session.thread_on_show.steps[step_id])

    def _follow(self) -> None:
        session = self._session
        thread, step = session.thread_on_show, session.step
        ns, is_moving = step.ns if step else "", bool(session.runner.is_busy or session.holder)
        if (drawn := (thread, thread and thread.revision, ns, is_moving, session.runs[-1:])) != self._drawn:
            self._drawn = drawn
            self.timeline.show_lanes(Lanes(thread, ns, None if is_moving else self._standing))
            self._where.setText(f"Inside {path_text(step.path)}" if step else "")
            self._inside.setVisible(bool(ns))
        if self.timeline.selected() != (selected := step.id if step else None):
            self.timeline.select(selected)
        older = self._session.older_run
        is_imported = older is not None and older.code_version == IMPORTED
        self._other_code.setText(
            "This step was imported." if is_imported else "The code has changed since this step ran."
        )
        self.old_code.setVisible(older is not None and self._session.project.has_code)

    def _standing(self, step: Step) -> Standing:
        assert self._session.thread_on_show
        pending = list(pending_at_any_depth(self._session.thread_on_show, step))
        return standing_of(pending, self._session.failure_after(step) or failure_among(pending))
