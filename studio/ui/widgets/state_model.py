"""Presents the outline of a state to Qt's item views."""

from collections.abc import Callable
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from studio.ui.widgets.notices import as_tooltip
from studio.values.changes import Mark
from studio.values.outline import Filter, Row, TextRow, ValueRow, outline

Index: TypeAlias = QModelIndex | QPersistentModelIndex
WrittenBy: TypeAlias = Callable[[str, int | str | None], str]

KEY, VALUE, WRITTEN_BY = range(3)

_HEADINGS = ("KEY", "VALUE", "WRITTEN BY")
_NO_INDEX = QModelIndex()
# Looking up a Qt enum is slow enough to count in methods that run for every cell.
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_DISPLAY = Qt.ItemDataRole.DisplayRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole


class StateModel(QAbstractItemModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.root: Row = outline({}, None, Filter())
        self._written_by: WrittenBy = lambda key, index: ""

    def show(self, root: Row, written_by: WrittenBy) -> None:
        self.beginResetModel()
        # Indexes point at rows without owning them, so the old rows must outlive the reset.
        old_root = self.root
        self.root = root
        self._written_by = written_by
        self.endResetModel()
        del old_root

    def row_at(self, index: Index) -> Row:
        row: Row = index.internalPointer() if index.isValid() else self.root
        return row

    def index_of(self, row: Row) -> QModelIndex:
        return self.createIndex(row.position, KEY, row) if row.parent else QModelIndex()

    def note(self, row: Row) -> str:
        """What the last column says: how a list grew, that a value is gone, or who wrote it."""
        if isinstance(row, ValueRow) and row.growth:
            return f"+{row.growth:,}"
        return "removed" if row.mark is Mark.REMOVED else self._writer(row)

    def index(self, row: int, column: int, parent: Index = _NO_INDEX) -> QModelIndex:
        rows = self.row_at(parent).children
        return self.createIndex(row, column, rows[row]) if 0 <= row < len(rows) else QModelIndex()

    def parent(self, child: Index) -> QModelIndex:  # type: ignore[override]
        return self.index_of(self.row_at(child).parent or self.root)

    def rowCount(self, parent: Index = _NO_INDEX) -> int:
        return 0 if parent.column() > KEY else len(self.row_at(parent).children)

    def columnCount(self, parent: Index = _NO_INDEX) -> int:
        return len(_HEADINGS)

    def hasChildren(self, parent: Index = _NO_INDEX) -> bool:
        return not parent.isValid() or (parent.column() == KEY and self.row_at(parent).expandable)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Index, role: int = _DISPLAY) -> str | None:
        if role != _DISPLAY and role != _TOOLTIP:
            return None
        row, column = self.row_at(index), index.column()
        is_tip = role == _TOOLTIP
        if is_tip and isinstance(row, TextRow):
            return None
        if column == KEY:
            text = row.label
        elif column == VALUE:
            text = row.summary(400 if is_tip else 80)
        else:
            text = self._writer(row) if is_tip else self.note(row)
        return as_tooltip(text) if is_tip else text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if section == WRITTEN_BY else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return _HEADINGS[section] if role == _DISPLAY else None

    def _writer(self, row: Row) -> str:
        address = address_of(row) if len(row.path) <= 2 else None
        return self._written_by(*address) if address and isinstance(row, ValueRow) else ""


def address_of(row: Row) -> tuple[str, int | str | None] | None:
    """The key that a row lies within, and the item or field of it."""
    match row.path:
        case (str(key), int(part) | str(part), *_) if isinstance(row, ValueRow):
            return None if isinstance(part, int) and part < 0 else (key, part)
        case (str(key), *_):
            return key, None
        case _:
            return None
