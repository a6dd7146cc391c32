"""Takes runs from the queue to a worker, and brings their events and endings to whoever follows them.

A run that this server accepts starts at once, if its thread and a place are free. All that other servers do is found
by looking at the queue ten times a second: runs left to take, cancels, and news of runs that are followed from here.

A run whose worker or server dies goes on from its last step. Nobody can say which run killed a worker, so those
lost twice go to a worker apart, a few at a time. After a third loss a run is there alone, and at a fourth it fails.

While the database is away, workers wait to save their steps, and the endings of runs wait here to be recorded.
"""

import asyncio
import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from uuid import uuid4
from weakref import WeakValueDictionary

from engine.errors import ClaimLostError, DatabaseAwayError, HistoryError, ThreadBusyError
from engine.worker.protocol import RunCarried, RunEnded
from engine.worker.run_settings import RunSettings
from engine.worker.served import CancelRun, CarryRun, Chunk, Serve
from studio.errors import StepgraphError
from studio.project.project import Project
from studio.runner.catalogue import Catalogue
from studio.runner.failures import report_of
from studio.runner.serving.attempt import Attempt
from studio.runner.serving.crew import Crew
from studio.runner.serving.feed import Feed
from studio.runner.serving.queue import Cancel, RunQueue, ServedRun
from studio.runner.serving.refusals import Conflict
from studio.runner.serving.worker import ServingWorker
from studio.runner.worker import Exited

_POLL_SECONDS, _SWEEP_SECONDS = 0.1, 60
# A worker that is stuck holds up every run. Ending it makes each repeat a step, so one that is only slow is given time.
_SECONDS_TO_HEED_A_CANCEL = 60
# No server could renew its claims during an outage, so a lapsed one does not yet mean that its holder is dead.
_SECONDS_TO_RENEW = 4
_COMPANY_AFTER_LOSSES = {2: 16, 3: 1}
"""How many runs the worker apart may carry, when one of them has been lost so many times."""

