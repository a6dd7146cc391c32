"""Scrolls through a conversation of any length.

The document holds only a window of the messages. Scrolling to either end of it slides the window along, so a step
costs the same however long the conversation is, and the text can still be selected and copied. Qt's scroll bar knows
only that window, so it is hidden, and another stands for the whole conversation.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QFrame, QScrollBar, QTextBrowser, QWidget

from studio.text.markdown import Row, Words
from studio.ui.widgets.chat_document import Card, ChatDocument, PassageKey
from studio.ui.widgets.chat_rows import SPEECH_LIMIT, PassageRows
from studio.ui.widgets.chat_window import reach_back, reach_on
from studio.ui.widgets.parts import STRETCH, row
from studio.values.conversation import Coming, Passage, passages
from studio.values.tags import Tree
from studio.wording import counted

EARLIER, LATER = "slide:earlier", "slide:later"

_TICKS_TO_A_MESSAGE = 1_000
_BAR_WIDTH = 10


class ChatScroll(QTextBrowser):
    def __init__(self, parent: QWidget | None = None) -> None:
        self.messages: Sequence[Tree | Coming] = ()
        self.leaves_out: Callable[[Passage], bool] = lambda passage: False
        self._span = range(0)
        self._cards: list[Card] = []
        self._unfolded: Counter[PassageKey] = Counter()
        self._streamed: set[str] = set()
        """The starts of the long replies that were seen to stream."""
        self._following, self._writing = True, False
        super().__init__(parent)
        # PySide may take a document that Qt made for deleted while it lives. It tracks one of our own exactly.
        self.setDocument(document := QTextDocument(self))
        self._text = ChatDocument(document)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.whole_bar = QScrollBar()
        self.whole_bar.setAccessibleName("Place in the conversation")
        self.setLayout(row(STRETCH, self.whole_bar, spacing=0))
        self.whole_bar.valueChanged.connect(self._jump)
        self.whole_bar.sliderReleased.connect(self._on_scrolled)
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        self.verticalScrollBar().rangeChanged.connect(self._follow)
        self._show_place()

    def show_messages(self, messages: Sequence[Tree | Coming]) -> None:
        """Shows the end of the conversation, unless the person has scrolled away from it."""
        self.messages = messages
        count = len(messages)
        self._following |= count <= self._span.start
        if self._following:
            self._write(range(reach_back(messages, count), count))
        else:
            stop = max(self._span.stop, reach_on(messages, self._span.start))
            self._write(range(self._span.start, min(stop, count)))

    def show_from_start(self, messages: Sequence[Tree | Coming]) -> None:
        self.messages, self._following = messages, False
        self._write(range(reach_on(messages, 0)))
        self.verticalScrollBar().setValue(0)
        self._following = False

    def stay_put(self) -> None:
        """Keeps what is in sight where it is, whichever messages are shown next."""
        self._following = False

    def go_to_end(self) -> None:
        self._following = True
        self.show_messages(self.messages)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._cards:
            self._write(self._span, afresh=True)

    def _box(self, card: Card) -> QRectF:
        return self._text.box(card, self.viewport().width()).translated(0, -self.verticalScrollBar().value())

    def _in_sight(self) -> list[Card]:
        return [card for card in self._cards if self._box(card).intersects(self.viewport().rect())]

    def _clear(self) -> None:
        self._cards = []
        self._text.clear()

    def _fold(self, card: Card, *, shows_more: bool) -> None:
        self._unfolded[card.key] = self._unfolded[card.key] + 1 if shows_more else 0
        self._following, self._cards = False, [each for each in self._cards if each is not card]
        self._write(self._span)

    def _write(self, span: range, *, afresh: bool = False) -> None:
        """Keeps the first passage in sight where it is, or else follows the end."""
        anchors = {} if self._following else {card.key: self._box(card).top() for card in self._in_sight()}
        self._span, self._writing = span, True
        if afresh:
            self._clear()
        self._cards = self._cards_for([each for each in passages(self.messages, span) if not self.leaves_out(each)])
        earlier = _edge(-1, span.start, "earlier message", EARLIER)
        self._text.write([earlier, *self._cards, _edge(2**62, len(self.messages) - span.stop, "later message", LATER)])
        bar = self.verticalScrollBar()
        bar.setMaximum(max(round(self.document().size().height()) - self.viewport().height(), 0))
        if anchor := next((card for card in self._cards if card.key in anchors), None):
            bar.setValue(bar.value() + round(self._box(anchor).top() - anchors[anchor.key]))
        self._follow()
        self._following |= bar.value() == bar.maximum() and span.stop == len(self.messages)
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
        self._show_place()

    def _on_scrolled(self) -> None:
        if self._writing or not self._cards:
            return
        bar = self.verticalScrollBar()
        at_end, has_later = bar.value() == bar.maximum(), self._span.stop < len(self.messages)
        self._following = at_end and not has_later
        is_at_edge = at_end or (bar.value() == 0 and self._span.start)
        if is_at_edge and not (self.whole_bar.isSliderDown() or self._following):
            self._slide(is_later=at_end)
        self._show_place()

    def _slide(self, *, is_later: bool) -> None:
        """Keeps what is in sight, with a passage to spare, and adds more on one side."""
        self._following = False
        span = self._span
        cards = self._cards
        in_sight = self._in_sight() or cards
        if is_later:
            start = cards[max(cards.index(in_sight[0]) - 1, 0)].key[0]
            self._write(range(start, reach_on(self.messages, span.stop)))
        else:
            later = (card.key[0] for card in cards if card.key[0] > in_sight[-1].key[0] + 1)
            self._write(range(reach_back(self.messages, span.start), next(later, span.stop)))

    @property
    def _ticks_to_a_pixel(self) -> float:
        """The messages of the window count as equally tall."""
        height = self.verticalScrollBar().maximum() + self.viewport().height()
        return max(len(self._span), 1) * _TICKS_TO_A_MESSAGE / max(height, 1)

    def _show_place(self) -> None:
        bar, whole, scale = self.verticalScrollBar(), self.whole_bar, self._ticks_to_a_pixel
        if whole.isSliderDown():
            return
        with QSignalBlocker(whole):
            whole.setPageStep(round(self.viewport().height() * scale))
            whole.setSingleStep(round(bar.singleStep() * scale))
            whole.setMaximum(
                (len(self.messages) - len(self._span)) * _TICKS_TO_A_MESSAGE + round(bar.maximum() * scale)
            )
            whole.setValue(self._span.start * _TICKS_TO_A_MESSAGE + round(bar.value() * scale))
        whole.setVisible(whole.maximum() > 0)
        if self.viewportMargins().right() != (margin := _BAR_WIDTH * (whole.maximum() > 0)):
            self.setViewportMargins(0, 0, margin, 0)

    def _jump(self, ticks: int) -> None:
        def pixels() -> int:
            return round((ticks - self._span.start * _TICKS_TO_A_MESSAGE) / self._ticks_to_a_pixel)

        messages, bar = self.messages, self.verticalScrollBar()
        if ticks == self.whole_bar.maximum():
            self.go_to_end()
            return
        if not 0 <= pixels() <= bar.maximum():
            start = min(ticks // _TICKS_TO_A_MESSAGE, reach_back(messages, len(messages)))
            self._following = False
            self._write(range(start, reach_on(messages, start)))
        bar.setValue(pixels())


def _edge(place: int, count: int, noun: str, link: str) -> Card:
    return Card((place, 0), [Row("text", (Words(counted(count, noun), ("small",), link),) if count else ())])
