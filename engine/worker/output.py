"""Catches what the user's code prints, and which task printed it."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from threading import RLock

from ..pregel.frame import active_frame
from ..pregel.task import Task
from .describe import path_of
from .protocol import Event, Printed
from .secrets import without_secrets

_MOST_KEPT = 100_000
_CUT = f"\n[Output past {_MOST_KEPT:,} characters is left out.]\n"


class Output(io.TextIOBase):
    """Stands in for standard output and error. Each line is sent at once, so a crash loses none of it."""

    encoding = "utf-8"

    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send, self._lock = send, RLock()
        self._written: dict[str | None, io.StringIO] = {}
        self._unsent: dict[str | None, Printed] = {}
        self.buffer = sys.stdout.buffer

    def install(self) -> None:
        sys.stdout = sys.stderr = self

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def reconfigure(self, **options: object) -> None:
        """Scripts call this to ask for UTF-8 or line buffering, which they have already."""

    def write(self, text: str) -> int:
        frame = active_frame.get()
        task = frame.task.id if frame else None
        with self._lock:
            written = self._written.setdefault(task, io.StringIO())
            room = _MOST_KEPT - written.tell()
            if room >= 0 and text:
                kept = without_secrets(text if len(text) <= room else text[:room] + _CUT)
                written.write(kept)
                earlier = self._unsent.pop(task, None)
                node = path_of(frame.run, frame.task) if frame else ()
                self._unsent[task] = Printed(earlier.text + kept if earlier else kept, task, node)
                if "\n" in kept:
                    self._send(self._unsent.pop(task))
        return len(text)

    def flush(self) -> None:
        with self._lock:
            while self._unsent:
                self._send(self._unsent.popitem()[1])
        self.buffer.flush()

    def take(self, task: Task | None) -> str:
        """All that a task printed or, for None, that was printed outside any."""
        if not self._written:
            return ""
        with self._lock:
            self.flush()
            written = self._written.pop(task.id if task else None, None)
        return written.getvalue() if written else ""
