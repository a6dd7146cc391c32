"""Runs one node alone, on a copy of the selected step's state, and shows what came of it."""

import json
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from engine.worker.protocol.inquiries import NodeTried, TryNode
from engine.worker.protocol.shape import NodePath
from studio.runner.threads.tasks import names_of
from studio.runner.trial import Trial
from studio.ui.panels.cards import FailureCard, ShowPlace, json_toggle, text_block
from studio.ui.session import Session
from studio.ui.widgets.form import InvalidForm, ValueForm
from studio.ui.widgets.parts import STRETCH, button, column, holder, label, paragraph, replace_contents, row, scrolled
from studio.ui.wording import duration, node_title
from studio.values.plain import plain


class TrialWindow(QDialog):
    _woken = Signal()

    def __init__(
        self, parent: QWidget, session: Session, node: NodePath, get_ready: Callable[[], bool], show_place: ShowPlace
    ) -> None:
        super().__init__(parent)
        self._session, self._node, self._get_ready, self._show_place = session, node, get_ready, show_place
        self._trial: Trial | None = None
        self._thread = session.thread_on_show.id if session.thread_on_show else ""
        self.form = ValueForm()
        self.summary = paragraph(role="quiet")
        self._results = column()
        self.run_button = button("Run", self._run, "primary")
        self.stop_button = button("Stop", lambda: self._end("Stopped."))
        note = paragraph(self._fill_form(), "quiet")
        buttons = row(self.run_button, self.stop_button, json_toggle(self.form), STRETCH)
        given = column(label("INPUT", "heading"), note, scrolled(holder(column(self.form, STRETCH))), buttons)
        result = column(label("RESULT", "heading"), self.summary, scrolled(holder(column(self._results, STRETCH))))
        sides = row(given, result, spacing=24, margins=(16, 14, 16, 14))
        for side in (given, result):
            sides.setStretchFactor(side, 1)
        self.setLayout(sides)
        self.setWindowTitle(f"Run {node_title(node)} alone")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(860, 460)
        self.form.submitted.connect(self._run)
        self.finished.connect(lambda: self._end(""))
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)
        self._end("Run the node to see what it writes.")
        self.show()
        self.run_button.setFocus()

    def _fill_form(self) -> str:
        """Returns where the input is from."""
        thread, step, loaded = self._session.thread_on_show, self._session.step, self._session.runner.loaded
        around = self._node[:-1]
        while step and step.outer and step.path != around:
            step = step.outer
        routes = thread.due_after(step) if thread and step and step.path == around else ()
        sent = [route.payload[0] for route in routes if route.payload and route.target == self._node[-1]]
        self._is_sent = bool(sent)
        if sent:
            self.form.set_schema(None, sent[0])
            return "What the first Send gives it. The thread stays as it is."
        schema = loaded.state_schema if loaded and not around else None
        if thread and step:
            self.form.set_schema(schema, thread.whole_state(step))
            return f"The state at step {step.number}. The thread stays as it is."
        self.form.set_schema(schema, {})
        return "No step is selected, so the state is empty."

    def _run(self) -> None:
        session = self._session
        with suppress(InvalidForm):
            input = self.form.value()
            if self._get_ready():
                self._end("Running…")
                request = TryNode(self._thread, list(self._node), input, self._is_sent, session.run_settings)
                self._trial = Trial(session.project, session.runner.graph, request, self._woken.emit)
                self.stop_button.setEnabled(True)
                self._poll()

    def _poll(self) -> None:
        if trial := self._trial:
            trial.poll()
            if trial.result:
                self._end(_summary_of(trial.result))
                replace_contents(self._results, *self._parts_of(trial.result))

    def _end(self, summary: str) -> None:
        trial, self._trial = self._trial, None
        if trial:
            trial.close()
        self.summary.setText(summary)
        self.stop_button.setEnabled(False)
        replace_contents(self._results)

    def _parts_of(self, tried: NodeTried) -> list[QWidget]:
        parts: list[QWidget] = []
        if tried.failure:
            parts.append(
                FailureCard(f"{self._node[-1]} failed", tried.failure, self._session.project, self._show_place)
            )
        texts = [(f"Writes {key}", _as_text(tree)) for key, tree in tried.writes]
        texts += [("Asks", _as_text(question)) for question in tried.questions]
        for title, text in [*texts, ("Prints", tried.output.rstrip())]:
            parts += [paragraph(title), text_block(text, title)] if text else []
        return parts


def _summary_of(tried: NodeTried) -> str:
    if tried.failure:
        return "It failed."
    if tried.questions:
        return "It stopped at a question."
    wrote = "" if tried.writes else " It wrote nothing."
    leads = f" It leads to {names_of([(name,) for name in tried.next])}." if tried.next else ""
    return f"It ran in {duration(tried.seconds)}.{wrote}{leads}"


def _as_text(tree: object) -> str:
    return json.dumps(plain(tree), indent=2, ensure_ascii=False)
