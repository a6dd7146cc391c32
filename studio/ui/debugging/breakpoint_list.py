"""The sidebar's breakpoints."""

from dataclasses import replace

from engine.worker.protocol.running import Breakpoint
from studio.ui.session import Session
from studio.ui.widgets.dot_list import DotRow
from studio.ui.widgets.switch_list import SwitchList
from studio.ui.wording import breakpoint_title


class BreakpointList(SwitchList):
    def __init__(self, session: Session) -> None:
        super().__init__("Breakpoints", 26)
        self._session = session
        self.setToolTip("Double-click a breakpoint to edit it. Click its dot to turn it off or on.")
        self.switch_requested.connect(self._switch)
        self.removal_requested.connect(lambda breakpoint: session.breakpoints.replace(breakpoint, None))
        session.breakpoints.changed.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        self.show_in_place([_row_of(each) for each in self._session.breakpoints.all])

    def _switch(self, breakpoint: Breakpoint) -> None:
        self._session.breakpoints.replace(breakpoint, replace(breakpoint, is_enabled=not breakpoint.is_enabled))


def _row_of(breakpoint: Breakpoint) -> DotRow:
    title = breakpoint_title(breakpoint)
    return DotRow(breakpoint, "red", title) if breakpoint.is_enabled else DotRow(breakpoint, "quiet", f"off: {title}")
