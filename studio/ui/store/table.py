"""The store's items as rows, which are taken a page at a time as the table is scrolled."""

from datetime import datetime
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeView

from studio.runner.history.records import ThreadSummary
from studio.runner.store.memory import Item
from studio.runner.threads.mirror import ThreadList
from studio.ui.theme import code_font, colours
from studio.ui.widgets.notices import as_tooltip
from studio.ui.widgets.state_model import Index
from studio.ui.widgets.tables import ElideLeftDelegate
from studio.ui.wording import age, node_title
from studio.values.preview import preview
from studio.wording import path_text

KEY, VALUE, WRITER, SCORE = range(4)

_TITLES = ("KEY", "VALUE", "WRITTEN BY", "MATCH")
_PAGE = 200


class ItemTable(QTreeView):
    def __init__(self, threads: ThreadList) -> None:
        super().__init__(uniformRowHeights=True, rootIsDecorated=False, allColumnsShowFocus=True)
        self.rows = _Rows(self, threads)
        self.setModel(self.rows)
        self.setProperty("role", "store")
        self.setAccessibleName("Items")
        self.setSelectionMode(QTreeView.SelectionMode.ExtendedSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(VALUE, QHeaderView.ResizeMode.Stretch)
        for column, width in ((KEY, 180), (WRITER, 110), (SCORE, 54)):
            self.setColumnWidth(column, width)
        self.setItemDelegateForColumn(KEY, ElideLeftDelegate(self))

    def selected(self) -> list[Item]:
        spans = self.selectionModel().selection()
        rows = sorted(
            {row for at in range(spans.size()) for row in range(spans.at(at).top(), spans.at(at).bottom() + 1)}
        )
        return [self.rows.items[row] for row in rows]

    def show_items(self, items: list[Item], depth: int, scores: dict[str, float | None], wanted: str | None) -> None:
        """The selection stays on its items, unless one is `wanted`. `depth` is how much of a namespace goes unsaid."""
        names = {wanted} if wanted else {each.name for each in self.selected()}
        places = [row for row, each in enumerate(items) if each.name in names] if names else []
        scroll, rows = self.verticalScrollBar().value(), self.rows
        rows.beginResetModel()
        rows.items, rows.depth, rows.scores = items, depth, scores
        rows.taken = min(len(items), max([scroll, *places]) + _PAGE)
        rows.endResetModel()
        self.setColumnHidden(SCORE, not scores)
        selection = QItemSelection()
        for row in places:
            selection.select(rows.index(row, KEY), rows.index(row, SCORE))
        if not selection.isEmpty():
            flags = QItemSelectionModel.SelectionFlag
            self.selectionModel().setCurrentIndex(selection.at(0).topLeft(), flags.NoUpdate)
            self.selectionModel().select(selection, flags.Select)
        self.doItemsLayout()
        if not wanted:
            self.verticalScrollBar().setValue(scroll)


class _Rows(QAbstractTableModel):
    def __init__(self, parent: ItemTable, threads: ThreadList) -> None:
        super().__init__(parent)
        self._threads = threads
        self.items: list[Item] = []
        self.taken = self.depth = 0
        self.scores: dict[str, float | None] = {}

    def thread_of(self, item: Item) -> ThreadSummary | None:
        return self._threads.of_all_graphs.get(item.thread or "")

    def writer_of(self, item: Item) -> str:
        if thread := self.thread_of(item):
            return " · ".join(filter(None, [node_title(item.node), thread.title]))
        return node_title(item.node) or ("you" if item.write else "the project's store")

    def story_of(self, item: Item) -> str:
        when = "just now" if age(item.updated) == "now" else f"{age(item.updated)} ago"
        expiry = f" Expires on {datetime.fromtimestamp(item.expires):%Y-%m-%d at %H:%M}." if item.expires else ""
        return f"Written {when} by {self.writer_of(item)}.{expiry}"

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else self.taken

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_TITLES)

    def canFetchMore(self, parent: Index) -> bool:
        return not parent.isValid() and self.taken < len(self.items)

    def fetchMore(self, parent: Index) -> None:
        taken = min(len(self.items), self.taken + _PAGE)
        self.beginInsertRows(QModelIndex(), self.taken, taken - 1)
        self.taken = taken
        self.endInsertRows()

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return _TITLES[section] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        item, column = self.items[index.row()], index.column()
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return self._text_of(item, column)
            case Qt.ItemDataRole.ToolTipRole:
                return as_tooltip(self.story_of(item) if column == WRITER else self._text_of(item, column, 600))
            case Qt.ItemDataRole.FontRole if column == VALUE:
                return code_font()
            case Qt.ItemDataRole.ForegroundRole if column >= WRITER:
                return QColor(colours().quiet)
        return None

    def _text_of(self, item: Item, column: int, limit: int = 160) -> str:
        if column == KEY:
            return " ".join(path_text((*item.namespace[self.depth :], item.key))[:limit].split())
        if column == SCORE:
            return "" if (score := self.scores.get(item.name)) is None else f"{score:.2f}"
        return preview(item.value, limit) if column == VALUE else self.writer_of(item)
