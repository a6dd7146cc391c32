"""Accepts runs, and brings their events and endings to whoever follows them, whichever server executes them.

A run that this server accepts starts at once, if its thread and a slot are free. All that other servers do is found
by looking at the queue ten times a second: runs left to take, cancels, and news of runs that are followed from here.
"""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from engine.errors import ClaimLostError
from engine.worker.protocol.serving import CancelRun, Serve
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.serving.attempt import Attempt
from studio.runner.serving.executor import RunExecutor
from studio.runner.serving.feed import Feed
from studio.runner.serving.queue import Cancel, RunState, ServedRun
from studio.runner.serving.refusals import Conflict

_POLL_SECONDS, _SWEEP_SECONDS = 0.1, 60
# A worker that is stuck holds up every run. Ending it makes each repeat a step, so one that is only slow is given time.
_SECONDS_TO_HEED_A_CANCEL = 60


class Dispatcher:
    def __init__(self, project: Project, catalogue: Catalogue, request: Serve, max_runs: int) -> None:
        self._executor = executor = RunExecutor(project, catalogue, request, max_runs, self._feed_of)
        self.workers, self.queue, self.database, self._claims = (
            executor.workers,
            executor.queue,
            executor.database,
            catalogue.claims,
        )
        self._feeds: WeakValueDictionary[str, Feed] = WeakValueDictionary()
        self._arriving: set[str] = set()
        """Runs that may not be in the queue yet."""

    async def submit(self, run: ServedRun, strategy: str, delay: float = 0) -> Feed:
        executor, secret_filter = self._executor, self.workers.secret_filter_for(run.graph)
        kept = secret_filter.redacted(run.settings)
        whole = replace(run.settings, withheld=kept.withheld)
        stored = replace(run, settings=kept, keeper=executor.name if secret_filter.restored(kept) != whole else None)
        # Once it is in the queue, it may start and even end before this goes on.
        feed = self._feed_of(run.id)
        if stored.keeper:
            executor.secrets[run.id] = whole
        self._arriving.add(run.id)
        try:
            earlier = await self.database.write(self._accept, stored, strategy, delay)
        finally:
            self._arriving.remove(run.id)
        with self.database.reporting():
            if earlier:
                await self.cancel(earlier, "rollback" if strategy == "rollback" else "interrupt")
            await executor.advance(run.thread)
        return feed

    async def follow(self, id: str, *, is_streamed: bool = False) -> Feed:
        """It is kept up to date for as long as anything refers to it."""
        feed = self._feed_of(id)
        feed.is_streamed |= is_streamed
        if id not in self._executor.attempts:
            await self._poll([id])
        return feed

    async def cancel(self, ids: Collection[str], action: Cancel) -> None:
        if ids:
            await self.database.write(self.queue.cancel, ids, action)
            await self._poll(ids)

    async def keep_working(self) -> None:
        executor, swept = self._executor, time.monotonic()
        while True:
            executor.has_free_slot.clear()
            with self.database.reporting():
                await self._poll({*self._feeds, *executor.secrets} - self._arriving)
                await executor.take_work()
                await self._relay()
                if time.monotonic() > swept + _SWEEP_SECONDS:
                    swept = time.monotonic()
                    await self.database.write(self.queue.sweep)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await executor.has_free_slot.wait()

    def close(self) -> None:
        self._executor.close()

    def _accept(self, run: ServedRun, strategy: str, delay: float) -> Collection[str]:
        """Gives the runs that it is to replace."""
        earlier = self.queue.unfinished(run.thread) if strategy in ("interrupt", "rollback") else ()
        is_held = strategy == "reject" and self._claims.holder_of(run.thread)
        if is_held or not self.queue.add(run, delay=delay, only_if_idle=strategy == "reject"):
            raise Conflict(f"The thread {run.thread!r} is busy. Wait for its run, or use another multitask_strategy.")
        return earlier

    def _feed_of(self, id: str) -> Feed:
        return self._feeds.get(id) or self._feeds.setdefault(id, Feed(id))

    async def _relay(self) -> None:
        for attempt in list(self._executor.attempts.values()):
            if attempt.is_in_worker and attempt.is_relayed and (events := attempt.unrelayed()):
                # If the thread has been taken over, its worker is about to find that out.
                with suppress(ClaimLostError):
                    await self.database.write(attempt.relay, events)

    async def _poll(self, ids: Collection[str]) -> None:
        states = await self.database.read(self.queue.states_of, ids) if ids else {}
        for id in ids:
            if attempt := self._executor.attempts.get(id):
                _apply_state(attempt, states.get(id))
            else:
                await self._catch_up(id, states.get(id))

    async def _catch_up(self, id: str, state: RunState | None) -> None:
        """While it waits for the database, the same feed may be caught up by another task, or its run start here."""
        feed, read = self._feeds.get(id), self.database.read
        if state and feed and feed.is_streamed:
            if not state.is_relayed:
                await self.database.write(self.queue.ask_for_relay, id)
            for event in await read(self.queue.relayed, id, feed.last) if state.status != "pending" else ():
                if event.number > feed.last:
                    feed.add(event)
        if not state or state.status not in ("pending", "running"):
            self._executor.secrets.pop(id, None)
            if feed and not feed.has_ended:
                run = await read(self.queue.get, id)
                if not feed.has_ended:
                    feed.end(run.output if run else "{}", run.error if run else None)


def _apply_state(attempt: Attempt, state: RunState | None) -> None:
    if not attempt.is_in_worker:
        return
    attempt.is_relayed = bool(state and state.is_relayed)
    if (not state or state.cancel) and not attempt.cancelled_at:
        attempt.cancelled_at = time.monotonic()
        attempt.worker.process.send(CancelRun(attempt.run.id))
    elif attempt.cancelled_at and time.monotonic() > attempt.cancelled_at + _SECONDS_TO_HEED_A_CANCEL:
        attempt.worker.process.kill()
