"""Messages as a conversation, in which one passage can be selected, and each has its links and small controls."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QUrl, Signal, SignalInstance
from PySide6.QtGui import QDesktopServices, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.text.markdown import code_around, is_safe_link
from studio.ui.widgets.chat_document import COPY, Card, PassageKey
from studio.ui.widgets.chat_painting import Control, paint_controls, paint_ground, placed
from studio.ui.widgets.chat_rows import LESS, MORE
from studio.ui.widgets.chat_scroll import EARLIER, LATER, ChatScroll
from studio.ui.widgets.notices import as_tooltip, paint_notice
from studio.values.conversation import Coming, Passage, transcript
from studio.values.tags import Tree


class ChatView(ChatScroll):
    selection_changed = Signal()
    edit_requested = Signal()
    add_requested = Signal()
    delete_requested = Signal()
    copied = Signal(str)
    """Says what."""

    def __init__(self, parent: QWidget | None = None) -> None:
        self.controls_for: Callable[[Passage, bool, bool], Sequence[Control]] = lambda *passage: ()
        """Is told whether the passage is its message's first, and whether it is selected or under the pointer."""
        self._selected: PassageKey | None = None
        self._hovered: PassageKey | None = None
        self._notice = ""
        super().__init__(parent)
        self.setAccessibleName("Conversation")
        self.setProperty("role", "chat")
        self.setOpenLinks(False)
        self.anchorClicked.connect(self._follow_link)

    @property
    def selected(self) -> Passage | None:
        return next((card.passage for card in self._cards if card.key == self._selected), None)

    def passage_centre(self, number: int) -> QPoint:
        return self._box(self._cards[number]).center().toPoint()

    def controls_of(self, number: int) -> dict[str, QPoint]:
        return {control.text: area.center().toPoint() for control, area in self._controls(self._cards[number])}

    def selected_top(self) -> int:
        """Where the selected passage begins, or else where the conversation ends."""
        boxes = (self._box(card).top() for card in self._cards if card.key == self._selected)
        return round(next(boxes, self._box(self._cards[-1]).bottom() if self._cards else 0))

    def show_messages(self, messages: Sequence[Tree | Coming]) -> None:
        self._notice = "There are no messages at this step."
        super().show_messages(messages)

    def show_empty(self, text: str) -> None:
        self._unfolded.clear()
        self._selected = None
        self._clear()
        self.show_messages(())
        self._notice = text
        self.viewport().update()

    def go_to_end(self) -> None:
        self._select(None)
        super().go_to_end()

    def copy_all(self) -> None:
        QGuiApplication.clipboard().setText(transcript(self.messages))
        self.copied.emit("the conversation")

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._cards:
            paint_notice(self.viewport(), self._notice)
            return
        in_sight, scroll = self._in_sight(), self.verticalScrollBar().value()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in in_sight:
                assert card.passage
                ornaments = self._text.ornaments(card, self.viewport().width())
                moved = ((kind, area.translated(0, -scroll)) for kind, area in ornaments)
                paint_ground(painter, card.passage, self._box(card), moved, is_selected=card.key == self._selected)
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            for card in in_sight:
                assert card.passage
                paint_controls(painter, card.passage, self._controls(card))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        control = self._control_at(event.position())
        if control and control.perform and event.button() == Qt.MouseButton.LeftButton:
            control.perform()
        else:
            self._select(self._card_at(event.position()))
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._control_at(event.position()):
            self.mousePressEvent(event)
        else:
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        control = self._control_at(event.position())
        if not control:
            self._hover(self._card_at(event.position()))
        link = self.anchorAt(event.position().toPoint())
        is_clickable = link or (control and control.perform)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if is_clickable else Qt.CursorShape.IBeamCursor)
        address = link[:500] if is_safe_link(link) else ""
        self.setToolTip(as_tooltip(control.tip if control else address))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        requests: dict[int, SignalInstance] = {
            Qt.Key.Key_Return: self.edit_requested,
            Qt.Key.Key_Insert: self.add_requested,
            Qt.Key.Key_Delete: self.delete_requested,
        }
        cursor = self.textCursor()
        is_all_selected = cursor.selectionEnd() - cursor.selectionStart() == self.document().characterCount() - 1
        if event.key() in requests and not (cursor.hasSelection() and cursor.charFormat().isAnchor()):
            requests[event.key()].emit()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._move_selection(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() == Qt.Key.Key_End:
            self.go_to_end()
        elif event.key() == Qt.Key.Key_Home:
            self.show_from_start(self.messages)
        elif event.matches(QKeySequence.StandardKey.Copy) and is_all_selected:
            self.copy_all()
        else:
            super().keyPressEvent(event)

    def _select(self, card: Card | None) -> None:
        self._selected = card.key if card else None
        self.viewport().update()
        self.selection_changed.emit()

    def _hover(self, card: Card | None) -> None:
        if (key := card.key if card else None) != self._hovered:
            self._hovered = key
            self.viewport().update()

    def _move_selection(self, by: int) -> None:
        places = (place + by for place, card in enumerate(self._cards) if card.key == self._selected)
        in_sight = self._in_sight()
        if 0 <= (place := next(places, self._cards.index(in_sight[-1]) if in_sight else -1)) < len(self._cards):
            self._select(self._cards[place])
            box, bar = self._box(self._cards[place]), self.verticalScrollBar()
            # A little further than the card, so that the end of the window is reached, and slides.
            top, bottom = box.top() - 60, box.bottom() + 60 - self.viewport().height()
            bar.setValue(bar.value() + round(min(top, max(bottom, 0))))

    def _card_at(self, point: QPointF) -> Card | None:
        return next((card for card in self._cards if self._box(card).contains(point)), None)

    def _controls(self, card: Card) -> list[tuple[Control, QRectF]]:
        assert card.passage
        controls = self.controls_for(card.passage, card.key[1] == 1, card.key in (self._selected, self._hovered))
        return list(placed(controls, card.passage, self._box(card))) if controls else []

    def _control_at(self, point: QPointF) -> Control | None:
        found = (control for card in self._in_sight() for control, area in self._controls(card) if area.contains(point))
        return next(found, None)

    def _follow_link(self, url: QUrl) -> None:
        link, cursor = url.toString(), self.textCursor()
        position = max(cursor.position() - cursor.hasSelection(), 0)
        card = next((card for card in self._cards if card.start < position <= card.end), None)
        if is_safe_link(link):
            QDesktopServices.openUrl(url)
        elif link in (EARLIER, LATER):
            self._slide(is_later=link == LATER)
        elif card and link == COPY:
            QGuiApplication.clipboard().setText(code_around(card.rows, card.row_at(position)))
            self.copied.emit("the code")
        elif card and link in (MORE, LESS):
            self._fold(card, shows_more=link == MORE)
