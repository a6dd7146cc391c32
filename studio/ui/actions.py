"""Actions as data. Each is declared once, and menus, buttons, shortcuts and the search all come from that."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from studio.ui.widgets.parts import button

Target = TypeVar("Target")


@dataclass(frozen=True)
class Command(Generic[Target]):
    key: str
    menu: str
    """A menu's title, and after a slash the name of a group within it. A group with a capital is a submenu."""
    text: str
    perform: Callable[[Target], object]
    shortcut: str = ""
    applies: Callable[[Target], object] = lambda target: True
    short_text: str = ""
    """For a button."""
    is_checked: Callable[[Target], bool] | None = None


class Actions:
    def __init__(self, owner: QWidget) -> None:
        self._owner = owner
        self._actions: dict[str, tuple[Command[Any], QAction, Callable[[], Any]]] = {}

    def add(self, commands: Iterable[Command[Target]], target: Callable[[], Target | None]) -> None:
        """The commands apply only while `target` gives something to apply them to."""
        for command in commands:
            action = QAction(command.text, self._owner)
            action.setShortcut(QKeySequence(command.shortcut))
            action.setIconText(command.short_text or command.text.replace("&", ""))
            action.setCheckable(command.is_checked is not None)
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{command.text.replace('&', '')}  {keys}".strip())
            action.triggered.connect(lambda _=False, command=command: self._perform(command, target()))
            self._actions[command.key] = (command, action, target)

    def __getitem__(self, key: str) -> QAction:
        return self._actions[key][1]

    def __iter__(self) -> Iterator[QAction]:
        return (action for _, action, _ in self._actions.values())

    def refresh(self) -> None:
        for command, action, target in self._actions.values():
            subject = target()
            action.setEnabled(subject is not None and bool(command.applies(subject)))
            if command.is_checked and subject is not None:
                action.setChecked(command.is_checked(subject))

    def fill(self, menu: QMenu, title: str) -> None:
        groups: dict[str, list[QAction]] = {}
        for command, action, _ in self._actions.values():
            if command.menu.partition("/")[0] == title:
                groups.setdefault(command.menu, []).append(action)
        # Whatever ends a session goes last, wherever it was declared.
        for name in sorted(groups, key=lambda name: name.endswith("/end")):
            group = name.partition("/")[2]
            if group[:1].isupper():
                menu.addMenu(group).addActions(groups[name])
            else:
                menu.addSeparator()
                menu.addActions(groups[name])
                menu.addSeparator()

    def confine(self, widget: QWidget, *keys: str) -> None:
        """Their shortcuts then work only while the widget has the focus, and keep their usual meaning elsewhere."""
        for key in keys:
            self[key].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            widget.addAction(self[key])

    def menu_of(self, *keys: str) -> QMenu:
        """An empty key is a separator, and one that names a submenu, as "Run/Pins" does, stands for all of that."""
        menu = QMenu(self._owner)
        for key in keys:
            if "/" in key:
                members = [action for command, action, _ in self._actions.values() if command.menu == key]
                menu.addMenu(key.partition("/")[2]).addActions(members)
            elif key:
                menu.addAction(self[key])
            else:
                menu.addSeparator()
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def more_button(self, name: str, *keys: str) -> QPushButton:
        """Opens the menu of those keys beneath itself."""
        more: QPushButton = button(
            "⋯", lambda: self.menu_of(*keys).popup(more.mapToGlobal(more.rect().bottomLeft())), "flat"
        )
        more.setAccessibleName(name)
        return more

    def _perform(self, command: Command[Target], subject: Target | None) -> None:
        if subject is not None:
            command.perform(subject)
        self.refresh()
