"""The editor for one change of the state. As the person types, the worker tries the edit, and the outcome is shown."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from engine.worker.protocol.faults import Fault
from engine.worker.protocol.inquiries import EditRefused, EditTried, TryEdit, Unanswered
from engine.worker.protocol.running import EditState
from engine.worker.protocol.settings import RunSettings
from studio.runner.threads.moment import Moment
from studio.ui.panels.cards import json_toggle
from studio.ui.revising.edit_outcome import EditOutcome
from studio.ui.session import Session
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.parts import STRETCH, ElidedLabel, button, column, row, scrolled
from studio.values.revisions import Revision, changed_keys
from studio.values.schema import Schema
from studio.values.tags import MISSING, Tree

TakeSettings = Callable[[], RunSettings]

_PAUSE_IN_TYPING_MS = 250


class StateEditor(QFrame):
    closed = Signal()

    def __init__(self, session: Session, take_settings: TakeSettings) -> None:
        super().__init__()
        self._session, self._take_settings = session, take_settings
        self._moment: Moment | None = None
        self._revision: Revision
        self._edit: EditState | None = None
        self._verdict: EditTried | EditRefused | Unanswered | None = None
        self._is_wanted = False
        self._drafts: dict[bool, Tree] = {}
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_IN_TYPING_MS)
        self._title = ElidedLabel()
        self.form = ValueForm()
        self.way = ChoiceBox()
        self.outcome = EditOutcome(self._ask_routers)
        self._title.setProperty("role", "heading")
        self.way.setAccessibleName("How to apply the edit")
        self.apply_button, self.cancel_button = button("Apply", self._apply, "primary"), button("Cancel", self._close)
        self.json_button, self.form_area = json_toggle(self.form), scrolled(self.form)
        buttons = row(self.apply_button, self.json_button, STRETCH, self.cancel_button)
        heading = row(self._title, STRETCH)
        self.setLayout(column(heading, self.way, self.form_area, self.outcome, buttons, margins=(14, 12, 14, 12)))
        self.form.submitted.connect(self._apply)
        self.form.edited.connect(self._forget_verdict)
        self.way.activated.connect(self._change_way)
        self._timer.timeout.connect(self._look_ahead)
        session.moment_changed.connect(self._close_if_left)
        session.graph_changed.connect(self._follow_load)

    def begin(self, moment: Moment, revision: Revision) -> None:
        self._moment, self._revision, self._edit, self._is_wanted = moment, revision, None, False
        self._was_output, self._drafts = False, {False: revision.start, True: MISSING}
        self._title.setText(f"{revision.title} at step {moment.step.number}")
        self.form.set_schema(revision.schema, revision.start)
        self.way.clear()
        self.way.addItem("Store the values as typed")
        for node in self._nodes_beside(moment) if not revision.path else ():
            self.way.addItem(f"Apply as the output of {node}", node)
        self.way.setVisible(self.way.count() > 1)
        self.form_area.setVisible(revision.has_form)
        self.json_button.setVisible(revision.has_form)
        self._look_ahead()

    def take_focus(self) -> None:
        field = self._revision.first_field
        if not self._revision.has_form:
            self.apply_button.setFocus()
        elif self.form.has_field(field):
            self.form.control(field).setFocus()
        else:
            self.form.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            (self.cancel_button if self.cancel_button.hasFocus() else self.apply_button).click()
        else:
            super().keyPressEvent(event)

    def _nodes_beside(self, moment: Moment) -> list[str]:
        loaded, path = self._session.runner.loaded, moment.step.path
        holder = loaded.shape.node_at(path) if loaded and path else None
        shape = (holder and holder.subgraph) if path else (loaded and loaded.shape)
        return [node.id for node in shape.nodes] if shape else []

    def _change_way(self) -> None:
        """An output holds only what is new, so it has a form of its own, which begins empty."""
        assert self._moment
        is_output = bool(self.way.currentData())
        if is_output != self._was_output:
            if (typed := self.form.value_so_far()) is not MISSING:
                self._drafts[self._was_output] = typed
            keys: Schema = {"properties": {key: {} for key in self._moment.values}}
            schema = self._revision.schema or (keys if is_output else None)
            self.form.set_schema(schema, self._drafts[is_output], leaves_out_empty=is_output)
            self._was_output = is_output
        self._look_ahead()

    def _follow_load(self) -> None:
        # An Apply that was pressed during the load is about to be answered by the new worker.
        if not self._is_wanted:
            self._forget_verdict()

    def _forget_verdict(self) -> None:
        if self._moment:
            self._is_wanted, self._edit = False, None
            self._timer.start()

    def _look_ahead(self) -> None:
        self._try(self.form.value_so_far() if self._revision.has_form else None)

    def _ask_routers(self) -> None:
        if edit := self._edit:
            self.apply_button.setFocus()
            self._show(None)
            self._session.runner.ask(TryEdit(vars(edit), asks_routers=True), partial(self._hear, edit))

    def _apply(self) -> None:
        with suppress(InvalidForm):
            typed = self.form.value()
            if isinstance(self._verdict, EditRefused) and self._verdict.may_be_forced and self._edit:
                self._session.submit(self._edit)
            else:
                self._is_wanted = True
                self._try(typed)

    def _try(self, typed: Tree) -> None:
        self._timer.stop()
        try:
            edit = None if typed is MISSING else self._edit_for(typed)
        except (ValueError, InvalidForm) as error:
            self._edit = None
            self._show(EditRefused(Fault((), str(error))))
            return
        if edit is None and self._is_wanted:
            self._close()
        elif edit is None or self._edit is None or repr(edit) != repr(self._edit):
            self._edit = edit
            self._show(None)
            if edit:
                self._session.runner.ask(TryEdit(vars(edit)), partial(self._hear, edit))
        elif self._verdict:
            self._hear(self._edit, self._verdict)

    def _edit_for(self, typed: Tree) -> EditState | None:
        moment, thread, as_node = self._moment, self._session.thread_on_show, self.way.currentData()
        assert moment and thread
        if not as_node:
            values = changed_keys(moment.values, self._revision.outcome(typed))
        elif not isinstance(values := {} if typed is None else typed, dict):
            raise ValueError("A node's output must be a JSON object.")
        edit = EditState(thread.id, values, moment.step.id, moment.step.ns, self._take_settings(), as_node)
        return edit if values or as_node else None

    def _hear(self, edit: EditState, verdict: EditTried | EditRefused | Unanswered) -> None:
        if edit is self._edit:
            self._show(verdict)
            # With no worker to ask there is no paused run to lose, and the next worker checks the edit itself.
            if self._is_wanted and not isinstance(verdict, EditRefused) and not self._session.runner.is_busy:
                self._session.submit(edit)
            self._is_wanted = False

    def _show(self, verdict: EditTried | EditRefused | Unanswered | None) -> None:
        assert self._moment
        self._verdict = verdict
        if isinstance(verdict, EditRefused) and verdict.may_be_forced:
            self.apply_button.setText("Apply anyway")
        else:
            self.apply_button.setText("Apply in a fork" if self._moment.step.children else "Apply")
        self.form.clear_marks()
        if isinstance(verdict, EditTried):
            self.outcome.show_trial(self._moment, verdict)
        elif isinstance(verdict, EditRefused):
            self._show_fault(verdict.fault)
        elif verdict:
            self.outcome.say(verdict.reason)
        else:
            self.outcome.say("Trying the edit…" if self._edit else "")

    def _show_fault(self, fault: Fault) -> None:
        own = self._revision.path
        is_within = self._revision.has_form and bool(fault.path) and fault.path[: len(own)] == own
        control = self.form.mark(Fault(fault.path[len(own) :], fault.message)) if is_within else None
        self.outcome.say("" if control else str(fault), is_fault=True)
        if control and self._is_wanted:
            control.setFocus()
            self.form_area.ensureWidgetVisible(control)

    def _close_if_left(self) -> None:
        if self._moment and self._session.step is not self._moment.step:
            self._close()

    def _close(self) -> None:
        self._timer.stop()
        self._moment = self._edit = None
        self.closed.emit()
