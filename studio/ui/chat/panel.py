"""The Chat tab: the conversation at the selected step, what is still coming, and a box for the next message."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout

from studio.text.markdown import warm_up
from studio.ui.chat.composer import Composer
from studio.ui.chat.controller import ChatController, Send
from studio.ui.debugging.stepping import Stepping
from studio.ui.panels.card_stack import CardStack
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.widgets.chat import ChatView
from studio.ui.widgets.chat_painting import Control
from studio.ui.widgets.form import InvalidForm
from studio.ui.widgets.parts import column
from studio.values.chat_input import message_of
from studio.values.content import parts_of
from studio.values.conversation import Passage, signature
from studio.values.tags import Tree

_UNLIMITED = 2**24 - 1
_NO_CHAT = "This graph takes no messages. To chat with it, add the key “messages” in the Schema tab."


class ChatPanel(MomentPanel):
    said = Signal(str)

    def __init__(self, session: Session, stepping: Stepping, take_input: Callable[[], Tree], cards: CardStack) -> None:
        """`cards` are the questions and failures, which stand in the conversation while this tab is the one shown."""
        super().__init__(session)
        self._stepping, self._take_input, self._cards = stepping, take_input, cards
        self._thread, self._is_new = session.thread_on_show, False
        self._rewrite: Send | None = None
        self.controller = ChatController(session, stepping)
        self.view = ChatView()
        self.composer = Composer()
        self.box = self.composer.box
        self._flow = column(column(self.view, margins=(14, 0, 14, 0)), spacing=0)
        self._flow.setStretch(0, 1)
        self._flow.addStretch(0)
        self._flow.addLayout(column(self.composer, margins=(14, 8, 14, 12)))
        self.setLayout(self._flow)
        # However many batches of tokens are waiting, they are drawn once.
        self._frame = QTimer(self, singleShot=True, interval=0)
        self._frame.timeout.connect(self._show_conversation)
        session.streamed.connect(self._frame.start)
        self.view.controls_for, self.view.leaves_out = self._controls_for, self._is_on_a_card
        self.view.copied.connect(lambda what: self.said.emit(f"Copied {what}"))
        self.view.document().documentLayout().documentSizeChanged.connect(self._close_up)
        self.box.entered.connect(self._send)
        self.box.recalled.connect(lambda: self.rewrite(self.controller.last("human")))
        self.composer.refused.connect(session.refused)
        self.composer.rewriting_ended.connect(self._forget_rewrite)
        cards.installEventFilter(self)

    @property
    def is_all_the_input(self) -> bool:
        """The graph takes a conversation and nothing else, so there is no form to fill in first."""
        loaded = self.session.runner.loaded
        return bool(self.controller.input and loaded and len((loaded.input_schema or {}).get("properties", ())) <= 1)

    def is_due_to_begin(self) -> bool:
        """True once for each new thread of such a graph."""
        was_new, self._is_new = self._is_new, self.session.thread_on_show is None and self.is_all_the_input
        return self._is_new and not was_new

    def subject(self, role: str) -> int | None:
        """The selected message if it has that role or, with none selected, the last that has."""
        if not (self.isVisible() and self._stepping.can_run):
            return None
        if selected := self.view.selected:
            return selected.message if self.controller.role_at(selected.message) == role else None
        return self.controller.last(role)

    @property
    def fork_in_view(self) -> int | None:
        """The selected message, or the nearest before it, that has alternatives."""
        selected, forks = self.view.selected, self.controller.alternatives if self.isVisible() else ()
        return max((index for index in forks if not selected or index <= selected.message), default=None)

    def redraw(self) -> None:
        session, controller = self.session, self.controller
        warm_up()
        controller.read()
        if session.thread_on_show is not self._thread:
            self._thread = session.thread_on_show
            self.composer.end_rewriting()
            self.view.show_empty("")
        self._show_conversation()
        self.composer.setVisible(bool(controller.input))
        self.box.setPlaceholderText(controller.obstacle or "Message")
        # Qt does not paint a changed placeholder by itself.
        self.box.viewport().update()

    def hold_cards(self, is_held: bool, home: QBoxLayout) -> None:
        """There is one set of cards, so no question shows twice, and what has been typed into one moves with it."""
        layout, is_shown = self._flow if is_held else home, not self._cards.isHidden()
        if layout.indexOf(self._cards) < 0:
            focused = self.window().focusWidget()
            layout.insertWidget(1, self._cards)
            self._cards.setVisible(is_shown)
            if focused and self._cards.isAncestorOf(focused):
                focused.setFocus()

    def rewrite(self, index: int | None) -> None:
        if index is None:
            return
        if rewrite := self.controller.rewriting(index):
            self._rewrite = rewrite
            self.composer.begin_rewriting(parts_of(self.controller.messages[index]))
        else:
            self.session.refused.emit("That message was not a run's input. Select it and press Enter to edit it.")

    def regenerate(self, index: int | None) -> None:
        if index is not None:
            self.controller.regenerate(index)
            self.view.go_to_end()

    def flip(self, index: int | None, by: int) -> None:
        if index is not None:
            self.view.stay_put()
            self.controller.flip(index, by)

    def copy(self, passage: Passage | None) -> None:
        if passage:
            QGuiApplication.clipboard().setText(passage.text or passage.heading)
            self.said.emit("Copied the message")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._close_up()
        return super().eventFilter(watched, event)

    def _close_up(self) -> None:
        """A card follows the last message directly, however short the conversation is."""
        has_cards = self._cards.parent() is self and not self._cards.isHidden()
        self.view.setMaximumHeight(round(self.view.document().size().height()) + 1 if has_cards else _UNLIMITED)

    def _show_conversation(self) -> None:
        if not self.isVisible():
            return
        if shown := self.controller.with_what_is_coming():
            self.view.show_messages(shown)
        else:
            why_not = _NO_CHAT if self.session.runner.loaded else "You can chat once the graph has loaded."
            self.view.show_empty("Type a message to begin." if self.controller.input else why_not)

    def _is_on_a_card(self, passage: Passage) -> bool:
        """A call that waits for a verdict is shown by its card, which follows the conversation."""
        if passage.call is None or passage.result is not None:
            return False
        return any(passage.heading == signature(each.name, each.arguments) for each in self._cards.proposals)

    def _controls_for(self, passage: Passage, is_first: bool, is_active: bool) -> list[Control]:
        controller, index, controls = self.controller, passage.message, []
        if is_active and not passage.is_streaming:
            controls.append(Control("Copy", partial(self.copy, passage)))
            role = controller.role_at(index) if self._stepping.can_run else ""
            if role == "human" and controller.input:
                controls.append(Control("Edit", partial(self.rewrite, index), "Send another message in its place"))
            elif role == "ai" and is_first:
                controls.append(Control("Regenerate", partial(self.regenerate, index), "Run its node again"))
        if is_first and (here := controller.alternatives.get(index)):
            back, on = (partial(self.flip, index, by) if controller.can_flip(index, by) else None for by in (-1, 1))
            controls += [Control("‹", back), Control(f"{here.shown + 1} / {len(here.starts)}"), Control("›", on)]
        return controls

    def _send(self) -> None:
        if self.composer.is_empty:
            return
        message = message_of(self.box.text(), self.composer.images)
        with suppress(InvalidForm):
            # A thread's first message takes along whatever else the Input tab holds.
            others = {} if self.session.step or self.is_all_the_input else self._take_input()
            if self._rewrite(message) if self._rewrite else self.controller.send(message, others):
                self.composer.clear()
                self.view.go_to_end()
            elif obstacle := self.controller.obstacle:
                self.said.emit(f"Not sent. {obstacle}.")

    def _forget_rewrite(self) -> None:
        self._rewrite = None
