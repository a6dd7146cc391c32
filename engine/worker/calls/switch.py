"""Who decides what becomes of a call, and what they can decide."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ...checkpoint.call_records import Request, Response

if TYPE_CHECKING:
    from concurrent.futures import Future


class Reuse(NamedTuple):
    response: Response


class Live(NamedTuple):
    keep: Callable[[Response], None] | None = None
    """Is given the response, however the call ends."""
    around: AbstractContextManager[object] = nullcontext()
    """Is entered while a call that does not stream is under way."""
    offload: Callable[..., Awaitable[object]] | None = None
    """Calls `keep` for an async call, where its loop must not wait for that."""


class Refused(BaseException):
    """A switch raises it to refuse. It is no `Exception`, so retries and fallbacks do not take it for a failed call."""


Decision: TypeAlias = Reuse | Live
Switch: TypeAlias = "Callable[[Request], Decision | Future[Decision]]"
"""Is called in the caller's own context. With a future the call waits, and an async one leaves its loop free."""

switches: list[Switch] = []
"""The last one decides for a bare thread, which has none of its starter's context variables."""
_begun_under: ContextVar[Switch | None] = ContextVar("begun_under", default=None)


def current_switch() -> Switch | None:
    """Work that outlives a `routed_to` block still goes to that block's switch."""
    return _begun_under.get() or last_switch()


def last_switch() -> Switch | None:
    return next(reversed(switches), None)


@contextmanager
def routed_to(switch: Switch) -> Iterator[None]:
    switches.append(switch)
    token = _begun_under.set(switch)
    try:
        yield
    finally:
        _begun_under.reset(token)
        switches.remove(switch)
