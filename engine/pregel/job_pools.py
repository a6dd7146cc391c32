"""Runs jobs, such as the tasks of one step, concurrently, and hands them back as they end.

The jobs wait in a queue, and up to `limit` consumers take from it: threads in one pool, asyncio tasks in the other.
Both pools have the same methods, so one procedure can use either.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from queue import SimpleQueue
from threading import Lock, get_ident
from typing import TYPE_CHECKING, Generic, TypeVar

from .drivers import Procedure, adrive, drive

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Job = TypeVar("Job")

DEFAULT_THREADS = 32


@cache
def _executor_of(process: int) -> Executor:
    from concurrent.futures import ThreadPoolExecutor

    # Each pool limits itself. A limit here could leave a subgraph waiting for its parent's thread.
    return ThreadPoolExecutor(max_workers=100_000, thread_name_prefix="graph")


def shared_executor() -> Executor:
    return _executor_of(os.getpid())


class ThreadJobPool(Generic[Job]):
    """`work` must keep its failures to itself: a job is handed back however it ended."""

    def __init__(self, jobs: Sequence[Job], work: Callable[[Job], Procedure[None]], limit: int | None) -> None:
        self._waiting, self._work = deque(jobs), work
        self._ended: SimpleQueue[Job | None] = SimpleQueue()
        self._limit = limit or DEFAULT_THREADS
        self._context = copy_context()
        self._consumers: list[Future[None]] = []
        self._lock = Lock()
        self._start_consumer()

    def _start_consumer(self) -> None:
        with self._lock:
            if self._waiting and len(self._consumers) < self._limit:
                self._consumers.append(shared_executor().submit(self._context.copy().run, self._consume))

    def _consume(self) -> None:
        job = self._take()
        # Each consumer starts the next, so that quick jobs are done before many threads have been woken.
        self._start_consumer()
        while job is not None:
            drive(self._work(job))
            self._ended.put(job)
            job = self._take()

    def _take(self) -> Job | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def wake(self) -> None:
        self._ended.put(None)

    def collect(self) -> list[Job]:
        """Waits until a job ends or `wake` is called."""
        ended = [self._ended.get()]
        ended += [self._ended.get() for _ in range(self._ended.qsize())]
        return [job for job in ended if job is not None]

    def shut_down(self) -> None:
        """Starts no more jobs. A thread cannot be cancelled, so those under way are waited for."""
        with self._lock:
            self._waiting.clear()
        for consumer in self._consumers:
            consumer.result()


class AsyncJobPool(Generic[Job]):
    def __init__(self, jobs: Sequence[Job], work: Callable[[Job], Procedure[None]], limit: int | None) -> None:
        import asyncio

        self._waiting, self._work = deque(jobs), work
        self._ended: list[Job] = []
        self._loop, self._woken = asyncio.get_running_loop(), asyncio.Event()
        self._thread = get_ident()
        self._consumers = [self._loop.create_task(self._consume()) for _ in range(min(len(jobs), limit or len(jobs)))]

    async def _consume(self) -> None:
        while self._waiting:
            job = self._waiting.popleft()
            await adrive(self._work(job))
            self._ended.append(job)
            self._woken.set()

    def wake(self) -> None:
        # Waking the loop from outside takes a system call, which is too much for each token of a reply.
        if get_ident() == self._thread:
            self._woken.set()
        else:
            self._loop.call_soon_threadsafe(self._woken.set)

    async def collect(self) -> list[Job]:
        await self._woken.wait()
        self._woken.clear()
        ended, self._ended = self._ended, []
        return ended

    async def shut_down(self) -> None:
        import asyncio

        self._waiting.clear()
        if running := [consumer for consumer in self._consumers if consumer.cancel()]:
            await asyncio.wait(running)
