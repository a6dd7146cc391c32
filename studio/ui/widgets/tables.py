"""Small tables, whose cells name a colour of the palette and so follow a change of theme."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget

from studio.ui.theme import colours
from studio.ui.widgets.state_model import Index

TONE = Qt.ItemDataRole.UserRole + 1


class ToneDelegate(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if tone := index.data(TONE):
            option.palette.setColor(QPalette.ColorRole.Text, QColor(getattr(colours(), tone)))


class ElideLeftDelegate(ToneDelegate):
    """For a column of paths, which differ at their ends."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideLeft


def table_of(name: str, *headings: str) -> QTreeWidget:
    table = QTreeWidget(columnCount=len(headings))
    table.setItemDelegate(ToneDelegate(table))
    table.setRootIsDecorated(False)
    table.setUniformRowHeights(True)
    table.setAccessibleName(name)
    table.setProperty("role", "calls")
    table.setHeaderLabels(list(headings))
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    header = table.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return table
