"""What a person can do with the long-term store."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.ui.actions import Command
from studio.ui.store.panel import StorePanel

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Use = Callable[[StorePanel], object]


def _command(key: str, text: str, perform: _Use, applies: _Use, short: str = "") -> "Command[Workspace]":
    def show_and_perform(w: "Workspace") -> None:
        w.bottom_tabs.setCurrentWidget(w.store)
        perform(w.store)

    return Command(key, "Thread/Store", text, show_and_perform, applies=lambda w: applies(w.store), short_text=short)


# fmt: off
STORE_COMMANDS = (
    _command("search_store", "Search the store…", lambda s: s.field.setFocus(), lambda s: True),
    _command("add_item", "Add an item to the store…", lambda s: s.add(), lambda s: True, "Add"),
    _command("edit_item", "Open the store's item", lambda s: s.edit(), lambda s: len(s.selected) == 1, "Open"),
    _command("delete_items", "Delete from the store", lambda s: s.delete(), lambda s: s.selected, "Delete"),
    _command("go_to_item_writer", "Go to what wrote the store's item", lambda s: s.go_to_writer(),
             lambda s: s.can_go_to_writer),
    _command("undo_store", "Undo the last change to the store", lambda s: s.undo(), lambda s: s.done, "Undo"),
)
# fmt: on
