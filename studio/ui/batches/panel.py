"""The Batch tab. It is there once a batch has been run or looked at."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from studio.runner.batches.records import BatchRow
from studio.runner.batches.storage import Batches
from studio.ui.actions import Actions
from studio.ui.batches.controller import BatchController, BatchResults
from studio.ui.batches.table import BatchTable
from studio.ui.session import Session
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.notice_bar import NoticeBar
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, ElidedLabel, action_button, column, restyle, row
from studio.ui.wording import duration

_FILTERS = {"All rows": "", "Failed": "failed", "Waiting": "waiting", "Different": "different"}
_MENU = (
    *("run_batch", "show_batch", "stop_comparing_batches", "export_batch", ""),
    *("batch_rows_at_once", "batch_time_limit", "", "delete_batch"),
)


class BatchPanel(QWidget):
    changed = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.controller = controller = BatchController(session, self)
        self.table = BatchTable(controller)
        self.notices = NoticeBar()
        self.filter = ChoiceBox()
        self.heading, self.totals, self.other_totals, self.detail = (ElidedLabel() for _ in range(4))
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedHeight(3)
        self.progress.setAccessibleName("Progress of the batch")
        self.filter.addItems(list(_FILTERS))
        self.filter.setAccessibleName("Which rows to show")
        self.filter.setFixedWidth(104)
        self.stop_button, self.continue_button, self.again_button, _ = buttons = [
            action_button(actions[key], "flat")
            for key in ("stop_batch", "continue_batch", "run_batch_again", "compare_batches")
        ]
        for quiet in (self.totals, self.other_totals):
            quiet.setProperty("role", "quiet")
        top = row(
            self.heading, STRETCH, self.filter, *buttons, actions.more_button("More about batches", *_MENU), spacing=4
        )
        lines = (row(each, STRETCH) for each in (self.other_totals, self.totals))
        body = column(
            top, *lines, self.progress, self.table, row(self.detail, STRETCH), spacing=3, margins=(16, 4, 12, 6)
        )
        self.setLayout(column(self.notices, body, spacing=0))

        controller.replaced.connect(self._replace)
        controller.changed.connect(self._redraw)
        controller.refused.connect(self.notices.complain)
        self.filter.currentIndexChanged.connect(self._redraw)
        self.table.opened.connect(self.open_selected)
        self.table.customContextMenuRequested.connect(self._show_row_menu)
        self.table.selectionModel().currentChanged.connect(self._describe_row)
        self.table.selectionModel().currentChanged.connect(self.changed)

    def reveal(self, tabs: QTabWidget) -> None:
        tabs.setTabVisible(tabs.indexOf(self), True)
        tabs.setCurrentWidget(self)
        self.notices.dismiss()
        self._redraw()

    def row_in(self, results: BatchResults | None) -> BatchRow | None:
        """The selected one, if it has a thread to open."""
        at = self.table.selected
        return results.rows[at] if results and at is not None and results.rows[at].has_ended else None

    def open_selected(self) -> None:
        if self.table.selected is not None:
            self.open_row(self.table.selected_results)

    def open_row(self, results: BatchResults | None) -> None:
        if chosen := self.row_in(results):
            self.controller.ask(partial(Batches.open_thread, thread=chosen.thread), partial(self._show_thread, chosen))

    def ask_to_delete(self) -> None:
        assert self.controller.shown
        question = f"Delete batch {self.controller.shown.batch.number} and its rows? The threads that you opened stay."
        self.notices.complain(question, ("Delete", self.controller.delete))
        self.notices.button.setFocus()

    def _show_thread(self, chosen: BatchRow, exists: bool) -> None:
        if exists:
            self._session.open_thread(chosen.thread)
        else:
            self.notices.complain(
                f"Row {chosen.number} has no steps: it ended before its first, or its thread was deleted."
            )

    def _replace(self) -> None:
        self.notices.dismiss()
        self.table.set_columns()
        self.filter.setCurrentIndex(0)
        self.filter.view().setRowHidden(len(_FILTERS) - 1, self.controller.other is None)  # type: ignore[attr-defined]
        self._redraw()

    def _redraw(self) -> None:
        controller, shown, other = self.controller, self.controller.shown, self.controller.other
        self.heading.setText(self._heading())
        restyle(self.heading, tone="amber" if other and any(controller.differences.values()) else "")
        for line, results in ((self.totals, shown), (self.other_totals, other)):
            line.setVisible(results is not None)
            if results:
                title = f"{results.batch.title}: " if other else ""
                line.setText(f"{title}{results.tally} · {results.batch.conditions}")
                line.setToolTip(as_tooltip(line.text()))
        self.stop_button.setVisible(controller.run is not None)
        self.continue_button.setVisible(controller.is_unfinished)
        self.again_button.setVisible(controller.run is None)
        self.progress.setVisible(controller.run is not None)
        self.progress.setMaximum(controller.running.batch.size if controller.running else 0)
        self.progress.setValue(controller.running.tally.ended if controller.running else 0)
        advice = "" if controller.run else "Choose Test › Run a file of inputs…, which takes JSON Lines or CSV."
        self.table.notice = "No row is like that." if shown else advice
        self.table.show_rows(self._wanted(shown) if shown else ())
        self._describe_row()
        self.changed.emit()

    def _heading(self) -> str:
        controller = self.controller
        if controller.run and not controller.running:
            return "Loading the graph, and checking the inputs…"
        if controller.shown and controller.other:
            different = sum(map(bool, controller.differences.values()))
            return f"Rows that differ: {different:,} of {len(controller.differences):,}"
        return f"{controller.shown.batch.title} · {controller.shown.batch.file}" if controller.shown else ""

    def _wanted(self, shown: BatchResults) -> Sequence[int]:
        status, other = _FILTERS[self.filter.currentText()], self.controller.other
        if status == "different":
            return sorted(number - 1 for number, text in self.controller.differences.items() if text)
        if status:
            rows = shown.rows + other.rows if other else shown.rows
            return sorted({each.number - 1 for each in rows if each.status == status})
        return range(shown.batch.size)

    def _describe_row(self) -> None:
        shown, other, at = self.controller.shown, self.controller.other, self.table.selected
        if shown is None or at is None:
            text = "Double-click a row, or press Enter, to open it as a thread." if shown else ""
        elif other:
            pair = other.rows[at], shown.rows[at]
            times = " → ".join(duration(each.seconds) for each in pair)
            before, after = (each.tokens for each in pair)
            tokens = f" · {before:,} → {after:,} tokens" if before or after else ""
            text = f"{self.controller.differences.get(at + 1, 'Not compared') or 'No difference'} · {times}{tokens}"
        else:
            text = f"Line {shown.rows[at].line}: {shown.rows[at].outcome or shown.rows[at].status}"
        self.detail.setText(text)
        self.detail.setToolTip(as_tooltip(text))
        restyle(self.detail, role="quiet" if at is None else "")

    def _show_row_menu(self, point: QPoint) -> None:
        self._actions.menu_of("open_row", "open_other_row").popup(self.table.viewport().mapToGlobal(point))
