"""Where sync code waits for the user's async code.

Each loop lasts for the worker's life, because async clients stay bound to the one on which they were first used.
A project with no async code never pays for importing asyncio.
"""

from __future__ import annotations

from collections.abc import Awaitable, Coroutine
from functools import cache
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any, TypeVar

from ..pregel.drivers import Call

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Result = TypeVar("Result")

_starting = Lock()


def wait_for(awaitable: Awaitable[Result]) -> Result:
    return main_loop().run_until_complete(awaitable)


def waiting_for(awaitable: Awaitable[Any]) -> Call:
    """For a procedure that is driven without a loop."""
    return wait_for, None, (awaitable,)


def wait_in_background(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Uses a second loop, for where the main one may be the caller, or be held at a pause."""
    import asyncio

    # Parallel tasks may come here first together, and `cache` would then give each a loop of its own.
    with _starting:
        loop = _background_loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


@cache
def main_loop() -> AbstractEventLoop:
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


@cache
def _background_loop() -> AbstractEventLoop:
    import asyncio

    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="embeddings", daemon=True).start()
    return loop
