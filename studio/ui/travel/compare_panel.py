"""The Compare tab: two steps, branches or threads side by side. It is there only while a comparison is."""

import time
from functools import partial
from itertools import islice
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTreeView, QTreeWidget, QTreeWidgetItem, QWidget

from studio.runner.threads.thread import Step, Thread
from studio.runner.why.comparison import Comparison, Difference, Side, excerpts, label_of
from studio.ui.session import Session
from studio.ui.theme import code_font
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.parts import STRETCH, ElidedLabel, button, column, restyle, row, stack_if_tall
from studio.ui.widgets.picker import Choice, Picker
from studio.ui.widgets.state_model import Index
from studio.ui.widgets.tables import TONE, ElideLeftDelegate, ToneDelegate
from studio.ui.wording import age
from studio.wording import path_text

_MOST_DIFFERENCES = 200
_SLICE_SECONDS = 0.02
_NO_INDEX = QModelIndex()


class ComparePanel(QWidget):
    opened = Signal()
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pairs = _Pairs(self)
        self._pinned: Side | None = None
        """A step that is compared with whichever one is selected."""
        self.verdict, self.close_button = ElidedLabel(), button("Close", self._close, "flat")
        self.steps, self.differences = QTreeView(uniformRowHeights=True), QTreeWidget(columnCount=3)
        self.steps.setModel(self._pairs)
        for view, name in ((self.steps, "Steps side by side"), (self.differences, "Differences")):
            view.setAccessibleName(name)
            view.setProperty("role", "comparison")
            view.setItemDelegate(ToneDelegate(view))
            view.setRootIsDecorated(False)
            view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            view.header().setStretchLastSection(False)
            view.header().setTextElideMode(Qt.TextElideMode.ElideRight)
            view.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.steps.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.steps.header().resizeSection(0, 58)
        self.differences.setItemDelegateForColumn(0, ElideLeftDelegate(self.differences))
        self._tables = tables = row(self.steps, self.differences, spacing=16)
        self.setLayout(column(row(self.verdict, STRETCH, self.close_button), tables, spacing=2, margins=(16, 4, 12, 4)))
        self.steps.selectionModel().currentRowChanged.connect(self._choose_pair)
        session.step_chosen.connect(self._follow_selection)

    def resizeEvent(self, event: QResizeEvent) -> None:
        stack_if_tall(self._tables, self.size(), beside=2)

    def choose_other(self) -> None:
        """Offers what the selected step, or its branch, can be compared with."""
        thread, step = self._session.thread_on_show, self._session.step
        assert thread and step
        branches = (each for each in thread.branches[step.ns] if each is not step.branch)
        threads = (each for each in self._session.listing.threads.values() if each.id != thread.id)
        choices = [
            *(
                Choice(thread.name_of(each), "branch", partial(self._with_branch, thread, step, each.steps[-1]))
                for each in branches
            ),
            Choice("The step that I select next", "step", partial(self._pin, thread, step)),
            *(
                Choice(each.title, f"thread · {age(each.updated)}", partial(self._with_thread, thread, step, each.id))
                for each in threads
            ),
        ]
        Picker(self.window(), "Compare with…", choices)

    def _with_branch(self, thread: Thread, step: Step, other: Step) -> None:
        self._show_branches(*(Side(thread, each.tip(), thread.name_of(each.branch)) for each in (step, other)))

    def _with_thread(self, thread: Thread, step: Step, other_id: str) -> None:
        mirror = self._session.mirror_of(other_id)

        def show(_: None) -> None:
            if (other := mirror.thread).latest:
                left, right = self._title_of(thread), self._title_of(other)
                if left == right:
                    # Threads are named after their input, which is often the same in two that are compared.
                    left, right = "First thread", "Second thread"
                self._show_branches(Side(thread, step.outermost.tip(), left), Side(other, other.latest, right))

        self._session.in_history(partial(mirror.open, lambda: not self._session.is_closed), show)

    def _show_branches(self, left: Side, right: Side) -> None:
        self._pinned = None
        comparison = Comparison.of_branches(left, right)
        self._pairs.show(comparison, None)
        self.differences.clear()
        self.steps.show()
        self.opened.emit()
        self._say("Comparing…", "")
        self._seek(comparison, 0)

    def _seek(self, comparison: Comparison, start: int) -> None:
        """A slice at a time, so that long branches never stall the window."""
        if self._pairs.comparison is not comparison or self._pinned or self._session.is_closed:
            return
        deadline, first = time.thread_time() + _SLICE_SECONDS, None
        with self._session.reporting():
            for index in range(start, len(comparison.pairs)):
                if comparison.differs_at(index):
                    first = index
                    break
                if time.thread_time() > deadline:
                    QTimer.singleShot(0, self, partial(self._seek, comparison, index + 1))
                    return
            self._show_verdict(comparison, first)

    def _show_verdict(self, comparison: Comparison, first: int | None) -> None:
        self._pairs.show(comparison, first)
        if first is None:
            self._say("No difference: the same nodes ran, and left the same values.", "green")
        else:
            self._say(f"First difference at step {self._pairs.number(first)}", "amber")
        index = self._pairs.index(len(comparison.pairs) - 1 if first is None else first, 0)
        self.steps.setCurrentIndex(index)
        self.steps.scrollTo(index, QTreeView.ScrollHint.PositionAtCenter)
        self.steps.setFocus()

    def _pin(self, thread: Thread, step: Step) -> None:
        self._pinned = Side(thread, step, _place_of(thread, step))
        self.steps.hide()
        self._follow_selection()
        self.opened.emit()

    def _follow_selection(self) -> None:
        pinned, thread, step = self._pinned, self._session.thread_on_show, self._session.step
        if pinned and thread and step:
            elsewhere = "" if thread.id == pinned.thread.id else f"{self._title_of(thread)}, "
            comparison = Comparison.of_steps(pinned, Side(thread, step, elsewhere + _place_of(thread, step)))
            first = self._list_differences(comparison, 0)
            if step is pinned.step:
                self.differences.clear()
                self._say("Select another step: with ← and →, in the Timeline, or in another thread.", "")
            elif first:
                self._say(f"First difference in {first.place}", "amber")
            else:
                self._say("No difference", "green")

    def _choose_pair(self, index: QModelIndex) -> None:
        if index.isValid() and self._pairs.comparison:
            with self._session.reporting():
                self._list_differences(self._pairs.comparison, index.row())

    def _list_differences(self, comparison: Comparison, pair: int) -> Difference | None:
        found = list(islice(comparison.differences(pair), _MOST_DIFFERENCES + 1))
        items = [_item(each) for each in found[:_MOST_DIFFERENCES]]
        if len(found) != len(items) or not found:
            items.append(QTreeWidgetItem(["and more" if found else "The values are the same."]))
        self.differences.clear()
        self.differences.setHeaderLabels(["KEY", comparison.left.title, comparison.right.title])
        self.differences.addTopLevelItems(items)
        if found:
            items[0].setData(0, TONE, "amber")
        return found[0] if found else None

    def _say(self, text: str, tone: str) -> None:
        self.verdict.setText(text)
        restyle(self.verdict, tone=tone)

    def _title_of(self, thread: Thread) -> str:
        summary = self._session.listing.threads.get(thread.id)
        return summary.title if summary else thread.id

    def _close(self) -> None:
        self._pinned = None
        self._pairs.show(None, None)
        self.closed.emit()


