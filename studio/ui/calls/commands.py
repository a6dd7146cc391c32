"""The actions on calls."""

from typing import TYPE_CHECKING

from engine.worker.protocol.running import MakeCall
from studio.ui.actions import Command

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _held_number(w: "Workspace") -> list[int]:
    live = w.session.runner.live
    return [live.held.first.number] if live and live.held and live.held.first else []


# fmt: off
CALL_COMMANDS = (
    _Work("make_call", "Run/Calls", "Make the call that has no record",
          lambda w: w.session.runner.make_call(MakeCall(*_held_number(w))), "", _held_number),
    _Work("make_all_calls", "Run/Calls", "Make all calls that have no record",
          lambda w: w.session.runner.make_call(MakeCall()), "", _held_number),
    _Work("show_calls", "Run/Calls", "Show the step's calls", lambda w: w.bottom_tabs.setCurrentWidget(w.calls)),
    _Work("copy_call", "Run/Calls", "Copy the call as JSON", lambda w: w.calls.view.copy(), "",
          lambda w: w.calls.view.isVisible()),
)
# fmt: on
