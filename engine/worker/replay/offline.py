"""Shuts this process off from the network, so that a call which bypasses LangChain is reported and not made."""

from __future__ import annotations

import socket
import sys
import traceback
from pathlib import Path
from typing import Any

from ..calls.switch import Refused
from ..failures import is_project_file
from ..protocol.shape import Place

_SENDING, _LOOKING_UP = ("socket.connect", "socket.sendto"), ("socket.getaddrinfo", "socket.gethostbyname")


class Offline:
    """Loopback is shut too: a local model server or database is as much outside the record as a distant one."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.is_playing = False
        self.attempt: tuple[str, Place | None] | None = None
        """The first address that was tried, and the project's line that led there."""

    def shut(self) -> None:
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _LOOKING_UP and arguments[0]:
            address = arguments[:2]
        elif event in _SENDING and arguments[0].family in (socket.AF_INET, socket.AF_INET6):
            address = arguments[1][:2]
        else:
            return
        stack = traceback.extract_stack()
        # On Windows, an event loop wakes itself through a connection to its own process.
        if any(frame.name.endswith("socketpair") for frame in stack[-3:]):
            return
        where = ":".join(part.decode() if isinstance(part, bytes) else str(part) for part in address if part)
        if not self.is_playing:
            # Libraries that look for updates as they are imported expect to be offline at times.
            raise ConnectionRefusedError(f"A replay does not use the network, and the code tried to reach {where}.")
        own = [
            Place(frame.filename, frame.lineno or 1) for frame in stack if is_project_file(frame.filename, self._root)
        ]
        self.attempt = self.attempt or (where, own[-1] if own else None)
        raise Refused(f"A replay does not use the network, and the code tried to reach {where}.")
