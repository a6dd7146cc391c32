"""The right-hand panel: its tabs, the cards that ask for attention, and the page of the chosen tab."""

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from studio.ui.widgets.parts import STRETCH, column, row


class SidePanel(QWidget):
    def __init__(self, cards: QWidget) -> None:
        super().__init__()
        self.tabs, self.pages = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("Side panel")
        self.tabs.currentChanged.connect(self.pages.setCurrentIndex)
        self.column = column(row(self.tabs, STRETCH), cards, self.pages, spacing=0)
        self.column.setStretch(2, 1)
        self.setLayout(self.column)

    @property
    def current(self) -> QWidget | None:
        return self.pages.currentWidget()

    def add(self, title: str, page: QWidget) -> None:
        self.pages.addWidget(page)
        self.tabs.addTab(title)

    def bring_forward(self, page: QWidget) -> None:
        self.show()
        self.tabs.setCurrentIndex(self.pages.indexOf(page))
