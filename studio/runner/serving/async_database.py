"""Runs blocking database calls so that the server's event loop never waits, and logs faults that no client sees.

Writes go to threads, since each may wait for a lock. So do reads of Postgres. A read of SQLite takes less time than
handing it over, and is given a connection of its own, on which no lock holds it up.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from engine.checkpoint.history import History, open_history
from engine.database import is_postgres
from engine.errors import DatabaseAwayError, HistoryError
from studio.errors import StepgraphError

# Fewer than a pool has connections, so reading always finds one.
_WRITES_AT_ONCE = 6
_READS_AT_ONCE = 8
_SECONDS_TO_RENEW = 4

_log = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class AsyncDatabase:
    def __init__(self, history: History, address: str) -> None:
        is_remote = is_postgres(address)
        self._writers = ThreadPoolExecutor(_WRITES_AT_ONCE if is_remote else 1, "writer")
        self._readers = ThreadPoolExecutor(_READS_AT_ONCE, "reader") if is_remote else None
        if not is_remote:
            history.read_through(open_history(address))
        self._last_fault, self._settles_at = "", 0.0

    async def read(
        self, work: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        if self._readers is None:
            return work(*arguments, **options)
        return await asyncio.wrap_future(self._readers.submit(work, *arguments, **options))

    async def write(
        self, work: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        return await asyncio.wrap_future(self._writers.submit(work, *arguments, **options))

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
        for threads in filter(None, (self._writers, self._readers)):
            threads.shutdown(cancel_futures=True)
