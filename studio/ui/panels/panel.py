"""The base of the panels that show the selected step."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from studio.ui.session import Session


class MomentPanel(QWidget):
    """Redraws when the moment changes, but only while it can be seen: a hidden tab costs a run nothing."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        session.moment_changed.connect(self.redraw_if_visible)

    def redraw(self) -> None:
        raise NotImplementedError

    def redraw_if_visible(self) -> None:
        if self.isVisible():
            self.redraw()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.redraw()
