"""What one run has streamed and how it ended, for any number of this server's clients to follow."""

import asyncio
from collections import deque
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

NUMBERS_IN_AN_ATTEMPT = 10**9
_MOST_CHARACTERS = 16_000_000


class RunEvent(NamedTuple):
    number: int
    """Grows through a run's attempts, on whichever servers. A client that comes back names the last that it had."""
    name: str
    data: str


class Feed:
    def __init__(self, run: str) -> None:
        self.run = run
        self.is_streamed = self.has_ended = False
        self.last = self.last_dropped = 0
        self.output: str | None = None
        self.error: str | None = None
        """These two are JSON. Only the server that carried the run has its output."""
        self._events: deque[RunEvent] = deque()
        self._size = 0
        self._news = asyncio.Event()

    def add(self, event: RunEvent) -> None:
        """A slow client cannot hold a run back or fill the memory, so the oldest events give way."""
        self._events.append(event)
        self.last, self._size = event.number, self._size + len(event.data)
        while self._size > _MOST_CHARACTERS and len(self._events) > 1:
            dropped = self._events.popleft()
            self.last_dropped, self._size = dropped.number, self._size - len(dropped.data)
        self._announce()

    def end(self, output: str | None = None, error: str | None = None) -> None:
        self.has_ended, self.output, self.error = True, output, error
        self._announce()

    def after(self, number: int) -> list[RunEvent]:
        return list(takewhile(lambda each: each.number > number, reversed(self._events)))[::-1]

    async def has_news_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._news.wait()
        return False

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
