"""What the command search offers: the commands that apply, the graph's nodes and the panels' tabs."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QTabBar

from engine.worker.protocol.shape import NodePath
from studio.ui.actions import Actions
from studio.ui.widgets.picker import Choice
from studio.ui.workspace import Workspace
from studio.wording import path_text


def choices_in(actions: Actions, workspace: Workspace | None) -> list[Choice]:
    native = QKeySequence.SequenceFormat.NativeText
    offered = (action for action in actions if action.isEnabled() and action is not actions["search"])
    choices = [Choice(action.text(), action.shortcut().toString(native), action.trigger) for action in offered]
    return [*choices, *_node_choices(workspace), *_tab_choices(workspace)] if workspace else choices


def _node_choices(w: Workspace) -> list[Choice]:
    return [Choice(path_text(path), "node", partial(_go_to_node, w, path)) for path in w.stage.all_nodes()]


def _go_to_node(w: Workspace, path: NodePath) -> None:
    w.stage.show()
    w.stage.canvas.select_node(path)
    w.stage.canvas.setFocus()


def _tab_choices(w: Workspace) -> list[Choice]:
    def go_to(bar: QTabBar, index: int) -> None:
        if bar is w.side.tabs:
            w.side.show()
        bar.setCurrentIndex(index)
        is_chat = bar is w.side.tabs and w.side.current is w.chat and w.chat.controller.input
        (w.chat.box if is_chat else bar).setFocus()

    return [
        Choice(f"Go to the tab {bar.tabText(index)}", "", partial(go_to, bar, index))
        for bar in (w.side.tabs, w.bottom_tabs.tabBar())
        for index in range(bar.count())
        if bar.isTabVisible(index)
    ]
