"""Carries out procedures, blocking or on an event loop. These are the only parts that stand in both forms.

A procedure is a generator that does no waiting of its own. It yields a call, and is sent the result or thrown the
exception. It may also yield `FLUSH`, to say that its stream has chunks for the caller.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Iterator
from contextvars import Context
from types import coroutine
from typing import Any, TypeAlias, TypeVar

Outcome = TypeVar("Outcome")
Call: TypeAlias = tuple[Callable[..., Any], Callable[..., Awaitable[Any]] | None, tuple[Any, ...]]
"""A function, its async form, and their arguments. With no async form, the function is quick and serves for both."""
Procedure: TypeAlias = Generator[Call | None, Any, Outcome]

FLUSH = None
# Nodes that never really wait would otherwise keep the event loop from its other work, and from cancelling them.
_LONGEST_TURN = 0.005


class Stopped(BaseException):
    """The caller wants no more of the run. It unwinds the run as cancellation does, saving what is finished."""


def drive(procedure: Procedure[Outcome]) -> Outcome:
    outcome: list[Outcome] = []
    for _ in iterate(procedure, deque(), outcome):
        pass
    return outcome[0]


async def adrive(procedure: Procedure[Outcome]) -> Outcome:
    outcome: list[Outcome] = []
    async for _ in aiterate(procedure, deque(), outcome):
        pass
    return outcome[0]


def iterate(procedure: Procedure[Outcome], chunks: deque[Any], outcome: list[Outcome]) -> Iterator[Any]:
    resume: Callable[[Any], Call | None] = procedure.send
    value: Any = None
    listening = True
    while True:
        try:
            call = resume(value)
        except StopIteration as end:
            outcome.append(end.value)
            return
        except Stopped:
            if listening:
                raise
            return
        try:
            if call is FLUSH:
                while listening and chunks:
                    yield chunks.popleft()
                resume, value = procedure.send, None
            else:
                resume, value = procedure.send, call[0](*call[2])
        except GeneratorExit:
            resume, value, listening = procedure.throw, Stopped(), False
        except BaseException as error:
            resume, value = procedure.throw, error


async def aiterate(procedure: Procedure[Outcome], chunks: deque[Any], outcome: list[Outcome]) -> AsyncIterator[Any]:
    resume: Callable[[Any], Call | None] = procedure.send
    value: Any = None
    listening = True
    turn_ends = time.monotonic() + _LONGEST_TURN
    while True:
        try:
            call = resume(value)
        except StopIteration as end:
            outcome.append(end.value)
            return
        except Stopped:
            if listening:
                raise
            return
        try:
            if call is FLUSH:
                while listening and chunks:
                    yield chunks.popleft()
                resume, value = procedure.send, None
            elif call[1] is None:
                resume, value = procedure.send, call[0](*call[2])
            else:
                if time.monotonic() > turn_ends:
                    await _async_sleep(0)
                    turn_ends = time.monotonic() + _LONGEST_TURN
                resume, value = procedure.send, await call[1](*call[2])
        except GeneratorExit:
            resume, value, listening = procedure.throw, Stopped(), False
        except BaseException as error:
            resume, value = procedure.throw, error


def sleeping(seconds: float) -> Call:
    return time.sleep, _async_sleep, (seconds,)


def sync_or_async(function: Callable[..., Any], *arguments: Any) -> Call:
    """A call on an object that was chosen to suit the driver, and so returns an awaitable just when it should."""
    return function, function, arguments


@coroutine
def within(context: Context, running: Coroutine[Any, Any, Outcome]) -> Generator[Any, Any, Outcome]:
    """Awaits a coroutine in its own context, as a new asyncio task would, without a trip round the event loop."""
    resume: Callable[[Any], Any] = running.send
    value: Any = None
    while True:
        try:
            signal = context.run(resume, value)
        except StopIteration as end:
            result: Outcome = end.value
            return result
        try:
            resume, value = running.send, (yield signal)
        except BaseException as error:
            resume, value = running.throw, error


async def _async_sleep(seconds: float) -> None:
    import asyncio

    await asyncio.sleep(seconds)
