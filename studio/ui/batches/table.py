"""A batch's rows, alone or beside another's. A row is worded only when it is in sight."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from studio.runner.batches.records import BatchRow
from studio.ui.batches.controller import BatchController, BatchResults
from studio.ui.theme import colours
from studio.ui.widgets.notices import as_tooltip, paint_notice
from studio.ui.widgets.state_model import Index
from studio.ui.wording import duration

_TONES = {"done": "green", "waiting": "amber", "failed": "red", "running": "blue"}
# Qt's own enums are slow to look up, and each cell is asked for several roles.
_TEXT, _TIP, _INK = (
    int(role) for role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.ForegroundRole)
)


class _Column(NamedTuple):
    title: str
    width: int
    """With 0, it shares what the others leave."""
    cell: Callable[[int], tuple[str, str]]
    """The text and the colour's name, for a row's index."""
    results: BatchResults | None = None
    """Whose row it shows."""


class BatchTable(QTableView):
    opened = Signal()

    def __init__(self, controller: BatchController) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._controller = controller
        self._rows = _Rows(self)
        self.notice = ""
        self.setModel(self._rows)
        self.setProperty("role", "batch")
        self.setAccessibleName("Rows of the batch")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionsClickable(False)
        self.doubleClicked.connect(self.opened)

    @property
    def selected(self) -> int | None:
        """The row's index in its batch."""
        at = self.currentIndex()
        return self._rows.indexes[at.row()] if at.isValid() else None

    @property
    def selected_results(self) -> BatchResults | None:
        return self._rows.columns[self.currentIndex().column()].results or self._controller.shown

    def set_columns(self) -> None:
        self._rows.beginResetModel()
        self._rows.columns, self._rows.indexes = _columns(self._controller), ()
        self._rows.endResetModel()
        for at, column in enumerate(self._rows.columns):
            mode = QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            self.horizontalHeader().setSectionResizeMode(at, mode)
            self.horizontalHeader().resizeSection(at, column.width)

    def show_rows(self, indexes: Sequence[int]) -> None:
        """The selection stays on its row."""
        if indexes != self._rows.indexes:
            selected, column, scroll = self.selected, self.currentIndex().column(), self.verticalScrollBar().value()
            self._rows.beginResetModel()
            self._rows.indexes = indexes
            self._rows.endResetModel()
            if selected is not None and selected in indexes:
                self.setCurrentIndex(self._rows.index(bisect_left(indexes, selected), column))
            self.verticalScrollBar().setValue(scroll)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._rows.indexes:
            paint_notice(self.viewport(), self.notice)


class _Rows(QAbstractTableModel):
    def __init__(self, parent: BatchTable) -> None:
        super().__init__(parent)
        self.columns: list[_Column] = []
        self.indexes: Sequence[int] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.indexes)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        return self.columns[section].title if role == _TEXT and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _TIP, _INK):
            return None
        text, ink = self.columns[index.column()].cell(self.indexes[index.row()])
        if role == _INK:
            return QColor(getattr(colours(), ink))
        return as_tooltip(text) if role == _TIP else text


def _columns(controller: BatchController) -> list[_Column]:
    shown, other = controller.shown, controller.other
    if shown is None:
        return []
    rows = shown.rows
    number = _Column("ROW", 52, lambda at: (str(at + 1), "quiet"))
    given = _Column("INPUT", 0, lambda at: (rows[at].given, "text"))
    if other:
        mark = _Column("", 24, lambda at: ("≠" if controller.differences.get(at + 1) else "", "amber"))
        return [number, mark, given, _side(controller, other), _side(controller, shown)]
    return [
        number,
        _Column("STATUS", 68, lambda at: (rows[at].status, _ink_of(rows[at]))),
        given,
        _Column("RESULT", 0, lambda at: (rows[at].outcome, "text")),
        _Column("TIME", 62, lambda at: (duration(rows[at].seconds) if rows[at].has_ended else "", "quiet")),
        _Column("TOKENS", 62, lambda at: (f"{rows[at].tokens:,}" if rows[at].tokens else "", "quiet")),
    ]


def _side(controller: BatchController, results: BatchResults) -> _Column:
    def cell(at: int) -> tuple[str, str]:
        """Rows that agree are dimmed. Two results that do not are shown from where they part."""
        row, parting = results.rows[at], controller.differences.get(at + 1)
        if row.status != "done":
            is_dimmed = not parting and row.status != "running"
            return " · ".join(filter(None, (row.status, row.outcome))), _ink_of(None if is_dimmed else row)
        if parting and parting.place != "status":
            key = parting.place.rpartition(".")[2]
            return f"{key}: {parting.after if results is controller.shown else parting.before}", "text"
        return row.outcome, "text" if parting else "quiet"

    return _Column(results.batch.title.upper(), 0, cell, results)


def _ink_of(row: BatchRow | None) -> str:
    return _TONES.get(row.status if row else "", "quiet")
