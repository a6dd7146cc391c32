"""Marks what is wrong with the file on show: a syntax error in unsaved text, or else why the graph did not load."""

import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QSizePolicy

from studio.errors import StepgraphError
from studio.text.buffer import Buffer
from studio.text.exact import shown
from studio.text.splice import LineMap
from studio.text.syntax import Fault, syntax_fault
from studio.ui.background import Background
from studio.ui.editor.code_view import CodeView
from studio.ui.session import Session
from studio.ui.widgets.parts import button, paragraph, row

_PAUSE_MILLISECONDS = 500
_LONGEST_MESSAGE = 300


class FaultBar(QFrame):
    """Repeats the message beneath the code, since its line may be too long or out of view."""

    def __init__(self, session: Session, view: CodeView, background: Background) -> None:
        super().__init__()
        self._session, self._view, self._background = session, view, background
        self._buffer: Buffer | None = None
        self._checked: tuple[object, ...] = ()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self.text, self.link = paragraph(), button("Go to the error", self._go_to_fault, "link")
        self.setProperty("role", "notice")
        self.setProperty("tone", "red")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        layout = row(self.link, self.text, spacing=12, margins=(16, 6, 16, 6))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()
        self._pause.timeout.connect(self._check_syntax)

    def describe(self, buffer: Buffer) -> None:
        subject = (buffer, buffer.text, buffer.is_unsaved, self._load_failure())
        if subject == self._checked:
            return
        is_other_file = buffer is not self._buffer
        self._buffer = buffer
        self._checked = subject
        self._pause.stop()
        if is_other_file or not buffer.is_unsaved:
            self._take_syntax_fault(None)
        if buffer.is_unsaved and buffer.path.suffix == ".py":
            self._pause.start()

    def _check_syntax(self) -> None:
        source, python = self._view.source, Path(sys.executable)
        with suppress(StepgraphError):
            python = self._session.project.python()
        self._background.run(lambda: (source, syntax_fault(source, python)), self._take_finding)

    def _take_finding(self, finding: tuple[str, Fault | None]) -> None:
        if finding[0] == self._view.source and self._buffer and self._buffer.is_unsaved:
            self._take_syntax_fault(finding[1])

    def _take_syntax_fault(self, fault: Fault | None) -> None:
        self._view.mark_fault(fault or self._load_fault())
        if fault := self._view.fault:
            self.text.setText(fault.message[:_LONGEST_MESSAGE])
            self.link.setText(f"Line {fault.line}")
        self.setVisible(fault is not None)

    def _load_failure(self) -> tuple[Path, Fault] | None:
        runner = self._session.runner
        if runner.load_failed and runner.is_up_to_date and (place := runner.load_failed.failure.place):
            return Path(place.file).resolve(), Fault(place.line, runner.load_failed.failure.message)
        return None

    def _load_fault(self) -> Fault | None:
        buffer, failure = self._buffer, self._load_failure()
        if not (buffer and failure and failure[0] == buffer.path):
            return None
        fault = failure[1]
        if not buffer.is_unsaved:
            return fault
        # Unsaved text has just been checked for syntax. Any other fault holds until its line is changed.
        saved = shown(buffer.saved_text)
        line = LineMap(saved, self._view.source)[fault.line]
        is_untouched = saved.split("\n")[fault.line - 1 : fault.line] == self._view.source.split("\n")[line - 1 : line]
        is_syntax = fault.message.startswith(("SyntaxError", "IndentationError", "TabError"))
        return Fault(line, fault.message) if is_untouched and not is_syntax else None

    def _go_to_fault(self) -> None:
        if self._view.fault:
            self._view.put_cursor(self._view.fault.line)
            self._view.centerCursor()
            self._view.setFocus()
