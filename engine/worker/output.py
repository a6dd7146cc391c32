"""Catches what the user's code prints, and which task printed it."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Callable, Container
from threading import RLock, Timer

from ..pregel.frame import active_frame
from ..pregel.task import Task
from .protocol.running import Printed
from .protocol.shape import NodePath
from .protocol.wire import Event
from .secrets import start_of_unfinished_secret, without_secrets

_MOST_KEPT = 100_000
_BURST_LINES, _BURST_SECONDS = 100, 0.1
_CUT = f"\n[Output past {_MOST_KEPT:,} characters is left out.]\n"


class Output(io.TextIOBase):
    """Replaces standard output and error. Each line is sent at once, so a crash loses none of it.

    Only a flood is gathered into batches: one event for each of its lines would leave the window no time to draw.
    """

    encoding = "utf-8"
    line_buffering = True
    name = "<stdout>"

    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send = send
        self._lock = RLock()
        self._written: dict[str | None, io.StringIO] = {}
        """By task, until the task ends and its output is stored."""
        self._unsent: dict[str | None, Printed] = {}
        self._burst_ends = 0.0
        self._lines_in_burst = 0
        self._is_in_child = False
        self._stdout = sys.stdout
        self.buffer = sys.stdout.buffer

    def install(self) -> None:
        sys.stdout = sys.stderr = self
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._reset_in_child)

    def _reset_in_child(self) -> None:
        """A forked child cannot reach the runner, and a thread that it lacks may have been holding the lock."""
        self._is_in_child = True
        self._lock = RLock()
        self._unsent = {}

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def reconfigure(self, **options: object) -> None:
        """Scripts call this to ask for UTF-8 or line buffering, which they have already."""

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            # Click and Typer write b"" to a stream, and send it bytes from then on unless that raises.
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self._is_in_child:
            self._stdout.write(without_secrets(text))
        elif text:
            with self._lock:
                self._keep(text, *_printing_task())
        return len(text)

    def _keep(self, text: str, task: str | None, node: NodePath) -> None:
        written = self._written.setdefault(task, io.StringIO())
        room = _MOST_KEPT - written.tell()
        if room < 0:
            return
        # Secrets are hidden before the cut, which could split one.
        kept = without_secrets(text[: room + _MOST_KEPT])
        if len(kept) > room:
            kept = kept[:room] + _CUT
        written.write(kept)
        earlier = self._unsent.pop(task, None)
        self._unsent[task] = Printed(earlier.text + kept if earlier else kept, task, node)
        if "\n" in kept and self._may_send_line():
            self._send_masked(task)

    def flush(self) -> None:
        with self._lock:
            if self._unsent and self._may_send_line():
                self._send_each()
        self.buffer.flush()

    def send_all(self) -> None:
        self._send_each(ended=self._unsent)

    def _send_each(self, ended: Container[str | None] = ()) -> None:
        with self._lock:
            for task in list(self._unsent):
                self._send_masked(task, has_ended=task in ended)

    def _send_masked(self, task: str | None, *, has_ended: bool = False) -> None:
        """A secret may be printed a piece at a time, as a streamed reply is, so what may be its start has to wait."""
        printed = self._unsent[task]
        text = without_secrets(printed.text)
        cut = len(text) if has_ended else start_of_unfinished_secret(text)
        if text[cut:]:
            self._unsent[task] = Printed(text[cut:], task, printed.node)
        else:
            del self._unsent[task]
        if cut:
            self._send(Printed(text[:cut], task, printed.node))

    def _may_send_line(self) -> bool:
        """Counts a line against the rate limit. Whatever the limit holds back is sent when the burst ends."""
        now = time.monotonic()
        if now >= self._burst_ends:
            self._burst_ends = now + _BURST_SECONDS
            self._lines_in_burst = 0
        self._lines_in_burst += 1
        if self._lines_in_burst == _BURST_LINES:
            Timer(self._burst_ends - now, self._send_each).start()
        return self._lines_in_burst < _BURST_LINES

    def take(self, task: Task | None) -> str:
        """All that a task printed or, for None, that was printed outside any."""
        if not self._written:
            return ""
        with self._lock:
            self._send_each(ended=[ended := task.id if task else None])
            written = self._written.pop(ended, None)
        return without_secrets(written.getvalue()) if written else ""


def _printing_task() -> tuple[str | None, NodePath]:
    """Its id and node. A `@task` call is no task of the step, so what it prints is kept with its caller."""
    frame = active_frame.get()
    while frame and frame.task.caller:
        frame = frame.task.caller
    return (frame.task.id, frame.run.path_of(frame.task)) if frame else (None, ())
