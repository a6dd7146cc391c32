"""The Search tab: where a text first appears in a thread, a key's history, and an expression at every step."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QTreeView

from engine.errors import HistoryError
from engine.worker.protocol.inquiries import Evaluated, Unanswered
from studio.runner.threads.tasks import names_of
from studio.runner.threads.thread import Step, Thread
from studio.runner.why.search import Match, branch_through, changes_to, matches_by_step
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.theme import code_font
from studio.ui.why.plot import Plot
from studio.ui.widgets.choices import ChoiceBox
from studio.ui.widgets.parts import ElidedLabel, column, restyle, row
from studio.ui.widgets.state_model import Index
from studio.values.changes import same
from studio.values.preview import preview
from studio.wording import counted, path_text

TEXT, KEY, EXPRESSION = range(3)

_MODES = {
    "Text": "Text to find in any value, on any branch",
    "Key": "A key whose history to show",
    "Expression": "Python over the state's keys, such as len(messages)",
}
_MOST_MATCHES = 500
_SLICE_SECONDS = 0.008
_LARGEST_PLOTTED = 1e300


class SearchPanel(MomentPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.mode = ChoiceBox()
        self.field = QLineEdit()
        self.verdict = ElidedLabel()
        self.plot = Plot()
        self.mode.addItems(list(_MODES))
        self.mode.setAccessibleName("What to search by")
        self.mode.setFixedWidth(118)
        self.field.setAccessibleName("Search the thread")
        self.rows, self.table = _Matches(self), QTreeView(uniformRowHeights=True, rootIsDecorated=False)
        self.table.setProperty("role", "picker")
        self.table.setAccessibleName("Results")
        self.table.setModel(self.rows)
        self.table.setHeaderHidden(True)
        self._thread: Thread | None = None
        self._search: Iterator[list[Match]] = iter(())
        self._asked = 0
        self._slices = QTimer(self)
        self._slices.timeout.connect(self._search_on)
        results = row(self.table, self.plot)
        results.setStretch(0, 6)
        results.setStretch(1, 5)
        self.setLayout(column(row(self.mode, self.field), self.verdict, results, spacing=4, margins=(12, 8, 12, 2)))
        self.mode.currentIndexChanged.connect(self._clear)
        self.field.returnPressed.connect(self.search)
        self.table.selectionModel().currentRowChanged.connect(self._go_to_row)
        self.table.clicked.connect(self._go_to_row)
        self.plot.chosen.connect(session.select)
        self._clear()

    def begin(self, mode: int, text: str | None = None) -> None:
        self.mode.setCurrentIndex(mode)
        if text is not None:
            self.field.setText(text)
            self.search()
        self.field.setFocus()
        self.field.selectAll()

    def redraw(self) -> None:
        if self.session.thread_on_show is not self._thread:
            self._clear()
        self.plot.mark(self.session.step)

    def search(self) -> None:
        self._clear()
        thread, step, text, mode = self._thread, self.session.step, self.field.text().strip(), self.mode.currentIndex()
        if not (thread and step and text):
            return
        self._say("Searching…")
        if mode == EXPRESSION:
            steps = branch_through(step)
            self.session.runner.evaluate(thread.id, text, steps, partial(self._take_outcomes, self._asked, steps))
        else:
            self._search = (
                matches_by_step(thread, text) if mode == TEXT else changes_to(thread, text, branch_through(step))
            )
            self._slices.start()

    def _clear(self) -> None:
        self._slices.stop()
        self._thread = self.session.thread_on_show
        self._asked += 1
        self._found = list[Match]()
        self.field.setPlaceholderText(_MODES[self.mode.currentText()])
        self._show([], "Type, and press Enter." if self._thread else "Run the graph to have steps to search.")

    def _search_on(self) -> None:
        """A slice at a time, so that a long thread never stalls the window."""
        deadline, is_text = time.monotonic() + _SLICE_SECONDS, self.mode.currentIndex() == TEXT
        found, more = self._found, ""
        try:
            for matches in self._search:
                found += matches
                if is_text and len(found) > _MOST_MATCHES:
                    found, more = found[:_MOST_MATCHES], " There are more."
                    break
                if time.monotonic() > deadline:
                    return
        except HistoryError as error:
            more = f" {error}"
        self._slices.stop()
        if is_text:
            self._show(found, f"It first appears in {counted(len(found), 'place')}.{more}" if found else "No match.")
            self.table.setCurrentIndex(self.rows.index(0, 0))
        else:
            changed = f"{counted(len(found), 'step')} on this branch changed it.{more}"
            self._show(found, changed if found else "No step on this branch changed a key of that name.")

    def _take_outcomes(self, asked: int, steps: list[Step], answer: Evaluated | Unanswered) -> None:
        if asked != self._asked:
            return
        if isinstance(answer, Unanswered):
            self._say(answer.reason, "error")
            return
        changes: list[Match] = []
        for step, outcome in zip(steps, answer.outcomes, strict=True):
            match = Match(step, (), outcome.value, outcome.error)
            if not (changes and changes[-1].error == match.error and same(changes[-1].value, match.value)):
                changes.append(match)
        self._show(changes, f"Evaluated at {counted(len(steps), 'step')}. These are the ones where it changes.")

    def _show(self, matches: list[Match], verdict: str) -> None:
        self.rows.beginResetModel()
        self.rows.matches = matches
        self.rows.endResetModel()
        has_places = self.mode.currentIndex() == TEXT
        self.table.setColumnHidden(2, not has_places)
        for index, width in enumerate((112 if has_places else 76, 140 if has_places else 110, 150)):
            self.table.setColumnWidth(index, width)
        self.plot.show_points([] if has_places else [(each.step, each.value) for each in matches if _is_number(each)])
        self._say(verdict)

    def _say(self, text: str, role: str = "quiet") -> None:
        self.verdict.setText(text)
        restyle(self.verdict, role=role)

    def _go_to_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self.session.select(self.rows.matches[index.row()].step)


class _Matches(QAbstractTableModel):
    def __init__(self, parent: SearchPanel) -> None:
        super().__init__(parent)
        self.matches: list[Match] = []
        self._session = parent.session

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.matches)

    def columnCount(self, parent: Index | None = None) -> int:
        return 4

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.FontRole and index.column() > 1:
            return code_font()
        thread = self._session.thread_on_show
        if role != Qt.ItemDataRole.DisplayRole or thread is None:
            return None
        match = self.matches[index.row()]
        step, outermost = match.step, match.step.outermost
        branch = f" · {thread.name_of(outermost.branch)}" if outermost.branch.index else ""
        return (
            f"step {outermost.number + bool(step.outer):,}{branch}",
            path_text((*step.path, self._writer_of(match))),
            ".".join(map(str, match.path)),
            match.error or preview(match.value, 120),
        )[index.column()]

    def _writer_of(self, match: Match) -> str:
        provenance, checkpoint = self._session.provenance, match.step.checkpoint
        origin = provenance.of(match.step, str(match.path[0]), *match.path[1:2]) if provenance and match.path else None
        if origin:
            return origin.writer
        return names_of([(result.node,) for result in checkpoint.results]) if checkpoint.source == "loop" else "you"


def _is_number(match: Match) -> bool:
    return type(match.value) in (int, float) and abs(match.value) < _LARGEST_PLOTTED
