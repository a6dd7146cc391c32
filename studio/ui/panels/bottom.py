"""The row of tabs under the stage, which can take the stage's room too."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget

from studio.ui.widgets.parts import action_button, holder, row


class BottomPanel(QTabWidget):
    def __init__(self, full_height: QAction) -> None:
        super().__init__()
        self.setAccessibleName("Bottom panel")
        self.height_button = action_button(full_height, "flat")
        self.height_button.setAccessibleName(full_height.text())
        self.setCornerWidget(holder(row(self.height_button, margins=(0, 2, 6, 0))))
        self.tabBarDoubleClicked.connect(lambda: full_height.trigger())
