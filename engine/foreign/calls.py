"""Calls a saver's methods from blocking code: its async ones, where the run is async."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from itertools import islice
from typing import Any

# Threads of our own, because a saver's async methods may wait for one of the event loop's.
_threads = ThreadPoolExecutor(32, thread_name_prefix="saver")
_waiting_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("waiting_loop", default=None)


async def offload(function: Callable[..., Any], *arguments: Any) -> Any:
    """Runs a call on history in a thread, so that the event loop is free to serve the saver."""
    loop, context = asyncio.get_running_loop(), copy_context()
    context.run(_waiting_loop.set, loop)
    running = loop.run_in_executor(_threads, context.run, function, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        # A run that is cancelled saves what it has, which must not overlap with this call.
        await asyncio.wait([running])
        raise


def call(saver: Any, method: str, *arguments: Any) -> Any:
    if (loop := _waiting_loop.get()) and hasattr(saver, f"a{method}"):
        with suppress(NotImplementedError):
            return _on(loop, lambda: getattr(saver, f"a{method}")(*arguments))
    return getattr(saver, method)(*arguments)


def listed(saver: Any, config: Any, before: Any, limit: int) -> list[Any]:
    async def gather() -> list[Any]:
        return [found async for found in saver.alist(config, before=before, limit=limit)]

    if (loop := _waiting_loop.get()) and hasattr(saver, "alist"):
        with suppress(NotImplementedError):
            return [*_on(loop, gather)]
    return [*islice(saver.list(config, before=before, limit=limit), limit)]


def _on(loop: asyncio.AbstractEventLoop, start: Callable[[], Any]) -> Any:
    async def run() -> Any:
        _waiting_loop.set(None)
        return await start()

    return asyncio.run_coroutine_threadsafe(run(), loop).result()
