"""The store's namespaces as a tree. A branch is filled when it is opened."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from studio.runner.store.memory import Namespace

_MOST_LABELS = 200
_PLACE = Qt.ItemDataRole.UserRole


class NamespaceTree(QTreeWidget):
    chosen = Signal()

    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self.setUniformRowHeights(True)
        self.setIndentation(12)
        self.setRootIsDecorated(False)
        self.setHeaderHidden(True)
        self.setProperty("role", "store")
        self.setAccessibleName("Namespaces")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.prefix: Namespace = ()
        self._labels: dict[Namespace, list[tuple[str, int]]] | None = None
        self._open: set[Namespace] = {()}
        # Qt reports each expansion from inside its layout, which does not survive rows being added.
        self._filling = QTimer(self, singleShot=True, interval=0)
        self._filling.timeout.connect(self._rebuild)
        self.itemExpanded.connect(self._note_opened)
        self.itemCollapsed.connect(lambda row: self._open.discard(_namespace_of(row)))
        self.currentItemChanged.connect(self._choose)

    def show_labels(self, labels: dict[Namespace, list[tuple[str, int]]]) -> None:
        if labels != self._labels:
            self._labels = labels
            self._rebuild()

    def _note_opened(self, row: QTreeWidgetItem) -> None:
        self._open.add(_namespace_of(row))
        self._filling.start()

    def _rebuild(self) -> None:
        labels, before, scroll = self._labels or {}, self.prefix, self.verticalScrollBar().value()
        while self.prefix and self.prefix[-1] not in dict(labels.get(self.prefix[:-1], ())):
            self.prefix = self.prefix[:-1]
        with QSignalBlocker(self):
            self.clear()
            self._add(self.invisibleRootItem(), (), sum(count for _, count in labels.get((), ())))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scroll)
        if self.prefix != before:
            self.chosen.emit()

    def _add(self, parent: QTreeWidgetItem, namespace: Namespace, count: int) -> None:
        row = QTreeWidgetItem(parent, [namespace[-1] if namespace else "All", f"{count:,}"])
        row.setData(0, _PLACE, list(namespace))
        row.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if namespace == self.prefix:
            self.setCurrentItem(row)
        if self._labels and namespace in self._labels:
            row.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            if not namespace or namespace in self._open:
                self._fill(row, namespace, self._labels[namespace])
                row.setExpanded(True)

    def _fill(self, row: QTreeWidgetItem, namespace: Namespace, labels: list[tuple[str, int]]) -> None:
        for label, count in labels[:_MOST_LABELS]:
            self._add(row, (*namespace, label), count)
        if len(labels) > _MOST_LABELS:
            QTreeWidgetItem(row, [f"Search for {len(labels) - _MOST_LABELS:,} more"]).setDisabled(True)

    def _choose(self, row: QTreeWidgetItem | None) -> None:
        self.prefix = _namespace_of(row) if row else ()
        self.chosen.emit()


def _namespace_of(row: QTreeWidgetItem) -> Namespace:
    return tuple(row.data(0, _PLACE) or ())
