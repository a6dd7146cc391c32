"""A thread that deletes expired items now and then."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from logging import getLogger
from threading import Event, Thread

from ..errors import StoreError


class Sweeper:
    def __init__(self, sweep: Callable[[], object], seconds: float) -> None:
        self._stopping = Event()
        self.ended: Future[None] = Future()
        """Cancelling it stops the thread too."""
        self.ended.add_done_callback(lambda _: self._stopping.set())
        self._thread = Thread(target=self._run, args=(sweep, seconds), name="ttl-sweeper", daemon=True)
        self._thread.start()

    def stop(self, timeout: float | None) -> bool:
        """Whether the thread ended in time."""
        self._stopping.set()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self, sweep: Callable[[], object], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                sweep()
            except StoreError:
                # The database may only be busy, and the next sweep makes up for this one.
                getLogger(__name__).exception("Expired items could not be deleted.")
        if self.ended.set_running_or_notify_cancel():
            self.ended.set_result(None)
