"""The state editor as a small card, laid over the row or the message that it edits."""

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtWidgets import QWidget

from studio.ui.revising.state_editor import StateEditor, TakeSettings
from studio.ui.session import Session
from studio.ui.widgets.text_box import TextBox
from studio.values.revisions import Revision

_INSET = 8
_AROUND_THE_FORM = 170
_SHORTEST_FORM = 34


class SpotEditor(StateEditor):
    def __init__(self, session: Session, take_settings: TakeSettings, panel: QWidget, view: QWidget) -> None:
        super().__init__(session, take_settings)
        self._panel, self._view, self._top = panel, view, 0
        self.setParent(panel)
        self.setProperty("role", "card")
        self.hide()
        for watched in (panel, self, self.form):
            watched.installEventFilter(self)
        self.closed.connect(self._put_away)

    def open_at(self, on_screen: QPoint, revision: Revision) -> None:
        assert self._session.moment
        self._top = self._panel.mapFromGlobal(on_screen).y()
        self.form.set_schema(None)
        self.form.set_json_mode(False)
        self.begin(self._session.moment, revision)
        self.show()
        self.raise_()
        self._fit()
        self.take_focus()
        if isinstance(box := self.focusWidget(), TextBox) and box.blockCount() == 1:
            box.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and self.isVisible():
            self._fit()
        return super().eventFilter(watched, event)

    def _fit(self) -> None:
        layout, room = self.layout(), self._panel.rect().adjusted(_INSET, _INSET, -_INSET, -_INSET)
        assert layout
        # A scroll area asks for a height of its own, whatever it holds.
        form = max(self.form.heightForWidth(self.form.width()), self.form.minimumSizeHint().height()) + 2
        self.form_area.setFixedHeight(min(form, max(room.height() - _AROUND_THE_FORM, _SHORTEST_FORM)))
        height = max(layout.totalHeightForWidth(room.width()), layout.totalMinimumSize().height())
        self.setGeometry(room.left(), max(room.top(), min(self._top, room.bottom() - height)), room.width(), height)

    def _put_away(self) -> None:
        if self.isAncestorOf(self.window().focusWidget()):
            self._view.setFocus()
        self.hide()
