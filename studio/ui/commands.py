"""Everything that a person can ask of the window, in the order of its menus. Each feature declares its own."""

from typing import TYPE_CHECKING

from studio.layout.diagram import Direction
from studio.ui.actions import Command
from studio.ui.batches.commands import BATCH_COMMANDS
from studio.ui.calls.commands import CALL_COMMANDS
from studio.ui.chat.commands import CHAT_COMMANDS
from studio.ui.debugging.commands import DEBUGGING_COMMANDS, RUN_COMMANDS
from studio.ui.drafting.commands import GRAPH_COMMANDS, SELECTION_COMMANDS
from studio.ui.editor.commands import CODE_COMMANDS
from studio.ui.environment import ENVIRONMENT_COMMANDS
from studio.ui.file_commands import FILE_COMMANDS
from studio.ui.pins.commands import PIN_COMMANDS
from studio.ui.revising.commands import REVISING_COMMANDS
from studio.ui.settings.commands import SETTINGS_COMMANDS
from studio.ui.sharing.commands import SHARING_COMMANDS
from studio.ui.stage import BOTH, CODE, GRAPH
from studio.ui.store.commands import STORE_COMMANDS
from studio.ui.testing.commands import TESTING_COMMANDS
from studio.ui.travel.commands import TRAVEL_COMMANDS
from studio.ui.why.commands import WHY_COMMANDS

if TYPE_CHECKING:
    from studio.ui.window import Window
    from studio.ui.workspace import Workspace

MENUS = ("File", "Edit", "View", "Add", "Graph", "Run", "Test", "Thread", "Help")

_Window = Command["Window"]
_Work = Command["Workspace"]


def _theme(name: str, text: str) -> "Command[Window]":
    return _Window(
        f"theme_{name}", "View/Theme", text, lambda w: w.set_theme(name), is_checked=lambda w: w.settings.theme == name
    )


def _view(index: int, text: str) -> "Command[Workspace]":
    return _Work(
        f"view_{index}",
        "View/stage",
        text,
        lambda w: w.stage.show_view(index),
        f"Ctrl+{index + 1}",
        is_checked=lambda w: w.stage.tabs.currentIndex() == index,
    )


def _switch_height(w: "Workspace") -> None:
    if (focused := w.focusWidget()) and w.stage.isAncestorOf(focused):
        w.bottom_tabs.setFocus()
    w.stage.setVisible(w.stage.isHidden())


def _arrange(direction: Direction, text: str) -> "Command[Workspace]":
    return _Work(
        f"arrange_{direction}",
        "View/arrange",
        text,
        lambda w: w.stage.canvas.arrange(direction),
        applies=lambda w: w.stage.shape.nodes,
        is_checked=lambda w: w.stage.canvas.direction == direction,
    )


WINDOW_COMMANDS = (
    _Window("new_project", "File/open", "New project…", lambda w: w.new_project(), "Ctrl+N"),
    _Window("open_project", "File/open", "Open…", lambda w: w.choose_project(), "Ctrl+O"),
    _Window(
        "close_project", "File/end", "Close project", lambda w: w.show_start_page(), "Ctrl+W", lambda w: w.workspace
    ),
    _Window("quit", "File/end", "Quit", lambda w: w.close(), "Ctrl+Q"),
    _Window("search", "View/search", "Search or run a command", lambda w: w.search(), "Ctrl+K"),
    _theme("system", "Follow the system's theme"),
    _theme("light", "Light theme"),
    _theme("dark", "Dark theme"),
    _Window("about", "Help", "About Stepgraph", lambda w: w.about()),
)

# fmt: off
WORKSPACE_COMMANDS = (
    *FILE_COMMANDS,
    *ENVIRONMENT_COMMANDS,

    *CODE_COMMANDS,
    *SELECTION_COMMANDS,
    *REVISING_COMMANDS,

    _view(GRAPH, "Graph"),
    _view(BOTH, "Graph + code"),
    _view(CODE, "Code"),
    _Work("full_height", "View/stage", "Bottom panel at full height", _switch_height, "Ctrl+4", short_text="↕",
          is_checked=lambda w: w.stage.isHidden()),
    _Work("side_panel", "View/stage", "Side panel", lambda w: w.side.setVisible(w.side.isHidden()), "Ctrl+\\",
          is_checked=lambda w: not w.side.isHidden()),
    _Work("zoom_in", "View/zoom", "Zoom in", lambda w: w.stage.canvas.zoom_in(), "Ctrl+="),
    _Work("zoom_out", "View/zoom", "Zoom out", lambda w: w.stage.canvas.zoom_out(), "Ctrl+-"),
    _Work("fit", "View/zoom", "Fit the graph in view", lambda w: w.stage.canvas.fit(), "Ctrl+0"),
    _arrange("down", "Arrange top-down"),
    _arrange("right", "Arrange left to right"),
    *WHY_COMMANDS,

    *GRAPH_COMMANDS,

    *RUN_COMMANDS,
    *CALL_COMMANDS,
    *PIN_COMMANDS,
    *SETTINGS_COMMANDS,
    *DEBUGGING_COMMANDS,

    *TESTING_COMMANDS,
    *BATCH_COMMANDS,

    *TRAVEL_COMMANDS,
    *SHARING_COMMANDS,
    *STORE_COMMANDS,
    *CHAT_COMMANDS,
)
# fmt: on
