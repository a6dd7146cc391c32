"""The Calls tab: what the selected step's tasks asked of models and tools, and what the thread has spent."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QTreeWidgetItem

from engine.checkpoint.call_records import Call, Request, Response
from studio.runner.history.records import run_that_made
from studio.runner.threads.calls import Totals, totals_by_node, totals_of
from studio.runner.threads.moment import Moment
from studio.runner.threads.thread import Thread
from studio.ui.calls.call_view import CallView
from studio.ui.calls.wording import standing_of, tokens_text, totals_text
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import (
    STRETCH,
    ElidedLabel,
    action_button,
    button,
    column,
    empty_hint,
    restyle,
    row,
    stack_if_tall,
)
from studio.ui.widgets.tables import TONE, table_of
from studio.ui.wording import duration, node_title

_MOST_ROWS = 500


class CallsPanel(MomentPanel):
    changed = Signal()
    """Which call is on show."""

    def __init__(self, session: Session, pin: QAction) -> None:
        super().__init__(session)
        self.calls: Sequence[Call] = ()
        self.view = CallView()
        self.summary = ElidedLabel()
        self.empty = empty_hint()
        restyle(self.summary, role="quiet")
        self.rows = table_of("The step's calls", "CALL", "REPLY", "TIME", "TOKENS")
        self.totals = table_of("Totals", "TOTAL", "MODELS", "TOOLS", "RECORDED", "TIME", "TOKENS SPENT")
        self.totals_button = button("Totals", self.redraw, "flat")
        self.totals_button.setCheckable(True)
        self.pin_button = action_button(pin, "flat")
        top = row(self.summary, STRETCH, self.pin_button, self.totals_button, margins=(4, 5, 0, 0))
        left = column(top, self.rows, self.totals, self.empty, spacing=2)
        self._halves = row(left, self.view, spacing=14, margins=(12, 0, 12, 2))
        self.setLayout(self._halves)
        self.rows.currentItemChanged.connect(self._show_call)

    def resizeEvent(self, event: QResizeEvent) -> None:
        stack_if_tall(self._halves, self.size(), beside=1)

    def redraw(self) -> None:
        with self.session.reporting():
            thread, moment = self.session.thread_on_show, self.session.moment
            calls = _calls_at(thread, moment) if thread and moment else []
            has_any = bool(thread and moment and thread.calls.all())
            shows_totals = has_any and self.totals_button.isChecked()
            self.totals_button.setVisible(has_any)
            self.totals_button.setText("This step" if shows_totals else "Totals")
            self.totals.setVisible(shows_totals)
            for part in (self.rows, self.view, self.pin_button):
                part.setVisible(bool(calls) and not shows_totals)
            self.empty.setVisible(not (calls or shows_totals))
            self.empty.setText(_why_empty(moment, has_any))
            self.summary.setText(f"Step: {totals_text(totals_of(calls))}" if calls and not shows_totals else "")
            if thread and moment and shows_totals:
                self._list_totals(thread, moment, calls)
            if calls != self.calls:
                self._list_calls(calls)
        self.changed.emit()

    def _list_calls(self, calls: Sequence[Call]) -> None:
        chosen = self.chosen_call()
        self.rows.clear()
        self.calls = calls
        several = len({tuple(call.node) for call in calls if not call.within}) > 1
        for call in calls[:_MOST_ROWS]:
            standing, tone = standing_of(call)
            name = "   " * len(call.within) + (f"{call.node[-1]}: {call.name}" if several else call.name)
            cells = [name, standing, duration(call.seconds), tokens_text(call.input_tokens, call.output_tokens)]
            item = QTreeWidgetItem(self.rows, cells)
            item.setData(1, TONE, tone)
            item.setToolTip(0, as_tooltip(f"{node_title(tuple(call.node))}: {call.name}"))
            item.setToolTip(3, "Tokens of the prompt, and of the reply")
        if len(calls) > _MOST_ROWS:
            QTreeWidgetItem(self.rows, [f"and {len(calls) - _MOST_ROWS:,} more"]).setDisabled(True)
        if first := self.rows.topLevelItem(calls.index(chosen) if chosen in calls[:_MOST_ROWS] else 0):
            self.rows.setCurrentItem(first)

    def _list_totals(self, thread: Thread, moment: Moment, calls: Sequence[Call]) -> None:
        runs = self.session.runs
        run = run_that_made(runs, moment.step.id)
        lines: list[tuple[str, Totals]] = [
            ("This step", totals_of(calls)),
            ("This run", totals_of(thread.calls.of_run(runs, run.id) if run else ())),
            ("This thread, on all branches", thread.calls.totals()),
        ]
        by_cost = sorted(totals_by_node(thread.calls.all()).items(), key=lambda each: -each[1].tokens)
        lines += [(f"   {node_title(node)}", totals) for node, totals in by_cost[:_MOST_ROWS]]
        self.totals.clear()
        for title, each in lines:
            counts = (f"{count:,}" for count in (each.model_calls, each.tool_calls, each.recorded_calls))
            time = duration(each.seconds) if each.calls else ""
            QTreeWidgetItem(self.totals, [title, *counts, time, tokens_text(each.input_tokens, each.output_tokens)])

    def chosen_call(self) -> Call | None:
        index = self.rows.currentIndex().row()
        return self.calls[index] if 0 <= index < len(self.calls) else None

    def _show_call(self, item: QTreeWidgetItem | None) -> None:
        if item and (thread := self.session.thread_on_show):
            call, log = self.calls[self.rows.indexOfTopLevelItem(item)], thread.calls.log
            self.session.in_history(lambda: (call, log.request(call), log.response(call)), self._take_call)

    def _take_call(self, whole: tuple[Call, Request, Response]) -> None:
        self.view.show_call(*whole)
        self.changed.emit()


def _why_empty(moment: Moment | None, thread_has_calls: bool) -> str:
    if moment and any("output" in task.pinned for task in moment.finished):
        return "This step's output was pinned, so it called no model or tool."
    if thread_has_calls:
        return "This step called no model or tool. Select one that did."
    return "Run a graph that calls a model or a tool through LangChain, and each call is shown here."


def _calls_at(thread: Thread, moment: Moment) -> list[Call]:
    """Those of the tasks that made the step, and of any after it that have begun and have made no step yet."""
    tasks = [*moment.finished, *(task for task in moment.pending if not task.before.outcome)]
    return list({call.id: call for task in tasks for call in thread.calls.of_task(task.before, task.id)}.values())
