"""Keeps the loop that all runs share from waiting for the database."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any


async def off_the_loop(function: Callable[..., Any], *arguments: Any) -> Any:
    """A cancel waits for the call, so no write outlives its claim."""
    call = asyncio.ensure_future(asyncio.to_thread(function, *arguments))
    try:
        return await asyncio.shield(call)
    except asyncio.CancelledError:
        await call
        raise
