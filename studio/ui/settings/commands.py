"""What a person can do with settings and presets."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.ui.actions import Command
from studio.ui.settings.section import SettingsSection

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Use = Callable[[SettingsSection], object]


def _command(key: str, text: str, perform: _Use, applies: _Use, short_text: str = "") -> "Command[Workspace]":
    def show_and_perform(w: "Workspace") -> None:
        w.side.bring_forward(w.input)
        perform(w.input.settings)

    return Command(
        key,
        "Run/Settings",
        text,
        show_and_perform,
        applies=lambda w: w.session.runner.loaded and applies(w.input.settings),
        short_text=short_text,
    )


# fmt: off
SETTINGS_COMMANDS = (
    _command("show_settings", "Show the run's settings", lambda s: s.bar.presets.setFocus(), lambda s: True),
    _command("add_config_key", "Add a config key…", lambda s: s.add_key(), lambda s: True, "Add a key"),
    _command("save_preset", "Save the preset", lambda s: s.bar.save(), lambda s: s.bar.can_save, "Save"),
    _command("save_preset_as", "Save as a new preset…", lambda s: s.bar.save_as(), lambda s: True),
    _command("make_version_current", "Go back to this version of the preset", lambda s: s.bar.make_current(),
             lambda s: s.bar.is_at_other_version),
    _command("rename_preset", "Rename the preset…", lambda s: s.bar.rename(), lambda s: s.bar.preset),
    _command("delete_preset", "Delete the preset…", lambda s: s.bar.ask_to_delete(), lambda s: s.bar.preset),
)
# fmt: on
