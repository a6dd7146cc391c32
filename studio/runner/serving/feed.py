"""What one run has streamed and how it ended, for any number of this server's clients to follow."""

import asyncio
from collections import deque
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

NUMBERS_IN_AN_ATTEMPT = 10**9
_CHARACTERS_KEPT, _CHARACTERS_AWAITED = 2_000_000, 128_000_000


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
        """These two are JSON. Only the server that executed the run has its output."""
        self.readers: dict[object, int] = {}
        """The last event that each has had."""
        self._events: deque[RunEvent] = deque()
        self._size = 0
        self._news = asyncio.Event()

    def add(self, event: RunEvent) -> None:
        """The oldest give way. They wait for a slow reader, but not so long that it could fill the memory."""
        self._events.append(event)
        self.last, self._size = event.number, self._size + len(event.data)
        while self._size > _CHARACTERS_KEPT and len(self._events) > 1:
            if (
                self._events[0].number > min(self.readers.values(), default=self.last)
                and self._size < _CHARACTERS_AWAITED
            ):
                break
            dropped = self._events.popleft()
            self.last_dropped, self._size = dropped.number, self._size - len(dropped.data)
        self._announce()

    def end(self, output: str | None = None, error: str | None = None) -> None:
        self.has_ended, self.output, self.error = True, output, error
        self._announce()

    def read(self, reader: object) -> list[RunEvent]:
        news = self.unread_by(reader)
        self.readers[reader] = max(self.readers.get(reader, 0), self.last)
        return news

    def unread_by(self, reader: object) -> list[RunEvent]:
        had = self.readers.get(reader, 0)
        return list(takewhile(lambda each: each.number > had, reversed(self._events)))[::-1]

    async def has_news_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._news.wait()
        return False

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
