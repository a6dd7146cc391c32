"""Offers each panel's tab in the command search, which is the keyboard's short way to it."""

from functools import partial

from PySide6.QtWidgets import QTabBar

from studio.ui.widgets.picker import Choice
from studio.ui.workspace import Workspace


def tab_choices(workspace: Workspace) -> list[Choice]:
    def go_to(bar: QTabBar, index: int) -> None:
        if bar is workspace.side_tabs:
            workspace.side.show()
        bar.setCurrentIndex(index)
        bar.setFocus()

    return [
        Choice(f"Go to the tab {bar.tabText(index)}", "", partial(go_to, bar, index))
        for bar in (workspace.side_tabs, workspace.bottom_tabs.tabBar())
        for index in range(bar.count())
        if bar.isTabVisible(index)
    ]
