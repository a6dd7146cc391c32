"""A list whose rows are a coloured dot, a title and, below that, a quiet line."""

from collections.abc import Sequence
from itertools import compress, count
from operator import ne
from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QListWidget, QSizePolicy, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from studio.ui.theme import colours, text_font

_TEXT_LEFT = 26
_MOST_IN_SIGHT = 12


class DotRow(NamedTuple):
    key: Any
    tone: str
    """A colour's name in the palette."""
    title: str
    details: str = ""

    @property
    def spoken(self) -> str:
        return f"{self.title} {self.details}".strip()


class DotList(QListWidget):
    chosen = Signal(object)
    dot_clicked = Signal(object)
    has_clickable_dots = False

    def __init__(self, name: str, row_height: int) -> None:
        super().__init__()
        self.rows: Sequence[DotRow] = []
        self.row_height = row_height
        self.setAccessibleName(name)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.currentRowChanged.connect(self._choose)

    def show_rows(self, rows: Sequence[DotRow], current: Any = ...) -> None:
        self.blockSignals(True)
        before, self.rows = self.rows, rows
        if len(rows) != len(before):
            self.clear()
            self.addItems([row.spoken for row in rows])
            self.updateGeometry()
        else:
            for index in compress(count(), map(ne, before, rows)):
                self.item(index).setText(rows[index].spoken)
        self.setCurrentRow(next((index for index, row in enumerate(rows) if row.key == current), -1))
        self.blockSignals(False)
        self.viewport().update()

    def sizeHint(self) -> QSize:
        return QSize(0, self.row_height * min(len(self.rows), _MOST_IN_SIGHT))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.row_height * min(len(self.rows), 2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.position().x() < _TEXT_LEFT and self.has_clickable_dots:
            self.dot_clicked.emit(self.rows[index.row()].key)
        else:
            super().mousePressEvent(event)

    def _choose(self, index: int) -> None:
        if index >= 0:
            self.chosen.emit(self.rows[index].key)


class _Painter(QStyledItemDelegate):
    def __init__(self, view: DotList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, self._view.row_height)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        row, palette, area = self._view.rows[index.row()], colours(), option.rect
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setBrush(QColor(palette.card))
            painter.drawRoundedRect(area.adjusted(0, 1, 0, -1), 7, 7)
        title = QRect(_TEXT_LEFT, area.top() + (5 if row.details else 3), area.width() - _TEXT_LEFT - 6, 20)
        painter.setBrush(QColor(getattr(palette, row.tone)))
        painter.drawEllipse(QPointF(14, title.center().y() + 1), 4, 4)
        lines = ((row.title, 13, palette.text, title), (row.details, 11, palette.quiet, title.translated(0, 18)))
        for text, size, colour, line in lines:
            painter.setFont(text_font(size))
            painter.setPen(QColor(colour))
            elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided)
        painter.restore()
