"""Sees what Python code sends over the network, as a provider's own client does, or httpx or requests.

Connecting would be simpler to watch, but a client keeps its connection from one run to the next.
"""

from __future__ import annotations

import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial, wraps
from typing import Any


@contextmanager
def watching_sends(tell: Callable[[str], None]) -> Iterator[None]:
    """`tell` is given the address, on the thread that sends."""
    with ExitStack() as undo:
        for cls, name, position in _senders():
            restore = partial(setattr, cls, name, vars(cls)[name]) if name in vars(cls) else partial(delattr, cls, name)
            setattr(cls, name, _watched(getattr(cls, name), position, tell))
            undo.callback(restore)
        yield


def _senders() -> Iterator[tuple[type, str, int]]:
    """Each method, and which of its arguments is the socket."""
    yield from ((socket.socket, name, 0) for name in ("send", "sendall", "sendmsg") if hasattr(socket.socket, name))
    with suppress(ImportError):
        from ssl import SSLSocket

        yield SSLSocket, "send", 0
    if sys.platform == "win32":
        from asyncio import IocpProactor

        yield IocpProactor, "send", 1


def _watched(send: Callable[..., Any], position: int, tell: Callable[[str], None]) -> Callable[..., Any]:
    @wraps(send)
    def watched(*args: Any, **kwargs: Any) -> Any:
        channel = args[position]
        is_network = getattr(channel, "family", None) in (socket.AF_INET, socket.AF_INET6)
        # On Windows, an event loop wakes itself through a connection to its own process.
        if is_network and sys._getframe(1).f_code.co_name != "_write_to_self":
            with suppress(OSError):
                host, port = channel.getpeername()[:2]
                tell(f"{getattr(channel, 'server_hostname', None) or host}:{port}")
        return send(*args, **kwargs)

    return watched