_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, project: Project, catalogue: Catalogue, request: Serve, places: int) -> None:
        """`places` is how many runs this server carries at once."""
        self.crew = Crew(project, request, self._take)
        self.queue = RunQueue(catalogue.history)
        self._project, self._catalogue, self._claims, self._places = project, catalogue, catalogue.claims, places
        self._attempts: dict[str, Attempt] = {}
        self._endings: dict[str, RunCarried] = {}
        """Of attempts that have ended in their workers, until that is recorded."""
        self._takes_over_from = 0.0
        self._feeds: WeakValueDictionary[str, Feed] = WeakValueDictionary()
        self._secrets: dict[str, RunSettings] = {}
        self._wake = asyncio.Event()
        self._wants_apart, self._last_fault = False, ""
        # Claimed like a thread, so that other servers can tell whether this one lives.
        self._name = f"server {uuid4()}"
        self._claims.take(self._name)

    def submit(self, run: ServedRun, strategy: str, delay: float = 0) -> Feed:
        secrecy = self.crew.secrecy_for(run.graph)
        kept = secrecy.kept(run.settings)
        whole = replace(run.settings, withheld=kept.withheld)
        stored = replace(run, settings=kept, keeper=self._name if secrecy.restored(kept) != whole else None)
        earlier = self.queue.unfinished(run.thread) if strategy in ("interrupt", "rollback") else ()
        is_held = strategy == "reject" and self._claims.holder_of(run.thread)
        if is_held or not self.queue.add(stored, delay=delay, only_if_idle=strategy == "reject"):
            raise Conflict(f"The thread {run.thread!r} is busy. Wait for its run, or use another multitask_strategy.")
        if stored.keeper:
            self._secrets[run.id] = whole
        feed = self._feed_of(run.id)
        with self._reporting():
            if earlier:
                self.cancel(earlier, "rollback" if strategy == "rollback" else "interrupt")
            self._advance(run.thread)
        return feed

    def follow(self, id: str, *, is_streamed: bool = False) -> Feed:
        """It is kept up to date for as long as anything refers to it."""
        feed = self._feed_of(id)
        feed.is_streamed |= is_streamed
        if id not in self._attempts:
            self._look_at([id])
        return feed

    def cancel(self, ids: Collection[str], action: Cancel) -> None:
        self.queue.cancel(ids, action)
        self._look_at(ids)

    async def keep_working(self) -> None:
        swept = time.monotonic()
        while True:
            self._wake.clear()
            with self._reporting():
                for id in list(self._endings):
                    self._record_ending(id)
                self._look_at([*self._feeds, *self._secrets])
                self._take_work()
                if time.monotonic() > swept + _SWEEP_SECONDS:
                    swept = time.monotonic()
                    self.queue.sweep()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._wake.wait()

    def close(self) -> None:
        self.crew.close()
        for id, attempt in list(self._attempts.items()):
            with self._reporting():
                attempt.end(self._endings[id]) if id in self._endings else attempt.hand_back()
            self._let_go(attempt)

    def _feed_of(self, id: str) -> Feed:
        return self._feeds.get(id) or self._feeds.setdefault(id, Feed(id))

    def _look_at(self, ids: Collection[str]) -> None:
        standings = self.queue.standings(ids)
        for id in ids:
            standing, attempt, feed = standings.get(id), self._attempts.get(id), self._feeds.get(id)
            if attempt and attempt.worker:
                if (not standing or standing.cancel) and not attempt.cancelled_at:
                    attempt.cancelled_at = time.monotonic()
                    attempt.worker.process.send(CancelRun(id))
                elif attempt.cancelled_at and time.monotonic() > attempt.cancelled_at + _SECONDS_TO_HEED_A_CANCEL:
                    attempt.worker.process.kill()
                if standing and standing.is_relayed:
                    # If the thread has been taken over, its worker is about to find that out.
                    with suppress(ClaimLostError):
                        attempt.relay()
                continue
            if standing and feed and feed.is_streamed:
                if not standing.is_relayed:
                    self.queue.ask_for_relay(id)
                for event in self.queue.relayed(id, feed.last) if standing.status != "pending" else ():
                    feed.add(event)
            if not standing or standing.status not in ("pending", "running"):
                self._secrets.pop(id, None)
                if feed and not feed.has_ended:
                    run = self.queue.get(id)
                    feed.end(run.output if run else "{}", run.error if run else None)

    def _take_work(self) -> None:
        if not self.crew.shared.graphs:
            return
        self.crew.graphs = self.crew.shared.graphs
        self._wants_apart = any(each.worker is not self.crew.shared for each in self._attempts.values())
        if threads := self.queue.threads_with_work():
            held = self._claims.elsewhere().keys() | self._catalogue.history.fences.keys()
            for thread in (each for each in threads if each not in held):
                self._advance(thread)
        if not self._wants_apart:
            self.crew.dismiss_apart()

    def _advance(self, thread: str) -> None:
        """Starts the thread's next run, if it has one and this server can."""
        if len(self._attempts) >= self._places or thread in self._catalogue.history.fences:
            return
        run = self.queue.next_of(thread)
        if run is None or not (worker := self._worker_for(run)):
            return
        try:
            claim = self._claims.take(thread)
        except ThreadBusyError:
            return
        try:
            # Another server may have dealt with it between the look and the claim.
            if self.queue.next_of(thread) == run:
                self._start(Attempt(self._catalogue, self.queue, run, self._feed_of(run.id)), worker, claim)
        finally:
            if run.id not in self._attempts:
                self._claims.release(thread)

    def _worker_for(self, run: ServedRun) -> ServingWorker | None:
        worker, is_kept_elsewhere = self.crew.shared, run.keeper not in (None, self._name)
        if run.graph not in worker.graphs or (run.keeper and is_kept_elsewhere and self._claims.holder_of(run.keeper)):
            return None
        if (is_kept_elsewhere or run.status == "running") and time.monotonic() < self._takes_over_from:
            return None
        if _losses_of(run) in _COMPANY_AFTER_LOSSES:
            self._wants_apart, worker = True, self.crew.apart()
            losses = [_losses_of(run), *(each.run.losses for each in self._attempts.values() if each.worker is worker)]
            if run.graph not in worker.graphs or len(losses) > _COMPANY_AFTER_LOSSES[max(losses)]:
                return None
        return worker

    def _start(self, attempt: Attempt, worker: ServingWorker, claim: str) -> None:
        run, losses, continues = attempt.run, _losses_of(attempt.run), attempt.has_moved
        if run.cancel or attempt.is_overtaken:
            attempt.end(RunCarried(run.id, RunEnded("stopped")))
        elif losses > max(_COMPANY_AFTER_LOSSES):
            attempt.fail("WorkerDied", f"Python died {losses} times during this run. The steps before that are saved.")
        elif run.keeper and run.id not in self._secrets:
            names = ", ".join(str(each.path[-1]) for each in run.settings.withheld)
            attempt.fail("SecretsLost", f"Only a server that has ended had this run's {names}. Send the run again.")
        elif attempt.begin(worker.graphs[run.graph], losses):
            settings = self._secrets.get(run.id) or self.crew.secrecy_for(run.graph).restored(run.settings)
            attempt.worker, self._attempts[run.id] = worker, attempt
            worker.process.send(CarryRun(run.id, run.thread, run.graph, claim, run.call, settings, continues))

    def _take(self, worker: ServingWorker, event: Chunk | RunCarried | Exited) -> None:
        if isinstance(event, Exited):
            carried = (each for id, each in self._attempts.items() if id not in self._endings)
            for attempt in [each for each in carried if each.worker is worker]:
                _log.warning("Run %s has lost its worker.", attempt.run.id)
                self._let_go(attempt)
        elif isinstance(event, Chunk):
            self._attempts[event.run].add(event.event, event.data)
        else:
            if len(self._attempts) >= self._places:
                self._wake.set()
            if failure := event.ended.failure:
                report = report_of(failure, self._project, with_traceback=not event.is_cut_off)
                _log.warning("Run %s %s. %s", event.run, "was cut off" if event.is_cut_off else "failed", report)
            self._endings[event.run] = event
            with self._reporting():
                self._record_ending(event.run)

    def _record_ending(self, id: str) -> None:
        """If anything but an outage prevents it, the run counts as lost, and is taken up again like any other."""
        attempt = self._attempts[id]
        try:
            attempt.end(self._endings[id])
        except DatabaseAwayError:
            raise
        except HistoryError as error:
            self._report(error)
        self._let_go(attempt)
        self._advance(attempt.run.thread)

    def _let_go(self, attempt: Attempt) -> None:
        del self._attempts[attempt.run.id]
        self._endings.pop(attempt.run.id, None)
        self._claims.release(attempt.run.thread)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (HistoryError, StepgraphError) as error:
            self._report(error)

    def _report(self, error: Exception) -> None:
        if isinstance(error, DatabaseAwayError):
            self._takes_over_from = time.monotonic() + _SECONDS_TO_RENEW
        if str(error) != self._last_fault:
            _log.warning("%s", error)
        self._last_fault = str(error)


def _losses_of(run: ServedRun) -> int:
    """For a run that nobody holds."""
    return run.losses + (run.status == "running")
