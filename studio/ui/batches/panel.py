"""The Batch tab. It is there once a batch has been run or looked at."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from studio.runner.batches.records import BatchRow
from studio.runner.batches.storage import Batches
from studio.ui.actions import Actions
from studio.ui.batches.desk import BatchDesk, Sheet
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
        self.desk = desk = BatchDesk(session, self)
        self.table, self.notices, self.filter = BatchTable(desk), NoticeBar(), ChoiceBox()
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

        desk.replaced.connect(self._replace)
        desk.changed.connect(self._redraw)
        desk.refused.connect(self.notices.complain)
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

    def row_in(self, sheet: Sheet | None) -> BatchRow | None:
        """The selected one, if it has a thread to open."""
        at = self.table.selected
        return sheet.rows[at] if sheet and at is not None and sheet.rows[at].has_ended else None

    def open_selected(self) -> None:
        if self.table.selected is not None:
            self.open_row(self.table.selected_sheet)

    def open_row(self, sheet: Sheet | None) -> None:
        if chosen := self.row_in(sheet):
            self.desk.ask(partial(Batches.open_thread, thread=chosen.thread), partial(self._show_thread, chosen))

    def ask_to_delete(self) -> None:
        assert self.desk.shown
        question = f"Delete batch {self.desk.shown.batch.number} and its rows? The threads that you opened stay."
        self.notices.complain(question, ("Delete", self.desk.delete))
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
        self.filter.view().setRowHidden(len(_FILTERS) - 1, self.desk.other is None)  # type: ignore[attr-defined]
        self._redraw()

    def _redraw(self) -> None:
        desk, shown, other = self.desk, self.desk.shown, self.desk.other
        self.heading.setText(self._heading())
        restyle(self.heading, tone="amber" if other and any(desk.differences.values()) else "")
        for line, sheet in ((self.totals, shown), (self.other_totals, other)):
            line.setVisible(sheet is not None)
            if sheet:
                line.setText(f"{f'{sheet.batch.title}: ' if other else ''}{sheet.tally} · {sheet.batch.conditions}")
                line.setToolTip(as_tooltip(line.text()))
        self.stop_button.setVisible(desk.run is not None)
        self.continue_button.setVisible(desk.is_unfinished)
        self.again_button.setVisible(desk.run is None)
        self.progress.setVisible(desk.run is not None)
        self.progress.setMaximum(desk.running.batch.size if desk.running else 0)
        self.progress.setValue(desk.running.tally.ended if desk.running else 0)
        advice = "Choose Test › Run a file of inputs…, which takes JSON Lines or CSV."
        self.table.notice = "No row is like that." if shown else "" if desk.run else advice
        self.table.show_rows(self._wanted(shown) if shown else ())
        self._describe_row()
        self.changed.emit()

    def _heading(self) -> str:
        desk = self.desk
        if desk.run and not desk.running:
            return "Loading the graph, and checking the inputs…"
        if desk.shown and desk.other:
            different = sum(map(bool, desk.differences.values()))
            return f"Rows that differ: {different:,} of {len(desk.differences):,}"
        return f"{desk.shown.batch.title} · {desk.shown.batch.file}" if desk.shown else ""

    def _wanted(self, shown: Sheet) -> Sequence[int]:
        status, sheets = _FILTERS[self.filter.currentText()], filter(None, (shown, self.desk.other))
        if status == "different":
            return sorted(number - 1 for number, text in self.desk.differences.items() if text)
        if status:
            return sorted({each.number - 1 for sheet in sheets for each in sheet.rows if each.status == status})
        return range(shown.batch.size)

    def _describe_row(self) -> None:
        shown, other, at = self.desk.shown, self.desk.other, self.table.selected
        if shown is None or at is None:
            text = "Double-click a row, or press Enter, to open it as a thread." if shown else ""
        elif other:
            pair = other.rows[at], shown.rows[at]
            times = " → ".join(duration(each.seconds) for each in pair)
            tokens = f" · {pair[0].tokens:,} → {pair[1].tokens:,} tokens" * any(each.tokens for each in pair)
            text = f"{self.desk.differences.get(at + 1, 'Not compared') or 'No difference'} · {times}{tokens}"
        else:
            text = f"Line {shown.rows[at].line}: {shown.rows[at].outcome or shown.rows[at].status}"
        self.detail.setText(text)
        self.detail.setToolTip(as_tooltip(text))
        restyle(self.detail, role="quiet" if at is None else "")

    def _show_row_menu(self, point: QPoint) -> None:
        self._actions.menu_of("open_row", "open_other_row").popup(self.table.viewport().mapToGlobal(point))
