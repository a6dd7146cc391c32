"""The table of commands, which many features add to."""

from collections import Counter

import pytest
from PySide6.QtGui import QKeySequence

from studio.ui.commands import MENUS, WINDOW_COMMANDS, WORKSPACE_COMMANDS

COMMANDS = (*WINDOW_COMMANDS, *WORKSPACE_COMMANDS)


@pytest.mark.parametrize("field", ["key", "text", "shortcut"])
def test_no_command_takes_the_place_of_another(field):
    values = [value for command in COMMANDS if (value := getattr(command, field))]
    spelled = [QKeySequence(value).toString() for value in values] if field == "shortcut" else values
    assert [value for value, count in Counter(spelled).items() if count > 1] == []


def test_every_command_is_in_a_menu():
    assert {command.menu.partition("/")[0] for command in COMMANDS} == set(MENUS)
