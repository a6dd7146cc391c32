"""Type to narrow a list, Enter to choose. It serves the command search, and choosing a node to connect to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from studio.ui.theme import colours
from studio.ui.widgets.parts import column, label

_MOST_SHOWN = 100
_MOST_ROWS = 12


class Choice(NamedTuple):
    text: str
    hint: str
    choose: Callable[[], object]


class Picker(QFrame):
    def __init__(self, parent: QWidget, prompt: str, choices: Sequence[Choice]) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._choices, self._shown = choices, list(choices)
        self.field = QLineEdit(placeholderText=prompt)
        self.field.setAccessibleName(prompt)
        self._list = QTreeWidget(columnCount=2)
        self._list.setRootIsDecorated(False)
        self._list.setHeaderHidden(True)
        self._list.setAccessibleName("Matches")
        self._list.setProperty("role", "picker")
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.header().setStretchLastSection(False)
        self._list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.no_match = label("Nothing matches.", "quiet")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self.setLayout(column(self.field, self._list, self.no_match, margins=(10, 10, 10, 10)))
        self.setFixedWidth(520)
        self.move(parent.window().mapToGlobal(QPoint((parent.window().width() - self.width()) // 2, 76)))
        self.field.textChanged.connect(self._narrow)
        self.field.returnPressed.connect(self._choose)
        self._list.itemClicked.connect(self._choose)
        # The rows take their height from the style sheet.
        self._list.ensurePolished()
        self._narrow()
        self.show()
        self.field.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            event.accept()
            step = 1 if event.key() == Qt.Key.Key_Down else -1
            self._highlight((self._list.currentIndex().row() + step) % max(len(self._shown), 1))
        else:
            super().keyPressEvent(event)

    def _narrow(self) -> None:
        typed = self.field.text().casefold()
        matches = [each for each in self._choices if all(word in each.text.casefold() for word in typed.split())]
        self._shown = sorted(matches, key=lambda each: not each.text.casefold().startswith(typed))[:_MOST_SHOWN]
        self._list.clear()
        for choice in self._shown:
            item = QTreeWidgetItem(self._list, [choice.text, choice.hint])
            item.setForeground(1, QColor(colours().quiet))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._highlight(0)
        # No taller than its matches, so that the graph they speak of stays in sight.
        rows = min(len(self._shown), _MOST_ROWS)
        self._list.setVisible(rows > 0)
        self.no_match.setVisible(rows == 0)
        self._list.setFixedHeight(sum(map(self._list.sizeHintForRow, range(rows))) + 2 * self._list.frameWidth())
        self.adjustSize()

    def _highlight(self, index: int) -> None:
        if item := self._list.topLevelItem(index):
            self._list.setCurrentItem(item)

    def _choose(self) -> None:
        if self._shown:
            choice = self._shown[self._list.currentIndex().row()]
            self.close()
            choice.choose()
