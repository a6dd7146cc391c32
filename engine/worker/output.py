"""Catches what the user's code prints, and which task printed it."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Callable
from threading import RLock, Timer

from ..pregel.frame import active_frame
from ..pregel.task import Task
from .protocol.running import Printed
from .protocol.wire import Event
from .secrets import without_secrets

_MOST_KEPT = 100_000
_BURST_LINES, _BURST_SECONDS = 100, 0.1
_CUT = f"\n[Output past {_MOST_KEPT:,} characters is left out.]\n"


class Output(io.TextIOBase):
    """Stands in for standard output and error. Each line is sent at once, so a crash loses none of it.

    Only a flood is gathered into batches: one event for each of its lines would leave the window no time to draw.
    """

    encoding = "utf-8"

    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send, self._lock = send, RLock()
        self._written: dict[str | None, io.StringIO] = {}
        self._unsent: dict[str | None, Printed] = {}
        self._burst_ends, self._lines_in_burst = 0.0, 0
        self._is_in_child = False
        self._plain, self.buffer = sys.stdout, sys.stdout.buffer

    def install(self) -> None:
        sys.stdout = sys.stderr = self
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._step_aside)

    def _step_aside(self) -> None:
        """A forked child has no line to the runner, and a thread that it lacks may have been holding the lock."""
        self._is_in_child, self._lock, self._unsent = True, RLock(), {}

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def reconfigure(self, **options: object) -> None:
        """Scripts call this to ask for UTF-8 or line buffering, which they have already."""

    def write(self, text: str) -> int:
        if self._is_in_child:
            self._plain.write(without_secrets(text))
            return len(text)
        frame = active_frame.get()
        task = frame.task.id if frame else None
        with self._lock:
            written = self._written.setdefault(task, io.StringIO())
            room = _MOST_KEPT - written.tell()
            if room >= 0 and text:
                kept = without_secrets(text[: room + _MOST_KEPT])
                kept = kept if len(kept) <= room else kept[:room] + _CUT
                written.write(kept)
                earlier = self._unsent.pop(task, None)
                node = frame.run.path_of(frame.task) if frame else ()
                self._unsent[task] = Printed(earlier.text + kept if earlier else kept, task, node)
                if "\n" in kept and not self._is_flooding():
                    self._send_whole(self._unsent.pop(task))
        return len(text)

    def flush(self) -> None:
        with self._lock:
            if self._unsent and not self._is_flooding():
                self.send_all()
        self.buffer.flush()

    def send_all(self) -> None:
        with self._lock:
            while self._unsent:
                self._send_whole(self._unsent.popitem()[1])

    def _send_whole(self, printed: Printed) -> None:
        """A secret may have been printed a piece at a time."""
        self._send(Printed(without_secrets(printed.text), printed.task, printed.node))

    def _is_flooding(self) -> bool:
        """Counts a line. Whatever is held back for a flood is sent when the burst ends."""
        now = time.monotonic()
        if now >= self._burst_ends:
            self._burst_ends, self._lines_in_burst = now + _BURST_SECONDS, 0
        self._lines_in_burst += 1
        if self._lines_in_burst == _BURST_LINES:
            Timer(self._burst_ends - now, self.send_all).start()
        return self._lines_in_burst >= _BURST_LINES

    def take(self, task: Task | None) -> str:
        """All that a task printed or, for None, that was printed outside any."""
        if not self._written:
            return ""
        with self._lock:
            self.send_all()
            written = self._written.pop(task.id if task else None, None)
        return without_secrets(written.getvalue()) if written else ""
