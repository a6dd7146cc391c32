"""Brings forward the panel that matters just now, and moves the keyboard's focus to it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace


class PanelFocus(QObject):
    def __init__(self, w: "Workspace") -> None:
        super().__init__(w)
        self._workspace = w
        self._had_moment: bool | None = None
        w.session.moment_changed.connect(self._choose_side_page)
        for signal in (w.session.run_halted, w.session.call_held, w.checking.told):
            signal.connect(self._bring_forward_cards)
        w.input.needs_attention.connect(partial(w.side.bring_forward, w.input))
        w.card_stack.focus_released.connect(self._focus_chat_or_canvas)
        w.side.pages.currentChanged.connect(lambda: w.chat.hold_cards(w.side.current is w.chat, w.side.column))
        w.compare.opened.connect(partial(self._show_comparison, True))
        w.compare.closed.connect(partial(self._show_comparison, False))

    def _choose_side_page(self) -> None:
        """A new thread needs its input. Once it has a step, the state is what there is to see."""
        w = self._workspace
        has_moment, page = w.session.moment is not None, w.side.current
        if has_moment != self._had_moment and page is not w.chat and (page is w.input or not has_moment):
            w.side.bring_forward(w.state if has_moment else w.input)
            if has_moment and not w.stage.code.hasFocus():
                w.stage.canvas.setFocus()
        self._had_moment = has_moment
        if w.chat.is_due_to_begin() and w.side.current in (w.input, w.chat):
            w.side.bring_forward(w.chat)
            if not w.stage.code.hasFocus():
                w.chat.box.setFocus()

    def _bring_forward_cards(self) -> None:
        w = self._workspace
        if w.card_stack.cards and w.side.isHidden():
            w.side.show()
            w.changed.emit()
        w.card_stack.focus_question()

    def _focus_chat_or_canvas(self) -> None:
        w = self._workspace
        (w.chat.box if w.chat.box.isVisible() else w.stage.canvas).setFocus()

    def _show_comparison(self, is_open: bool) -> None:
        w = self._workspace
        w.bottom_tabs.setTabVisible(w.bottom_tabs.indexOf(w.compare), is_open)
        w.bottom_tabs.setCurrentWidget(w.compare if is_open else w.timeline)
