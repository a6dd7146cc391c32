"""What is left of the workspace for a thread file: all that reads history, and nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QTabBar

from studio.ui.actions import Command
from studio.ui.panels.panel import MomentPanel
from studio.ui.sharing.session import FileSession
from studio.ui.why.search import EXPRESSION
from studio.ui.widgets.parts import column, label, paragraph
from studio.ui.widgets.state_tree import StateTree

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

# Those that apply are listed, so that a new command is disabled here until someone has thought about it.
# fmt: off
_BROWSING = frozenset({
    "view_0", "full_height", "side_panel", "zoom_in", "zoom_out", "fit", "arrange_down", "arrange_right",
    "step", "step_into", "step_out", "back", "forward", "compare", "next_problem",
    "go_to_writer", "key_history", "search_values", "shade_time", "shade_visits",
    "show_calls", "copy_call", "search_store", "edit_item", "go_to_item_writer",
    "copy_message", "previous_alternative", "next_alternative",
})
# fmt: on
_MOST_LISTED = 8


def minding_files(commands: Iterable["Command[Workspace]"]) -> Iterator["Command[Workspace]"]:
    for command in commands:
        yield command if command.key in _BROWSING else replace(command, applies=partial(_applies_to_code, command))


def _applies_to_code(command: "Command[Workspace]", w: "Workspace") -> object:
    return w.session.project.has_code and command.applies(w)


def leave_only_browsing(w: "Workspace", session: FileSession) -> None:
    w.side.add("Settings", SettingsPanel(session))
    _hide_tabs(w.side.tabs, "Schema", "Input")
    w.stage.tabs.hide()
    w.timeline.timeline.hint = "← → move through steps     Right-click a step to compare it"
    w.search.mode.removeItem(EXPRESSION)
    w.store.editor.make_read_only()


def in_words(removed: Iterable[str]) -> str:
    names = [name[:1].lower() + name[1:80] for name in removed]
    more = [f"and {len(names) - _MOST_LISTED:,} more"] if len(names) > _MOST_LISTED else []
    return f"Removed: {'; '.join(names[:_MOST_LISTED] + more)}." if names else "No secret was found in it."


def _hide_tabs(bar: QTabBar, *titles: str) -> None:
    for index in range(bar.count()):
        if bar.tabText(index) in titles:
            bar.setTabVisible(index, False)


class SettingsPanel(MomentPanel):
    """What the run that made the selected step was given. With no code there is no form to show it in."""

    def __init__(self, session: FileSession) -> None:
        super().__init__(session)
        self.tree, self.removed = StateTree(), paragraph(in_words(session.file.removed), "quiet")
        self.setLayout(column(self.tree, label("SECRETS", "heading"), self.removed, margins=(14, 12, 14, 12)))

    def redraw(self) -> None:
        if run := self.session.older_run:
            settings = run.settings
            preset = f"{settings.preset}, version {settings.version}{', changed' if settings.is_changed else ''}"
            facts = {"context": settings.context, "config": settings.config, "code version": run.code_version}
            self.tree.show_state(({"preset": preset} if settings.preset else {}) | facts, None, lambda *_: "")
