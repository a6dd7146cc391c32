"""Everything that a person can ask of the window."""

from typing import TYPE_CHECKING

from studio.source.templates import NODE_TEMPLATES
from studio.ui.actions import Command
from studio.ui.stage import BOTH, CODE, GRAPH

if TYPE_CHECKING:
    from studio.ui.window import Window
    from studio.ui.workspace import Workspace

MENUS = ("File", "Edit", "View", "Graph", "Run", "Help")

_Window = Command["Window"]
_Work = Command["Workspace"]


def _theme(name: str, text: str) -> "Command[Window]":
    return _Window(
        f"theme_{name}", "View/theme", text, lambda w: w.set_theme(name), is_checked=lambda w: w.settings.theme == name
    )


def _view(index: int, text: str) -> "Command[Workspace]":
    return _Work(
        f"view_{index}",
        "View/stage",
        text,
        lambda w: w.stage.tabs.setCurrentIndex(index),
        f"Ctrl+{index + 1}",
        is_checked=lambda w: w.stage.tabs.currentIndex() == index,
    )


def _add_node(key: str, title: str) -> "Command[Workspace]":
    return _Work(f"add_{key}", "Graph/add", f"Add node: {title}", lambda w: w.stage.add_node(key), applies=_is_editable)


def _is_editable(w: "Workspace") -> bool:
    return w.stage.is_editable


def _has_selection(w: "Workspace") -> bool:
    return w.stage.is_editable and bool(w.stage.selected_nodes() or w.stage.canvas.selected_edges())


def _has_one_node(w: "Workspace") -> bool:
    return len(w.stage.selected_nodes()) == 1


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
    _Work("reload", "File/graph", "Reload the graph", lambda w: w.session.reload(), "Ctrl+R"),
    _Work("export", "File/graph", "Export the graph…", lambda w: w.export(), "", lambda w: w.stage.shape.nodes),
    _Work("show_folder", "File/graph", "Show the project's folder", lambda w: w.show_folder()),

    _Work("undo", "Edit/undo", "Undo", lambda w: w.editing.undo(), "Ctrl+Z",
          lambda w: w.editing.done and w.editing.is_settled),
    _Work("redo", "Edit/undo", "Redo", lambda w: w.editing.redo(), "Ctrl+Shift+Z",
          lambda w: w.editing.undone and w.editing.is_settled),
    _Work("delete", "Edit/graph", "Delete", lambda w: w.stage.delete_selection(), "Del", _has_selection),
    _Work("edit_state", "Edit/state", "Edit state…", lambda w: w.edit_state(), "Ctrl+E",
          lambda w: w.session.moment and w.stepping.can_run),

    _view(GRAPH, "Graph"),
    _view(BOTH, "Graph + code"),
    _view(CODE, "Code"),
    _Work("zoom_in", "View/zoom", "Zoom in", lambda w: w.stage.canvas.zoom_in(), "Ctrl+="),
    _Work("zoom_out", "View/zoom", "Zoom out", lambda w: w.stage.canvas.zoom_out(), "Ctrl+-"),
    _Work("fit", "View/zoom", "Fit the graph in view", lambda w: w.stage.canvas.fit(), "Ctrl+0"),

    *(_add_node(template.key, template.title) for template in NODE_TEMPLATES),
    _Work("connect", "Graph/node", "Connect to…", lambda w: w.choose_target(), "Ctrl+L",
          lambda w: w.stage.is_editable and len(w.stage.canvas.selected_nodes()) == 1),
    _Work("show_code", "Graph/node", "Show the node's code", lambda w: w.stage.show_code(w.stage.selected_nodes()[0]),
          "F12", _has_one_node),
    _Work("next_problem", "Graph/problems", "Go to the next problem", lambda w: w.show_next_problem(), "F8",
          lambda w: w.problems.findings),
    _Work("fix_problem", "Graph/problems", "Fix the node's problem",
          lambda w: w.problems_panel.fix(w.problems_panel.fixable()), "Ctrl+.", lambda w: w.problems_panel.fixable()),
    _Work("arrange", "Graph/all", "Arrange", lambda w: w.stage.canvas.arrange(), "", lambda w: w.stage.shape.nodes),

    _Work("run", "Run/go", "Run or continue", lambda w: w.stepping.run(), "F5", lambda w: w.stepping.can_run),
    _Work("pause", "Run/go", "Pause", lambda w: w.session.runner.pause(), "F6", lambda w: w.session.runner.is_busy),
    _Work("stop", "Run/go", "Stop", lambda w: w.session.stop(), "Shift+F5",
          lambda w: w.session.runner.live or w.session.runner.is_busy, "■ Stop"),
    _Work("step", "Run/step", "Step", lambda w: w.stepping.step(), "F10", lambda w: w.stepping.can_step),
    _Work("step_into", "Run/step", "Step into a subgraph", lambda w: w.stepping.step_into(), "F11",
          lambda w: w.stepping.can_step, "Into"),
    _Work("step_out", "Run/step", "Step out of the subgraph", lambda w: w.stepping.step_out(), "Shift+F11",
          lambda w: w.stepping.can_step_out, "Out"),
    _Work("back", "Run/history", "Previous step", lambda w: w.stepping.go_to(w.stepping.earlier()), "Left",
          lambda w: w.stepping.earlier(), "Back"),
    _Work("forward", "Run/history", "Next step", lambda w: w.stepping.go_to(w.stepping.later()), "Right",
          lambda w: w.stepping.later()),
    _Work("replay", "Run/history", "Replay from here", lambda w: w.stepping.replay(), "Ctrl+F5",
          lambda w: w.stepping.can_replay),
    _Work("toggle_breakpoint", "Run/more", "Toggle breakpoint", lambda w: w.toggle_breakpoints(), "F9",
          lambda w: w.stage.selected_nodes()),
    _Work("new_thread", "Run/more", "New thread", lambda w: w.session.open_thread(None), "Ctrl+T", short_text="+"),
)
# fmt: on
