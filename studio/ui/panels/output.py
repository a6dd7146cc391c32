"""The Output tab: what was printed on the way to the selected step, and what is being printed now."""

import re
from collections.abc import Iterable

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from engine.worker.protocol.running import Printed
from engine.worker.protocol.shape import NodePath
from studio.runner.threads.tasks import printed_on_branch
from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.theme import code_font, colours
from studio.ui.widgets.parts import column
from studio.wording import path_text

_MOST_STEPS = 500
_MOST_CHARACTERS = 50_000
# Qt takes long to drop lines from the top, so it is never given more than it keeps, and few during a flood.
_MOST_LINES, _MOST_LINES_AT_ONCE = 5_000, 500
# LangChain's verbose mode, and many loggers, colour their lines whether or not they have a terminal.
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class OutputPanel(MomentPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._last_node: NodePath | None = None
        self._is_live = False
        self.text = QPlainTextEdit(readOnly=True, maximumBlockCount=_MOST_LINES, tabChangesFocus=True)
        self.text.setPlaceholderText("What nodes print appears here.")
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setAccessibleName("Output")
        self.text.setProperty("role", "log")
        self.text.setFont(code_font())
        self.setLayout(column(self.text, margins=(6, 2, 2, 2)))
        session.printed.connect(self._add_live)

    def redraw_if_visible(self) -> None:
        # During a run, lines are appended as they come.
        if not (self._is_live and self.session.runner.is_busy):
            super().redraw_if_visible()

    def redraw(self) -> None:
        session, moment = self.session, self.session.moment
        self._is_live = session.runner.is_busy
        printed = (
            printed_on_branch(session.thread_on_show, moment.step, _MOST_STEPS)
            if session.thread_on_show and moment
            else []
        )
        printed += [(task.path, task.output) for task in moment.pending if task.output] if moment else []
        if not (moment and moment.step.children):
            # History lacks what belongs to no task, and what a task printed before its worker died.
            unsaved = {None, *(task.id for task in moment.pending if not task.output)} if moment else {None}
            printed += [(each.node, each.text) for each in session.recent_prints if each.task in unsaved]
        self.text.clear()
        self._last_node = None
        self._append(_last_of(printed, _MOST_LINES))

    def _add_live(self, prints: list[Printed]) -> None:
        if self.isVisible():
            printed = [(each.node, each.text) for each in prints if self.session.live or each.task is None]
            if (last := _last_of(printed, _MOST_LINES_AT_ONCE)) != printed:
                # What is on show would seem to lead straight to these.
                self.text.clear()
                self._last_node = None
            self._append(last)

    def _append(self, printed: Iterable[tuple[NodePath, str]]) -> None:
        quiet, ordinary = QTextCharFormat(), QTextCharFormat()
        quiet.setForeground(QColor(colours().quiet))
        bar = self.text.verticalScrollBar()
        was_at_end = bar.value() == bar.maximum()
        cursor = QTextCursor(self.text.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for node, text in printed:
            if node != self._last_node and (node or self._last_node):
                heading = f"── {path_text(node) or 'outside any node'}\n"
                cursor.insertText(heading if cursor.atBlockStart() else f"\n{heading}", quiet)
            cursor.insertText(_TERMINAL_CODES.sub("", text), ordinary)
            self._last_node = node
        cursor.endEditBlock()
        if was_at_end:
            bar.setValue(bar.maximum())


def _last_of(printed: list[tuple[NodePath, str]], lines: int) -> list[tuple[NodePath, str]]:
    kept, room = [], _MOST_CHARACTERS
    for node, text in reversed(printed):
        if room > 0 and lines >= 0:
            kept.append((node, "\n".join(text[-room:].split("\n")[-lines - 1 :])))
            room, lines = room - len(text), lines - text.count("\n")
    return kept[::-1]
