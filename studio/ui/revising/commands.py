"""Edit, Add and Delete, for whichever part of the state is selected in the State tab or the Chat tab."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractScrollArea

from engine.worker.protocol.faults import ValuePath
from studio.ui.actions import Actions, Command
from studio.ui.chat.commands import MESSAGE_MENU
from studio.ui.chat.panel import ChatPanel
from studio.ui.debugging.stepping import Stepping
from studio.ui.panels.state import StatePanel
from studio.ui.revising.spot_editor import SpotEditor
from studio.ui.revising.state_editor import TakeSettings
from studio.ui.session import Session
from studio.values.children import children
from studio.values.messages import conversation_key
from studio.values.outline import ValueRow
from studio.values.retyping import value_at
from studio.values.revisions import Revision, State, adding, arguments_path, changing, deleting
from studio.values.schema import Schema
from studio.values.tags import MISSING, payload

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace


def _edit_state(w: "Workspace") -> None:
    w.side.bring_forward(w.state)
    w.state.edit()


# fmt: off
REVISING_COMMANDS: "tuple[Command[Workspace], ...]" = (
    Command("edit_state", "Edit/state", "Edit state…", _edit_state, "Ctrl+E",
            lambda w: w.session.moment and w.stepping.can_run),
    Command("edit_value", "Edit/state", "Edit the selected value…", lambda w: w.revising.edit(), "",
            lambda w: w.revising.selected),
    Command("edit_result", "Edit/state", "Edit the tool's result…", lambda w: w.revising.edit_result(), "",
            lambda w: w.revising.result),
    Command("add_value", "Edit/state", "Add a message or item…", lambda w: w.revising.add(), "",
            lambda w: w.revising.place_to_add),
    Command("delete_value", "Edit/state", "Delete the selected message or item…", lambda w: w.revising.delete(), "",
            lambda w: len(w.revising.item) > 1),
)
# fmt: on


class Revising:
    """Each path is empty where its action cannot apply."""

    def __init__(
        self,
        session: Session,
        stepping: Stepping,
        actions: Actions,
        take_settings: TakeSettings,
        panels: tuple[StatePanel, ChatPanel],
    ) -> None:
        self._session, self._stepping, self._actions = session, stepping, actions
        self._state, self._chat = panels
        self._tree, self._conversation = self._state.tree.view, self._chat.view
        self._in_tree = SpotEditor(session, take_settings, self._state, self._tree)
        self._in_chat = SpotEditor(session, take_settings, self._chat, self._conversation)
        self._tree.selectionModel().currentChanged.connect(actions.refresh)
        self._conversation.selection_changed.connect(actions.refresh)
        for view in (self._tree, self._conversation):
            view.edit_requested.connect(self.edit)
            view.add_requested.connect(self.add)
            view.delete_requested.connect(self.delete)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            view.customContextMenuRequested.connect(self._show_menu)

    @property
    def editor(self) -> SpotEditor:
        return self._in_chat if self._chat.isVisible() else self._in_tree

    @property
    def item(self) -> ValuePath:
        """The selected row's value, or the selected message."""
        if not (self._session.moment and self._stepping.can_run):
            return ()
        path: ValuePath = ()
        if self._conversation.isVisible():
            key, passage = conversation_key(self._values), self._conversation.selected
            path = (key, passage.message) if key and passage else ()
        elif self._tree.isVisible():
            row = self._tree.rows.row_at(self._tree.currentIndex())
            while row.parent and not isinstance(row, ValueRow):
                row = row.parent
            is_there = isinstance(row, ValueRow) and row.new is not MISSING
            path = tuple(name for name in row.path if isinstance(name, str | int)) if is_there else ()
        return path if value_at(self._values, path) is not MISSING else ()

    @property
    def selected(self) -> ValuePath:
        """The same, except that a tool call in the chat stands for its arguments."""
        passage = self._conversation.selected if self._conversation.isVisible() else None
        if self.item and passage and passage.call is not None:
            return arguments_path(self._values, self.item, passage.call)
        return self.item

    @property
    def result(self) -> ValuePath:
        passage = self._conversation.selected if self._conversation.isVisible() else None
        return (self.item[0], passage.result) if self.item and passage and passage.result is not None else ()

    @property
    def place_to_add(self) -> ValuePath:
        """The end of the selected list, or just after the selected item. In the chat, the end by default."""
        path = self.result or self.item
        if not path and self._conversation.isVisible() and self._stepping.can_run:
            path = (key,) if (key := conversation_key(self._values)) else ()
        if path and isinstance(children(value_at(self._values, path)), list):
            return (*path, len(payload(value_at(self._values, path))))
        return (*path[:-1], path[-1] + 1) if path and isinstance(path[-1], int) else ()

    def edit(self) -> None:
        if path := self.selected:
            self._open(changing(self._values, self._schema, path))

    def edit_result(self) -> None:
        self._open(changing(self._values, self._schema, self.result))

    def add(self) -> None:
        if path := self.place_to_add:
            self._open(adding(self._values, self._schema, path))

    def delete(self) -> None:
        if len(path := self.item) > 1:
            self._open(deleting(self._values, path))

    @property
    def _values(self) -> State:
        return self._session.moment.values if self._session.moment else {}

    @property
    def _schema(self) -> Schema | None:
        return self._state.schema

    @property
    def _view(self) -> QAbstractScrollArea:
        return self._conversation if self._chat.isVisible() else self._tree

    def _open(self, revision: Revision) -> None:
        if self._chat.isVisible():
            top = self._conversation.selected_top()
        else:
            top = self._tree.visualRect(self._tree.currentIndex()).top()
        self.editor.open_at(self._view.viewport().mapToGlobal(QPoint(0, top)), revision)

    def _show_menu(self, point: QPoint) -> None:
        self._actions.refresh()
        keys = [command.key for command in REVISING_COMMANDS if command.key != "edit_result" or self.result]
        why = ("", "go_to_writer", "key_history") if self._actions["key_history"].isEnabled() else ()
        keys[:0] = (*MESSAGE_MENU, "") if self._chat.isVisible() else ()
        self._actions.menu_of(*keys, *why, "", "edit_state").popup(self._view.viewport().mapToGlobal(point))
