"""Cancels an async node that runs, or stays silent, for longer than its policy allows."""

from __future__ import annotations

import asyncio
from math import inf
from time import monotonic
from typing import Any

from ..errors import NodeTimeoutError
from .frame import Frame, langchain_config
from .program import Node


async def call_with_timeout(node: Node, input: Any, frame: Frame) -> Any:
    assert node.timeout and node.action
    run_limit, idle_limit = node.timeout.seconds()
    if idle_limit and langchain_config():
        from ..interop.handlers import ActivityHandler, with_handler

        frame.config["callbacks"] = with_handler(frame.config.get("callbacks"), ActivityHandler(frame.note_activity))
    started = frame.last_progress = monotonic()
    call = asyncio.ensure_future(node.action.acall(input, frame))
    try:
        while not call.done():
            deadlines = {"run": started + (run_limit or inf), "idle": frame.last_progress + (idle_limit or inf)}
            kind = min(deadlines, key=deadlines.__getitem__)
            if deadlines[kind] <= monotonic():
                elapsed = monotonic() - started
                raise NodeTimeoutError(node.name, elapsed, kind=kind, idle_timeout=idle_limit, run_timeout=run_limit)
            await asyncio.wait([call], timeout=deadlines[kind] - monotonic())
        return call.result()
    finally:
        if call.cancel():
            await asyncio.wait([call])
