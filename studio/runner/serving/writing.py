"""A server's writes to a thread, which may wait for that thread's lock, and the faults that no client is told of."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec, TypeVar

from engine.database import is_postgres
from engine.errors import DatabaseAwayError, HistoryError
from studio.errors import StepgraphError

# Fewer than a pool has connections, so the event loop's own reading always finds one.
_WRITES_AT_ONCE = 6
_SECONDS_TO_RENEW = 4

_log = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Writer:
    def __init__(self, address: str) -> None:
        # A SQLite file has one lock for all, and a commit takes less time than handing it to a thread.
        self._threads = ThreadPoolExecutor(_WRITES_AT_ONCE, "writer") if is_postgres(address) else None
        self._last_fault, self._settles_at = "", 0.0

    async def __call__(
        self, write: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        call = partial(write, *arguments, **options)
        return await asyncio.wrap_future(self._threads.submit(call)) if self._threads else call()

    @property
    def was_just_away(self) -> bool:
        """Nobody could renew a claim during the outage, so a lapsed one does not yet mean that its holder is dead."""
        return time.monotonic() < self._settles_at

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (HistoryError, StepgraphError) as error:
            self.report(error)

    def report(self, error: Exception) -> None:
        if isinstance(error, DatabaseAwayError):
            self._settles_at = time.monotonic() + _SECONDS_TO_RENEW
        if str(error) != self._last_fault:
            _log.warning("%s", error)
        self._last_fault = str(error)

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
