"""The worker's private line to the runner."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from threading import RLock
from typing import NoReturn

from .protocol import Event, Request, from_line, request_from, to_line


class Line:
    """Takes over descriptors 0 and 1, so that no `input()`, C library or child process can touch the protocol."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._events = os.fdopen(os.dup(1), "wb")
        self._lock = RLock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def requests(self) -> Iterator[Request]:
        for line in self._requests:
            yield request_from(*from_line(line))

    def send(self, event: Event) -> None:
        line = to_line(event)
        with self._lock:
            try:
                self._events.write(line)
                self._events.flush()
            except OSError:
                leave()


def leave() -> NoReturn:
    """Ends the worker, with whatever it started, because the runner has gone."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)
