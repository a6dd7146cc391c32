"""The worker's end of the pipes to the runner, and its exit when they close."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import NoReturn

from .protocol.wire import GREETING, Event, Request, from_line, request_from, to_line


class Connection:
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
            os.register_at_fork(after_in_child=self._close_in_child)

    def _close_in_child(self) -> None:
        """A forked child must not send events, nor keep the pipes open once the worker has died."""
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
                exit_worker()


@contextmanager
def exiting_afterwards() -> Iterator[None]:
    """For the thread that reads requests. A worker that outlived it would never notice the runner's exit."""
    try:
        yield
    except Exception as error:
        print(f"A request could not be read: {error!r:.300}", file=sys.__stderr__, flush=True)
        os._exit(1)
    exit_worker()


def exit_worker() -> NoReturn:
    """Ends the worker, with any processes that it started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)
