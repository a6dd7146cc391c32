"""Which commands the canvas offers where. An empty key is a separator."""

from studio.source.edits.templates import NODE_TEMPLATES

# fmt: off
CANVAS_ONLY = ("cut", "copy", "paste", "duplicate", "select_all", "delete_with_function")
"""Their shortcuts mean something else in text and lists."""
_ADDING = tuple(f"add_{template.key}" for template in NODE_TEMPLATES)
NODE_MENU = ("show_code", "", "toggle_breakpoint", "add_breakpoint", "run_to_node", "run_alone", "Run/Pins",
             "", "connect", "add_branch", "give_router", "remove_router", "set_entry",
             "", "rename", "duplicate", "cut", "copy", "", "delete", "delete_with_function")
EDGE_MENU = ("rename", "retarget", "change_source", "insert", "", "join", "split_join", "", *_ADDING, "", "delete")
GROUND_MENU = (*_ADDING, "", "paste", "select_all", "", "arrange_down", "arrange_right", "fit")
# fmt: on
