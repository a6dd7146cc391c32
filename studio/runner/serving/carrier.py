"""The runs that one server is carrying: each has a task that claims its thread, lends it a worker and records its end.

A run whose worker or server dies goes on from its last step. Nobody can say which run killed a worker, so those
lost twice go to a worker apart, a few at a time. After a third loss a run is there alone, and at a fourth it fails.

While the database is away, workers wait to save their steps, and the endings of runs wait here to be recorded.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

from engine.errors import DatabaseAwayError, ThreadBusyError
from engine.worker.protocol.running import RunEnded
from engine.worker.protocol.serving import CarryRun, Chunk, RunCarried, Serve, ServedGraph
from engine.worker.protocol.settings import RunSettings
from studio.project.project import Project
from studio.runner.failures import report_of
from studio.runner.history.catalogue import Catalogue
from studio.runner.serving.attempt import Attempt
from studio.runner.serving.clerk import Clerk
from studio.runner.serving.crew import Crew
from studio.runner.serving.feed import Feed
from studio.runner.serving.queue import RunQueue, ServedRun
from studio.runner.serving.worker import ServingWorker
from studio.runner.workers.worker import Exited

_SECONDS_BETWEEN_TRIES = 0.1
_COMPANY_AFTER_LOSSES = {2: 16, 3: 1}
"""How many runs the worker apart may carry, when one of them has been lost so many times."""

_log = logging.getLogger(__name__)


class Carrier:
    def __init__(
        self, project: Project, catalogue: Catalogue, request: Serve, places: int, feed_of: Callable[[str], Feed]
    ) -> None:
        """`places` is how many runs it carries at once."""
        self.crew, self.queue = Crew(project, request, self._take), RunQueue(catalogue.history)
        self.clerk = Clerk(catalogue.history, request.history)
        self._project, self._catalogue, self._claims = project, catalogue, catalogue.claims
        self._places, self._feed_of = places, feed_of
        self.attempts: dict[str, Attempt] = {}
        self.secrets: dict[str, RunSettings] = {}
        """The whole settings of the runs that this server is the keeper of."""
        self.has_room_again = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._wants_apart = False
        # Claimed like a thread, so that other servers can tell whether this one lives.
        self.name = f"server {uuid4()}"
        self._claims.take(self.name)

    async def take_work(self) -> None:
        if not self.crew.shared.graphs:
            return
        self.crew.graphs = self.crew.shared.graphs
        self._wants_apart = any(each.worker is not self.crew.shared for each in self.attempts.values())
        if threads := await self.clerk.read(self.queue.threads_with_work):
            held = await self.clerk.read(self._claims.elsewhere)
            for thread in (each for each in threads if each not in held):
                await self.advance(thread)
        if not self._wants_apart:
            self.crew.dismiss_apart()

    async def advance(self, thread: str) -> None:
        """Starts the thread's next run, if it has one and this server can."""
        run = await self.clerk.read(self._next_of, thread) if self._has_room_for(thread) else None
        if run and self._has_room_for(thread) and run.id not in self.attempts and (worker := self._worker_for(run)):
            attempt = self.attempts[run.id] = Attempt(self._catalogue, self.queue, run, self._feed_of(run.id), worker)
            self._tasks.add(task := asyncio.create_task(self._carry(attempt, worker.graphs[run.graph])))
            task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        self.crew.close()
        for task in self._tasks:
            task.cancel()
        self.clerk.close()
        for attempt in (each for each in self.attempts.values() if each.run.thread in self._catalogue.history.fences):
            with self.clerk.reporting():
                attempt.leave()

    def _has_room_for(self, thread: str) -> bool:
        return len(self.attempts) < self._places and thread not in self._catalogue.history.fences

    def _next_of(self, thread: str) -> ServedRun | None:
        """A run whose secrets another server keeps is left to that one, while it lives."""
        run = self.queue.next_of(thread)
        return None if run and run.keeper and run.keeper != self.name and self._claims.holder_of(run.keeper) else run

    def _worker_for(self, run: ServedRun) -> ServingWorker | None:
        worker, keeper = self.crew.shared, None if run.keeper == self.name else run.keeper
        if run.graph not in worker.graphs:
            return None
        if (keeper or run.status == "running") and self.clerk.was_just_away:
            return None
        if run.all_losses in _COMPANY_AFTER_LOSSES:
            self._wants_apart, worker = True, self.crew.apart()
            losses = [run.all_losses, *(each.losses for each in self.attempts.values() if each.worker is worker)]
            if run.graph not in worker.graphs or len(losses) > _COMPANY_AFTER_LOSSES[max(losses)]:
                return None
        return worker

    async def _carry(self, attempt: Attempt, graph: ServedGraph) -> None:
        """After a fault that is not an outage, the run counts as lost, and is taken up again like any other."""
        run, has_ended = attempt.run, False
        try:
            with self.clerk.reporting(), suppress(ThreadBusyError):
                attempt.claim = await self.clerk.write(self._claims.take, run.thread)
                # Another server may have dealt with it between the look and the claim.
                is_next = await self.clerk.read(self.queue.next_of, run.thread) == run
                if is_next and (carried := await self._outcome(attempt, graph)):
                    has_ended = await self._record(attempt, carried)
            if attempt.claim:
                await self.clerk.write(self._claims.release, run.thread)
        except Exception:
            _log.exception("Run %s cannot be carried.", run.id)
            await self.clerk.write(self._claims.release, run.thread)
        if has_ended and len(self.attempts) >= self._places:
            self.has_room_again.set()
        del self.attempts[run.id]
        if has_ended and attempt.ending:
            attempt.feed.end(attempt.ending.output, attempt.ending.error)
            with self.clerk.reporting():
                await self.advance(run.thread)

    async def _outcome(self, attempt: Attempt, graph: ServedGraph) -> RunCarried | None:
        """None if the run is no longer this attempt's to end."""
        run, worker = attempt.run, attempt.worker
        # Only a run that has been tried before has a mark and a record.
        continues = bool(run.mark) and await self.clerk.read(attempt.has_moved)
        is_overtaken = bool(run.record) and await self.clerk.read(attempt.is_overtaken)
        if run.cancel or is_overtaken:
            return RunCarried(run.id, RunEnded("stopped"))
        if attempt.losses > max(_COMPANY_AFTER_LOSSES):
            message = f"Python died {attempt.losses} times during this run. The steps before that are saved."
            return attempt.failure("WorkerDied", message)
        if run.keeper and run.id not in self.secrets:
            names = ", ".join(str(each.path[-1]) for each in run.settings.withheld)
            message = f"Only a server that has ended had this run's {names}. Send the run again."
            return attempt.failure("SecretsLost", message)
        if not (await self.clerk.write(attempt.begin, graph) and worker.graphs):
            return None
        settings = self.secrets.get(run.id) or self.crew.secret_filter_for(run.graph).restored(run.settings)
        attempt.announce()
        attempt.reply = asyncio.get_running_loop().create_future()
        worker.process.send(CarryRun(run.id, run.thread, run.graph, attempt.claim, run.call, settings, continues))
        carried = await attempt.reply
        if carried is None:
            _log.warning("Run %s has lost its worker.", run.id)
        elif failure := carried.ended.failure:
            report = report_of(failure, self._project, with_traceback=not carried.is_cut_off)
            _log.warning("Run %s %s. %s", run.id, "was cut off" if carried.is_cut_off else "failed", report)
        return carried

    async def _record(self, attempt: Attempt, carried: RunCarried) -> bool:
        attempt.ending = carried
        while True:
            try:
                return await self.clerk.write(attempt.end, carried)
            except DatabaseAwayError as error:
                self.clerk.report(error)
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    def _take(self, worker: ServingWorker, event: Chunk | RunCarried | Exited) -> None:
        if isinstance(event, Chunk):
            self.attempts[event.run].add(event.event, event.data)
        elif isinstance(event, RunCarried):
            self.attempts[event.run].settle(event)
        else:
            for attempt in (each for each in self.attempts.values() if each.worker is worker):
                attempt.settle(None)
