"""The row of tabs under the stage, which can take the stage's room too."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget

from studio.ui.widgets.parts import action_button, holder, row

_HEIGHT_FOR_LISTS = 200


class BottomPanel(QTabWidget):
    def __init__(self, full_height: QAction) -> None:
        super().__init__()
        self.setAccessibleName("Bottom panel")
        self.height_button = action_button(full_height, "flat")
        self.height_button.setAccessibleName(full_height.text())
        self.setCornerWidget(holder(row(self.height_button, margins=(0, 2, 6, 0))))
        self.tabBarDoubleClicked.connect(lambda: full_height.trigger())

    def minimumSizeHint(self) -> QSize:
        """The same for every tab, so that the tabs stay under the mouse. It grows with the timeline's lanes."""
        timeline = self.widget(0)
        for_lanes = self.tabBar().sizeHint().height() + timeline.minimumSizeHint().height() if timeline else 0
        return QSize(super().minimumSizeHint().width(), max(for_lanes, _HEIGHT_FOR_LISTS))
