"""The rows of the state tree, which keep their place when one step's outline replaces another's."""

import json

from PySide6.QtCore import QModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from studio.ui.widgets import state_painting
from studio.ui.widgets.notices import paint_notice
from studio.ui.widgets.state_model import KEY, VALUE, WRITTEN_BY, Index, StateModel, WrittenBy, address_of
from studio.values.outline import FoldRow, Row, RowPath, TextRow, ValueRow
from studio.values.plain import plain

# A filter opens the way to its matches, but only until this many rows are out.
_MOST_ROWS_OPENED_UNASKED = 120


class StateView(QTreeView):
    edit_requested = Signal()
    add_requested = Signal()
    delete_requested = Signal()
    writer_clicked = Signal()
    selection_moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows = StateModel(self)
        self._notice = ""
        self._opened: dict[RowPath, bool] = {}
        self._selected: RowPath | None = None
        self._top: tuple[RowPath, int] | None = None
        self._scroll_left_at = 0
        self._restoring = False

        self.setAccessibleName("State")
        self.setMouseTracking(True)
        self.setModel(self.rows)
        self.setItemDelegate(_RowHeights(self))
        self.setIndentation(state_painting.INDENT)
        self.setExpandsOnDoubleClick(False)
        self.setVerticalScrollMode(QTreeView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.header()
        header.setProperty("role", "state")
        header.setSectionsMovable(False)
        header.setStretchLastSection(False)
        header.setSectionResizeMode(VALUE, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(KEY, 124)
        header.resizeSection(WRITTEN_BY, 90)
        header.sectionResized.connect(self.viewport().update)

        self.expanded.connect(self._on_expanded)
        self.collapsed.connect(self._on_collapsed)
        self.doubleClicked.connect(self._activate)

    @property
    def selected_address(self) -> tuple[str, int | str | None] | None:
        return address_of(self.rows.row_at(self.currentIndex()))

    def open_by_default(self, *paths: RowPath) -> None:
        self._opened.update(dict.fromkeys(paths, True))

    def show_rows(self, root: Row, written_by: WrittenBy, notice: str) -> None:
        """Shows an outline, or the notice where the outline is empty."""
        # Unless the person has scrolled, keep the old anchor: a short state on the way must not lose the place.
        scroll = self.verticalScrollBar().value()
        if scroll != self._scroll_left_at:
            top = self.indexAt(QPoint(0, 0))
            self._top = (self.rows.row_at(top).path, self.visualRect(top).top()) if scroll else None
        self._notice = notice
        self._restoring = True
        # Until a text is opened, Qt need not ask each row for its height.
        self.setUniformRowHeights(True)
        self.rows.show(root, written_by)
        self.setHeaderHidden(not root.children)
        self._reopen(root)
        self._restore_place()
        self._restoring = False

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self.rows.row_at(index)
        box = QRect(0, option.rect.top(), self.viewport().width(), option.rect.height())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        state_painting.paint_background(painter, box, row, selected=row.path == self._selected, focused=self.hasFocus())
        if isinstance(row, TextRow):
            state_painting.paint_text(painter, box, row)
        else:
            state_painting.paint_cells(painter, box, row, self.rows.note(row), self.columnWidth(KEY) + 8)
        if row.expandable:
            state_painting.paint_arrow(painter, box, row, expanded=self.isExpanded(index))
        painter.restore()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.rows.root.children:
            super().paintEvent(event)
        else:
            paint_notice(self.viewport(), self._notice)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width() and not self.uniformRowHeights():
            self.scheduleDelayedItemsLayout()  # Opened texts wrap anew.

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        is_link = self._is_on_writer(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if is_link else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and self._is_on_writer(event.position().toPoint()):
            self.writer_clicked.emit()

    def _is_on_writer(self, point: QPoint) -> bool:
        index, width = self.indexAt(point), self.viewport().width()
        note = self.rows.note(self.rows.row_at(index)) if index.isValid() else ""
        return bool(note) and point.x() >= state_painting.note_left(note, width) - 6

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate(self.currentIndex())
        elif event.key() == Qt.Key.Key_Insert:
            self.add_requested.emit()
        elif event.key() == Qt.Key.Key_Delete:
            self.delete_requested.emit()
        else:
            super().keyPressEvent(event)

    def currentChanged(self, current: Index, previous: Index) -> None:
        if not self._restoring:
            self._selected = self.rows.row_at(current).path if current.isValid() else None
            super().currentChanged(current, previous)
            self.selection_moved.emit()
        self.viewport().update()

    def _on_expanded(self, index: QModelIndex) -> None:
        row = self.rows.row_at(index)
        if isinstance(row, ValueRow) and row.text is not None:
            self.setUniformRowHeights(False)
        if not self._restoring:
            self._opened[row.path] = True
            self._restoring = True
            self._reopen(row)
            self._restoring = False

    def _on_collapsed(self, index: QModelIndex) -> None:
        self._opened[self.rows.row_at(index).path] = False

    def _reopen(self, parent: Row) -> None:
        rows = list(parent.children)
        for row in rows:  # Grows as it goes, so shallow rows open first.
            unasked = isinstance(row, ValueRow) and len(rows) < _MOST_ROWS_OPENED_UNASKED and row.starts_open
            if self._opened.get(row.path, unasked) and row.expandable:
                self.expand(self.rows.index_of(row))
                rows += row.children

    def _restore_place(self) -> None:
        selected = self._reveal(self._selected) if self._selected else None
        top = self._reveal(self._top[0]) if self._top else None
        self.executeDelayedItemsLayout()
        if selected is not None:
            self.setCurrentIndex(selected)
        bar = self.verticalScrollBar()
        if self._top and top is not None:
            bar.setValue(bar.value() + self.visualRect(top).top() - self._top[1])
        self._scroll_left_at = bar.value()

    def _reveal(self, path: RowPath) -> QModelIndex | None:
        """Finds a row again, opening any fold that has come to hold it. None where it is gone or was shut away."""
        row = self.rows.root.find(path)
        if row is None:
            return None
        parent = row.parent
        while parent is not None and parent.parent is not None:
            if isinstance(parent, FoldRow) and self._opened.get(parent.path, True):
                self.expand(self.rows.index_of(parent))
            elif not self.isExpanded(self.rows.index_of(parent)):
                return None
            parent = parent.parent
        return self.rows.index_of(row)

    def _activate(self, index: QModelIndex) -> None:
        row = self.rows.row_at(index)
        if isinstance(row, FoldRow):
            first = self.rows.index_of(row)
            self.setExpanded(first, not self.isExpanded(first))
        elif index.isValid():
            self.edit_requested.emit()

    def _copy(self) -> None:
        row = self.rows.row_at(self.currentIndex())
        if self.currentIndex().isValid() and isinstance(row, ValueRow | TextRow):
            value = plain(row.value)
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
            QGuiApplication.clipboard().setText(text)


class _RowHeights(QStyledItemDelegate):
    def __init__(self, view: StateView) -> None:
        super().__init__(view)
        self._rows = view.rows
        self._viewport = view.viewport()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, state_painting.row_height(self._rows.row_at(index), self._viewport.width()))
