"""What a person can ask about why."""

from typing import TYPE_CHECKING

from studio.ui.actions import Command
from studio.ui.why.search import EXPRESSION, KEY, TEXT

if TYPE_CHECKING:
    from studio.ui.session import Shading
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _go_to_writer(w: "Workspace") -> None:
    if origin := w.state.selected_origin():
        w.tasks.show_task(origin.step, origin.task)
        w.bottom_tabs.setCurrentWidget(w.tasks if origin.task else w.timeline)


def _search(w: "Workspace", mode: int, text: str | None = None) -> None:
    w.bottom_tabs.setCurrentWidget(w.search)
    w.search.begin(mode, text)


def _shade(by: "Shading", text: str) -> "Command[Workspace]":
    return _Work(
        f"shade_{by}",
        "View/Shading",
        text,
        lambda w: w.session.shade(None if w.session.shading == by else by),
        applies=lambda w: w.session.moment,
        is_checked=lambda w: w.session.shading == by,
    )


# fmt: off
WHY_COMMANDS = (
    _Work("go_to_writer", "View/why", "Go to what wrote the value", _go_to_writer, "Ctrl+G",
          lambda w: w.state.selected_key),
    _Work("key_history", "View/why", "Show the key's history", lambda w: _search(w, KEY, w.state.selected_key),
          "Ctrl+Shift+H", lambda w: w.state.selected_key),
    _Work("search_values", "View/why", "Search the thread's values…", lambda w: _search(w, TEXT), "Ctrl+Shift+F",
          lambda w: w.session.moment),
    _Work("evaluate", "View/why", "Evaluate at every step…", lambda w: _search(w, EXPRESSION), "Ctrl+Shift+X",
          lambda w: w.session.moment),
    _shade("time", "Shade the graph by time"),
    _shade("visits", "Shade the graph by visits"),
)
# fmt: on