class _Pairs(QAbstractTableModel):
    """Two branches, a step to a row. They may be thousands long, so a row is worded only when it is in sight."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.comparison: Comparison | None = None
        self._first: int | None = None

    def show(self, comparison: Comparison | None, first_difference: int | None) -> None:
        self.beginResetModel()
        self.comparison, self._first = comparison, first_difference
        self.endResetModel()

    def number(self, pair: int) -> int:
        assert self.comparison
        return next(max(step.number, 0) for step in self.comparison.pairs[pair] if step)

    def rowCount(self, parent: Index = _NO_INDEX) -> int:
        return len(self.comparison.pairs) if self.comparison and not parent.isValid() else 0

    def columnCount(self, parent: Index = _NO_INDEX) -> int:
        return 3

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_first = index.row() == self._first
        if role == TONE and is_first:
            return "amber"
        if role != Qt.ItemDataRole.DisplayRole or self.comparison is None:
            return None
        labels = (label_of(step) if step else "" for step in self.comparison.pairs[index.row()])
        number = self.number(index.row())
        return [f"{number}  ≠" if is_first else str(number), *labels][index.column()]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole or self.comparison is None:
            return None
        return ("STEP", self.comparison.left.title, self.comparison.right.title)[section]


def _place_of(thread: Thread, step: Step) -> str:
    return f"{path_text((*step.path, thread.name_of(step.branch)))}, step {max(step.number, 0)}"


def _item(difference: Difference) -> QTreeWidgetItem:
    item = QTreeWidgetItem([difference.place, *excerpts(difference, 80)])
    for index, text in enumerate((difference.place, *excerpts(difference, 600))):
        item.setFont(index, code_font())
        item.setToolTip(index, as_tooltip(text))
    return item
