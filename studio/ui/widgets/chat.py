"""Messages as a conversation, in which one passage can be selected.

The document holds only a window of the messages. Scrolling to either end of it slides the window along, so a step
costs the same however long the conversation is, and the text can still be selected and copied.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QUrl, Signal, SignalInstance
from PySide6.QtGui import (
    QDesktopServices,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextDocument,
)
from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from studio.text.markdown import Row, Words, code_around, is_safe_link
from studio.ui.widgets.chat_document import COPY, Card, ChatDocument, PassageKey
from studio.ui.widgets.chat_painting import Control, paint_controls, paint_ground, placed
from studio.ui.widgets.chat_rows import LESS, MORE, SPEECH_LIMIT, PassageRows
from studio.ui.widgets.chat_window import reach_back, reach_on
from studio.ui.widgets.notices import as_tooltip, paint_notice
from studio.values.conversation import Coming, Passage, passages
from studio.values.tags import Tree
from studio.wording import counted

_EARLIER, _LATER = "slide:earlier", "slide:later"


class ChatView(QTextBrowser):
    selection_changed = Signal()
    edit_requested = Signal()
    add_requested = Signal()
    delete_requested = Signal()
    copied = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        self.controls_for: Callable[[Passage, bool, bool], Sequence[Control]] = lambda *passage: ()
        """Is told whether the passage is its message's first, and whether it is selected or under the pointer."""
        self._messages: Sequence[Tree | Coming] = ()
        self._span = range(0)
        self._cards: list[Card] = []
        self._unfolded: Counter[PassageKey] = Counter()
        self._streamed: set[str] = set()
        """The starts of the long replies that were seen to stream."""
        self._selected: PassageKey | None = None
        self._hovered: PassageKey | None = None
        self._notice = ""
        self._following, self._writing = True, False
        super().__init__(parent)
        # PySide may take a document that Qt made for deleted while it lives. It tracks one of our own exactly.
        self.setDocument(document := QTextDocument(self))
        self._text = ChatDocument(document)
        self.setAccessibleName("Conversation")
        self.setProperty("role", "chat")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.anchorClicked.connect(self._follow_link)
        bar = self.verticalScrollBar()
        bar.valueChanged.connect(self._on_scrolled)
        bar.sliderReleased.connect(self._on_scrolled)
        bar.rangeChanged.connect(self._follow)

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
        """Shows the end of the conversation, unless the person has scrolled away from it."""
        self._messages, self._notice, count = messages, "There are no messages at this step.", len(messages)
        self._following |= count <= self._span.start
        if self._following:
            self._write(range(reach_back(messages, count), count))
        else:
            stop = max(self._span.stop, reach_on(messages, self._span.start))
            self._write(range(self._span.start, min(stop, count)))

    def show_from_start(self, messages: Sequence[Tree | Coming]) -> None:
        self._messages, self._following = messages, False
        self._write(range(reach_on(messages, 0)))
        self.verticalScrollBar().setValue(0)
        self._following = False

    def show_empty(self, text: str) -> None:
        self._unfolded.clear()
        self._selected = None
        self._clear()
        self.show_messages(())
        self._notice = text
        self.viewport().update()

    def stay_put(self) -> None:
        """Keeps what is in sight where it is, whichever messages are shown next."""
        self._following = False

    def go_to_end(self) -> None:
        self._following = True
        self._select(None)
        self.show_messages(self._messages)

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
        self.setToolTip(as_tooltip(control.tip if control else link[:500] if is_safe_link(link) else ""))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        requests: dict[int, SignalInstance] = {
            Qt.Key.Key_Return: self.edit_requested,
            Qt.Key.Key_Insert: self.add_requested,
            Qt.Key.Key_Delete: self.delete_requested,
        }
        cursor = self.textCursor()
        if event.key() in requests and not (cursor.hasSelection() and cursor.charFormat().isAnchor()):
            requests[event.key()].emit()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._move_selection(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() == Qt.Key.Key_End:
            self.go_to_end()
        elif event.key() == Qt.Key.Key_Home:
            self.show_from_start(self._messages)
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._cards:
            self._write(self._span, afresh=True)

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

    def _box(self, card: Card) -> QRectF:
        return self._text.box(card, self.viewport().width()).translated(0, -self.verticalScrollBar().value())

    def _in_sight(self) -> list[Card]:
        return [card for card in self._cards if self._box(card).intersects(self.viewport().rect())]

    def _card_at(self, point: QPointF) -> Card | None:
        return next((card for card in self._cards if self._box(card).contains(point)), None)

    def _controls(self, card: Card) -> list[tuple[Control, QRectF]]:
        assert card.passage
        controls = self.controls_for(card.passage, card.key[1] == 1, card.key in (self._selected, self._hovered))
        return list(placed(controls, card.passage, self._box(card))) if controls else []

    def _control_at(self, point: QPointF) -> Control | None:
        found = (control for card in self._in_sight() for control, area in self._controls(card) if area.contains(point))
        return next(found, None)

    def _clear(self) -> None:
        self._cards = []
        self._text.clear()

    def _write(self, span: range, *, afresh: bool = False) -> None:
        """Keeps the first passage in sight where it is, or else follows the end."""
        anchors = {} if self._following else {card.key: self._box(card).top() for card in self._in_sight()}
        self._span, self._writing = span, True
        if afresh:
            self._clear()
        self._cards = self._cards_for(passages(self._messages, span))
        earlier = _edge(-1, span.start, "earlier message", _EARLIER)
        self._text.write(
            [earlier, *self._cards, _edge(2**62, len(self._messages) - span.stop, "later message", _LATER)]
        )
        bar = self.verticalScrollBar()
        bar.setMaximum(max(round(self.document().size().height()) - self.viewport().height(), 0))
        if anchor := next((card for card in self._cards if card.key in anchors), None):
            bar.setValue(bar.value() + round(self._box(anchor).top() - anchors[anchor.key]))
        self._follow()
        self._following |= bar.value() == bar.maximum() and span.stop == len(self._messages)
        self._writing = False
        self.viewport().update()

    def _cards_for(self, found: list[Passage]) -> list[Card]:
        known, cards, seen = {card.key: card for card in self._cards}, [], Counter[int]()
        for passage in found:
            seen[passage.message] += 1
            key, start = (passage.message, seen[passage.message]), passage.text[:SPEECH_LIMIT]
            if passage.is_streaming and len(start) == SPEECH_LIMIT:
                self._streamed.add(start)
            if key in known and known[key].passage == passage:
                rows = known[key].rows
            else:
                rows = PassageRows(passage, self._unfolded[key], is_whole=start in self._streamed).rows
            cards.append(Card(key, rows, passage))
        return cards

    def _follow(self) -> None:
        if self._following:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _on_scrolled(self) -> None:
        if self._writing:
            return
        bar = self.verticalScrollBar()
        at_end, has_later = bar.value() == bar.maximum(), self._span.stop < len(self._messages)
        self._following = at_end and not has_later
        if not (bar.isSliderDown() or self._following) and (at_end or (bar.value() == 0 and self._span.start)):
            self._slide(is_later=at_end)

    def _slide(self, *, is_later: bool) -> None:
        """Keeps what is in sight, with a passage to spare, and adds more on one side."""
        self._following, span, cards = False, self._span, self._cards
        in_sight = self._in_sight() or cards
        if is_later:
            start = cards[max(cards.index(in_sight[0]) - 1, 0)].key[0]
            self._write(range(start, reach_on(self._messages, span.stop)))
        else:
            later = (card.key[0] for card in cards if card.key[0] > in_sight[-1].key[0] + 1)
            self._write(range(reach_back(self._messages, span.start), next(later, span.stop)))

    def _follow_link(self, url: QUrl) -> None:
        link, cursor = url.toString(), self.textCursor()
        position = max(cursor.position() - cursor.hasSelection(), 0)
        card = next((card for card in self._cards if card.start < position <= card.end), None)
        if is_safe_link(link):
            QDesktopServices.openUrl(url)
        elif link in (_EARLIER, _LATER):
            self._slide(is_later=link == _LATER)
        elif card and link == COPY:
            QGuiApplication.clipboard().setText(code_around(card.rows, card.row_at(position)))
            self.copied.emit()
        elif card and link in (MORE, LESS):
            self._unfolded[card.key] = self._unfolded[card.key] + 1 if link == MORE else 0
            self._following, self._cards = False, [each for each in self._cards if each is not card]
            self._write(self._span)


def _edge(place: int, count: int, noun: str, link: str) -> Card:
    return Card((place, 0), [Row("text", (Words(counted(count, noun), ("small",), link),) if count else ())])
