"""Everything that a person can ask of the window."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.layout.diagram import Direction
from studio.source.templates import NODE_TEMPLATES
from studio.ui.actions import Command
from studio.ui.batches.commands import BATCH_COMMANDS
from studio.ui.calls.commands import CALL_COMMANDS
from studio.ui.chat.commands import CHAT_COMMANDS
from studio.ui.debugging.commands import DEBUGGING_COMMANDS
from studio.ui.editor.commands import CODE_COMMANDS
from studio.ui.environment import ENVIRONMENT_COMMANDS
from studio.ui.pins.commands import PIN_COMMANDS
from studio.ui.revising.commands import REVISING_COMMANDS
from studio.ui.settings.commands import SETTINGS_COMMANDS
from studio.ui.sharing.commands import SHARING_COMMANDS
from studio.ui.stage import BOTH, CODE, GRAPH, Stage
from studio.ui.store.commands import STORE_COMMANDS
from studio.ui.testing.commands import TESTING_COMMANDS
from studio.ui.travel.commands import TRAVEL_COMMANDS
from studio.ui.why.commands import WHY_COMMANDS

if TYPE_CHECKING:
    from studio.ui.window import Window
    from studio.ui.workspace import Workspace

MENUS = ("File", "Edit", "View", "Add", "Graph", "Run", "Thread", "Help")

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
        lambda w: w.stage.tabs.setCurrentIndex(index),
        f"Ctrl+{index + 1}",
        is_checked=lambda w: w.stage.tabs.currentIndex() == index,
    )


def _edit(
    key: str, menu: str, text: str, perform: Callable[[Stage], object], keys: str, applies: Callable[[Stage], object]
) -> "Command[Workspace]":
    return _Work(key, menu, text, lambda w: perform(w.stage), keys, lambda w: w.stage.is_editable and applies(w.stage))


def _add_node(key: str, title: str) -> "Command[Workspace]":
    return _edit(f"add_{key}", "Add", f"Add node: {title}", lambda s: s.add_node(key), "", lambda s: True)


def _arrange(direction: Direction, text: str) -> "Command[Workspace]":
    return _Work(
        f"arrange_{direction}",
        "View/arrange",
        text,
        lambda w: w.stage.canvas.arrange(direction),
        applies=lambda w: w.stage.shape.nodes,
        is_checked=lambda w: w.stage.canvas.direction == direction,
    )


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
    *ENVIRONMENT_COMMANDS,

    *CODE_COMMANDS,
    _edit("cut", "Edit/copy", "Cut", lambda s: s.nodes.cut(), "Ctrl+X", lambda s: s.nodes.can_copy),
    _edit("copy", "Edit/copy", "Copy", lambda s: s.nodes.copy(), "Ctrl+C", lambda s: s.nodes.can_copy),
    _edit("paste", "Edit/copy", "Paste", lambda s: s.nodes.paste(), "Ctrl+V", lambda s: s.nodes.can_paste),
    _edit("duplicate", "Edit/copy", "Duplicate", lambda s: s.nodes.duplicate(), "Ctrl+D", lambda s: s.nodes.can_copy),
    _edit("select_all", "Edit/select", "Select all", lambda s: s.nodes.select_all(), "Ctrl+A", lambda s: s.shape.nodes),
    _edit("select_edge", "Edit/select", "Select an edge of the node…", lambda s: s.edges.choose_selection(),
          "Ctrl+Shift+L", lambda s: s.edges.edges_at_selection),
    _edit("rename", "Edit/graph", "Rename…", lambda s: s.edges.relabel() if s.edges.branches else s.nodes.rename(),
          "F2", lambda s: s.edges.branches or len(s.selected_nodes()) == 1),
    _edit("delete", "Edit/graph", "Delete", lambda s: s.nodes.delete(), "Del",
          lambda s: s.selected_nodes() or s.canvas.selected_edges()),
    _edit("delete_with_function", "Edit/graph", "Delete with its function",
          lambda s: s.nodes.delete(with_functions=True), "Shift+Del", lambda s: s.selected_nodes()),
    _Work("edit_state", "Edit/state", "Edit state…", lambda w: w.edit_state(), "Ctrl+E",
          lambda w: w.session.moment and w.stepping.can_run),
    *REVISING_COMMANDS,

    _view(GRAPH, "Graph"),
    _view(BOTH, "Graph + code"),
    _view(CODE, "Code"),
    _Work("side_panel", "View/stage", "Side panel", lambda w: w.side.setVisible(w.side.isHidden()), "Ctrl+\\",
          is_checked=lambda w: not w.side.isHidden()),
    _Work("zoom_in", "View/zoom", "Zoom in", lambda w: w.stage.canvas.zoom_in(), "Ctrl+="),
    _Work("zoom_out", "View/zoom", "Zoom out", lambda w: w.stage.canvas.zoom_out(), "Ctrl+-"),
    _Work("fit", "View/zoom", "Fit the graph in view", lambda w: w.stage.canvas.fit(), "Ctrl+0"),
    _arrange("down", "Arrange top-down"),
    _arrange("right", "Arrange left to right"),
    *WHY_COMMANDS,

    *(_add_node(template.key, template.title) for template in NODE_TEMPLATES),
    _edit("connect", "Graph/wire", "Connect to…", lambda s: s.edges.choose_edge(), "Ctrl+L", lambda s: s.edges.source),
    _edit("add_branch", "Graph/wire", "Add a branch to…", lambda s: s.edges.choose_branch(), "Ctrl+B",
          lambda s: s.edges.source),
    _edit("give_router", "Graph/wire", "Add a router", lambda s: s.edges.add_router(), "",
          lambda s: s.edges.source and not s.edges.source_has_router),
    _edit("remove_router", "Graph/wire", "Remove the router", lambda s: s.edges.remove_router(), "",
          lambda s: s.edges.source_has_router),
    _edit("set_entry", "Graph/wire", "Set as the entry point", lambda s: s.edges.set_entry_point(), "",
          lambda s: s.edges.can_enter_at_selection),
    _edit("retarget", "Graph/Edge", "Change the edge's target…", lambda s: s.edges.choose_target(), "",
          lambda s: s.edges.edge),
    _edit("change_source", "Graph/Edge", "Change the edge's source…", lambda s: s.edges.choose_source(), "",
          lambda s: s.edges.edge),
    _edit("insert", "Graph/Edge", "Insert a node into the edge…", lambda s: s.nodes.choose_insertion(), "",
          lambda s: s.edges.edge),
    _edit("join", "Graph/Edge", "Join the edges: wait for all", lambda s: s.edges.join(), "Ctrl+J",
          lambda s: s.edges.can_join),
    _edit("split_join", "Graph/Edge", "Split the join", lambda s: s.edges.split_join(), "Ctrl+Shift+J",
          lambda s: s.edges.join_target),
    _Work("show_code", "Graph/node", "Show the node's code", lambda w: w.stage.show_code(w.stage.selected_nodes()[0]),
          "F12", _has_one_node),
    _Work("node_options", "Graph/node", "Retry, cache or defer…", lambda w: w.set_node_options(), "", _has_one_node),
    _Work("show_schema", "Graph/State", "Show the state's keys", lambda w: w.show_panel(w.schema)),
    _Work("add_key", "Graph/State", "Add a key to the state…", lambda w: w.add_key(), "", lambda w: w.schema.can_add,
          "Add a key"),
    _Work("remove_key", "Graph/State", "Remove the open key", lambda w: w.schema.remove_key(), "",
          lambda w: w.schema.can_add and w.schema.opened, "Remove key"),
    _Work("next_problem", "Graph/problems", "Go to the next problem", lambda w: w.show_next_problem(), "F8",
          lambda w: w.problems_panel.nodes),
    _Work("fix_problem", "Graph/problems", "Fix the node's problem",
          lambda w: w.problems_panel.fix(w.problems_panel.fixable()), "Ctrl+.", lambda w: w.problems_panel.fixable()),

    _Work("run", "Run/go", "Run or continue", lambda w: w.stepping.run(), "F5", lambda w: w.stepping.can_run),
    _Work("pause", "Run/go", "Pause", lambda w: w.session.pause(), "F6", lambda w: w.session.runner.is_busy),
    _Work("stop", "Run/go", "Stop", lambda w: w.session.stop(), "Shift+F5",
          lambda w: w.session.runner.live or w.session.runner.is_busy, "■ Stop"),
    _Work("step", "Run/step", "Step", lambda w: w.stepping.step(), "F10", lambda w: w.stepping.can_step),
    _Work("step_into", "Run/step", "Step into a subgraph", lambda w: w.stepping.step_into(), "F11",
          lambda w: w.stepping.can_step, "Into"),
    _Work("step_out", "Run/step", "Step out of the subgraph", lambda w: w.stepping.step_out(), "Shift+F11",
          lambda w: w.stepping.can_step_out, "Out"),
    _Work("back", "Run/History", "Previous step", lambda w: w.stepping.go_to(w.stepping.earlier()), "Left",
          lambda w: w.stepping.earlier(), "Back"),
    _Work("forward", "Run/History", "Next step", lambda w: w.stepping.go_to(w.stepping.later()), "Right",
          lambda w: w.stepping.later()),
    _Work("replay", "Run/History", "Replay from here: recorded", lambda w: w.stepping.replay("ask"), "Ctrl+F5",
          lambda w: w.stepping.can_replay, "Replay"),
    _Work("replay_live", "Run/History", "Replay from here: live", lambda w: w.stepping.replay("live"), "Alt+F5",
          lambda w: w.stepping.can_replay, "Replay live"),
    *CALL_COMMANDS,
    *TESTING_COMMANDS,
    *SETTINGS_COMMANDS,
    *BATCH_COMMANDS,
    *DEBUGGING_COMMANDS,
    *PIN_COMMANDS,

    *TRAVEL_COMMANDS,
    *SHARING_COMMANDS,
    *STORE_COMMANDS,
    *CHAT_COMMANDS,
)
# fmt: on
