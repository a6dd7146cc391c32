"""Messages as a conversation, in which one passage can be selected.

The document holds only a window of the messages. Scrolling to either end of it slides the window along, so a step
costs the same however long the conversation is, and the text can still be selected and copied.
"""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, QUrl, Signal, SignalInstance
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from studio.ui.theme import colours
from studio.ui.widgets.chat_document import Card, ChatWriter, PassageKey
from studio.ui.widgets.notices import paint_notice
from studio.values.conversation import Passage, passages
from studio.values.tags import Tree

_WINDOW = 40


class ChatView(QTextBrowser):
    selection_changed = Signal()
    edit_requested = Signal()
    add_requested = Signal()
    delete_requested = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        self._messages: Sequence[Tree] = ()
        self._count = 0
        self._span = range(0)
        self._passages: list[Passage] = []
        self._cards: list[Card] = []
        self._unfolded: dict[PassageKey, int] = {}
        self._selected: PassageKey | None = None
        self._notice = ""
        self._following = True
        self._writing = False
        super().__init__(parent)
        self.setAccessibleName("Conversation")
        self.setProperty("role", "chat")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setUndoRedoEnabled(False)
        self.document().setDocumentMargin(0)
        self.anchorClicked.connect(self._unfold)
        bar = self.verticalScrollBar()
        bar.valueChanged.connect(self._on_scrolled)
        bar.sliderReleased.connect(self._on_scrolled)
        bar.rangeChanged.connect(self._follow)

    @property
    def selected(self) -> Passage | None:
        return next((card.passage for card in self._cards if card.key == self._selected), None)

    def passage_centre(self, number: int) -> QPoint:
        return self._box(self._cards[number]).center().toPoint()

    def selected_top(self) -> int:
        """Where the selected passage begins, or else where the conversation ends."""
        boxes = (self._box(card).top() for card in self._cards if card.key == self._selected)
        return round(next(boxes, self._box(self._cards[-1]).bottom() if self._cards else 0))

    def show_messages(self, messages: Sequence[Tree]) -> None:
        """Shows the end of the conversation, unless the person has scrolled away from it."""
        self._messages, self._notice = messages, "There are no messages at this step."
        if len(messages) <= self._span.start:
            self._following = True
        self._show_window(len(messages) if self._following else self._span.start)

    def show_empty(self, text: str) -> None:
        self._unfolded.clear()
        self._selected = None
        self.show_messages(())
        self._notice = text
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._cards:
            paint_notice(self.viewport(), self._notice)
            return
        palette = colours()
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for card in self._cards:
                if card.passage.kind == "human":
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(palette.card))
                elif card.passage.kind == "tool":
                    painter.setPen(palette.red if card.passage.failed else palette.border)
                    painter.setBrush(QColor(palette.red_wash if card.passage.failed else palette.canvas))
                else:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(Qt.BrushStyle.NoBrush)
                if card.key == self._selected:
                    painter.setPen(palette.blue)
                painter.drawRoundedRect(self._box(card), 8, 8)
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._select(next((card for card in self._cards if self._box(card).contains(event.position())), None))
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.edit_requested.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        requests: dict[int, SignalInstance] = {
            Qt.Key.Key_Return: self.edit_requested,
            Qt.Key.Key_Insert: self.add_requested,
            Qt.Key.Key_Delete: self.delete_requested,
        }
        if event.key() in requests and not self.textCursor().charFormat().isAnchor():
            requests[event.key()].emit()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._selected:
            self._move_selection(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self._following = event.key() == Qt.Key.Key_End
            self._show_window(self._count if self._following else 0)
            bar = self.verticalScrollBar()
            bar.setValue(bar.maximum() if self._following else 0)
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._cards:
            self._write()

    def _select(self, card: Card | None) -> None:
        self._selected = card.key if card else None
        self.viewport().update()
        self.selection_changed.emit()

    def _move_selection(self, by: int) -> None:
        places = (place + by for place, card in enumerate(self._cards) if card.key == self._selected)
        if 0 <= (place := next(places, -1)) < len(self._cards):
            self._select(self._cards[place])
            box, bar = self._box(self._cards[place]), self.verticalScrollBar()
            bar.setValue(bar.value() + round(min(box.top(), max(box.bottom() - self.viewport().height(), 0))))

    def _box(self, card: Card) -> QRectF:
        return card.box(self.document(), self.viewport().width()).translated(0, -self.verticalScrollBar().value())

    def _show_window(self, start: int) -> None:
        count = len(self._messages)
        start = max(min(start, count - _WINDOW), 0)
        span = range(start, min(start + _WINDOW, count))
        found = passages(self._messages, span)
        if (span, found, count) != (self._span, self._passages, self._count):
            self._span, self._passages, self._count = span, found, count
            self._write()

    def _write(self) -> None:
        """Writes the document afresh, keeping the first passage in sight where it is."""
        in_sight = {} if self._following else {card.key: self._box(card) for card in self._cards}
        self._writing = True
        writer = ChatWriter(self.document(), self._unfolded)
        self._cards = writer.write(self._passages, self._span.start, self._count - self._span.stop)
        bar = self.verticalScrollBar()
        bar.setMaximum(max(round(self.document().size().height()) - self.viewport().height(), 0))
        for card in self._cards:
            if (before := in_sight.get(card.key)) and before.bottom() > 0:
                bar.setValue(bar.value() + round(self._box(card).top() - before.top()))
                break
        self._writing = False
        self._follow()

    def _follow(self) -> None:
        if self._following:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _on_scrolled(self) -> None:
        if self._writing:
            return
        bar = self.verticalScrollBar()
        at_end, has_later = bar.value() == bar.maximum(), self._span.stop < self._count
        self._following = at_end and not has_later
        if bar.isSliderDown() or self._following:
            return
        if at_end:
            self._show_window(self._span.start + _WINDOW // 2)
        elif bar.value() == 0 and self._span.start:
            self._show_window(self._span.start - _WINDOW // 2)

    def _unfold(self, link: QUrl) -> None:
        key = self._cards[int(link.path())].key
        self._unfolded[key] = self._unfolded.get(key, 0) + 1
        self._following = False
        self._write()
