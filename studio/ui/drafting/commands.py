"""The commands that change the graph: the Edit menu's for what is selected, and the Add and Graph menus."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.source.edits.templates import NODE_TEMPLATES
from studio.ui.actions import Command
from studio.ui.stage import Stage

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _edit(
    key: str, menu: str, text: str, perform: Callable[[Stage], object], keys: str, applies: Callable[[Stage], object]
) -> "Command[Workspace]":
    return _Work(key, menu, text, lambda w: perform(w.stage), keys, lambda w: w.stage.is_editable and applies(w.stage))


def _add_node(key: str, title: str) -> "Command[Workspace]":
    return _edit(f"add_{key}", "Add", f"Add node: {title}", lambda s: s.add_node(key), "", lambda s: True)


def _has_one_node(w: "Workspace") -> bool:
    return len(w.stage.selected_nodes()) == 1


def _add_key(w: "Workspace") -> None:
    w.side.bring_forward(w.schema)
    w.schema.open_key()


def _set_node_options(w: "Workspace") -> None:
    w.side.bring_forward(w.node)
    w.node.options.ticks["retry"].setFocus()


def _show_next_problem(w: "Workspace") -> None:
    w.bottom_tabs.setCurrentWidget(w.problems_panel)
    w.problems_panel.go_to_next()


# fmt: off
SELECTION_COMMANDS = (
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
)
GRAPH_COMMANDS = (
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
    _Work("apply_change", "Graph/review", "Apply the change to the code", lambda w: w.editing.accept_review(), "",
          lambda w: w.editing.under_review),
    _Work("cancel_change", "Graph/review", "Cancel the change to the code", lambda w: w.editing.cancel_review(), "",
          lambda w: w.editing.under_review),
    _Work("show_code", "Graph/node", "Show the node's code", lambda w: w.stage.show_code(w.stage.selected_nodes()[0]),
          "F12", _has_one_node),
    _Work("node_options", "Graph/node", "Retry, cache or defer…", _set_node_options, "", _has_one_node),
    _Work("show_schema", "Graph/State", "Show the state's keys", lambda w: w.side.bring_forward(w.schema)),
    _Work("add_key", "Graph/State", "Add a key to the state…", _add_key, "", lambda w: w.schema.can_add,
          "Add a key"),
    _Work("remove_key", "Graph/State", "Remove the open key", lambda w: w.schema.remove_key(), "",
          lambda w: w.schema.can_add and w.schema.opened, "Remove key"),
    _Work("next_problem", "Graph/problems", "Go to the next problem", _show_next_problem, "F8",
          lambda w: w.problems_panel.nodes),
    _Work("fix_problem", "Graph/problems", "Fix the node's problem",
          lambda w: w.problems_panel.fix(w.problems_panel.fixable()), "Ctrl+.", lambda w: w.problems_panel.fixable()),
)
# fmt: on
