"""The worker's private line to the runner."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import NoReturn

from .protocol.wire import GREETING, Event, Request, from_line, request_from, to_line


class Line:
    """Takes over descriptors 0 and 1, so that no `input()`, C library or child process can touch the protocol."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._events = os.fdopen(os.dup(1), "wb")
        self._lock = RLock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._events.write(GREETING)
        self._events.flush()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._hang_up)

    def _hang_up(self) -> None:
        """A forked child must not speak for the worker, nor keep the line open after it."""
        self._lock = RLock()
        with open(os.devnull, "r+b") as nowhere:
            for pipe in (self._requests, self._events):
                os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)

    def requests(self) -> Iterator[Request]:
        for line in self._requests:
            # A runner that was killed as it wrote leaves half a line.
            if line.endswith(b"\n"):
                yield request_from(*from_line(line))

    def send(self, event: Event) -> None:
        line = to_line(event)
        with self._lock:
            try:
                self._events.write(line)
                self._events.flush()
            except OSError:
                leave()


@contextmanager
def listening() -> Iterator[None]:
    """For the thread that takes requests. A worker that outlived it would be deaf, even to the runner's going."""
    try:
        yield
    except Exception as error:
        print(f"A request could not be read: {error!r:.300}", file=sys.__stderr__, flush=True)
        os._exit(1)
    leave()


def leave() -> NoReturn:
    """Ends the worker, with whatever it started, because the runner has gone."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)
