"""Executes one server's share of the queue. Each run has a task that claims its thread, sends it to a worker and
records how it ended.

A run whose worker or server dies is *lost*, and goes on from its last saved step. Runs share a worker, so it is not
known which of them killed it. A run that has been lost twice therefore moves to an isolated worker, with a few others.
After a third loss it runs there alone, and at a fourth it fails.

While the database is down, workers wait to save their steps, and the results of runs wait here to be recorded.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

from engine.errors import DatabaseAwayError, ThreadBusyError
from engine.worker.protocol.running import RunEnded
from engine.worker.protocol.serving import Chunk, ExecuteRun, RunExecuted, Serve, ServedGraph
from engine.worker.protocol.settings import RunSettings
from studio.project.project import Project
from studio.runner.failures import report_of
from studio.runner.history.catalogue import Catalogue
from studio.runner.serving.async_database import AsyncDatabase
from studio.runner.serving.attempt import Attempt
from studio.runner.serving.feed import Feed
from studio.runner.serving.queue import RunQueue, ServedRun
from studio.runner.serving.worker import ServingWorker
from studio.runner.serving.worker_pool import WorkerPool
from studio.runner.workers.worker import Exited

_SECONDS_BETWEEN_TRIES = 0.1
_ISOLATED_RUNS_BY_LOSSES = {2: 16, 3: 1}
"""How many runs the isolated worker may have at once, when one of them has been lost so many times."""

_log = logging.getLogger(__name__)


class RunExecutor:
    def __init__(
        self, project: Project, catalogue: Catalogue, request: Serve, max_runs: int, feed_of: Callable[[str], Feed]
    ) -> None:
        self.workers, self.queue = WorkerPool(project, request, self._take), RunQueue(catalogue.history)
        self.database = AsyncDatabase(catalogue.history, request.history)
        self._project, self._catalogue, self._claims = project, catalogue, catalogue.claims
        self._max_runs, self._feed_of = max_runs, feed_of
        self.attempts: dict[str, Attempt] = {}
        self.secrets: dict[str, RunSettings] = {}
        """By run: the settings, with their secrets, that only this server has. See `ServedRun.keeper`."""
        self.has_free_slot = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._needs_isolated = False
        # Claimed like a thread, so that other servers can tell whether this one lives.
        self.name = f"server {uuid4()}"
        self._claims.take(self.name)

    async def take_work(self) -> None:
        if not self.workers.shared.graphs:
            return
        self.workers.graphs = self.workers.shared.graphs
        self._needs_isolated = any(each.worker is not self.workers.shared for each in self.attempts.values())
        if threads := await self.database.read(self.queue.threads_with_work):
            held = await self.database.read(self._claims.elsewhere)
            for thread in (each for each in threads if each not in held):
                await self.advance(thread)
        if not self._needs_isolated:
            self.workers.stop_isolated()

    async def advance(self, thread: str) -> None:
        """Starts the thread's next run, if it has one and this server can."""
        run = await self.database.read(self._next_of, thread) if self._has_room_for(thread) else None
        if run and self._has_room_for(thread) and run.id not in self.attempts and (worker := self._worker_for(run)):
            attempt = self.attempts[run.id] = Attempt(self._catalogue, self.queue, run, self._feed_of(run.id), worker)
            self._tasks.add(task := asyncio.create_task(self._execute(attempt, worker.graphs[run.graph])))
            task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        self.workers.close()
        for task in self._tasks:
            task.cancel()
        self.database.close()
        for attempt in (each for each in self.attempts.values() if each.run.thread in self._catalogue.history.fences):
            with self.database.reporting():
                attempt.leave()

    def _has_room_for(self, thread: str) -> bool:
        return len(self.attempts) < self._max_runs and thread not in self._catalogue.history.fences

    def _next_of(self, thread: str) -> ServedRun | None:
        """A run whose secrets another server keeps is left to that one, while it lives."""
        run = self.queue.next_of(thread)
        return None if run and run.keeper and run.keeper != self.name and self._claims.holder_of(run.keeper) else run

    def _worker_for(self, run: ServedRun) -> ServingWorker | None:
        worker = self.workers.shared
        is_kept_elsewhere = run.keeper not in (None, self.name)
        if run.graph not in worker.graphs:
            return None
        if (is_kept_elsewhere or run.status == "running") and self.database.was_just_away:
            return None
        if run.all_losses in _ISOLATED_RUNS_BY_LOSSES:
            self._needs_isolated = True
            worker = self.workers.isolated()
            losses = [run.all_losses, *(each.losses for each in self.attempts.values() if each.worker is worker)]
            if run.graph not in worker.graphs or len(losses) > _ISOLATED_RUNS_BY_LOSSES[max(losses)]:
                return None
        return worker

    async def _execute(self, attempt: Attempt, graph: ServedGraph) -> None:
        """After a fault that is not an outage, the run counts as lost, and is taken up again like any other."""
        run, has_ended = attempt.run, False
        try:
            with self.database.reporting(), suppress(ThreadBusyError):
                attempt.claim = await self.database.write(self._claims.take, run.thread)
                # Another server may have dealt with it between the look and the claim.
                is_next = await self.database.read(self.queue.next_of, run.thread) == run
                if is_next and (result := await self._outcome(attempt, graph)):
                    has_ended = await self._record(attempt, result)
            if attempt.claim:
                await self.database.write(self._claims.release, run.thread)
        except Exception:
            _log.exception("Run %s cannot be executed.", run.id)
            await self.database.write(self._claims.release, run.thread)
        if has_ended and len(self.attempts) >= self._max_runs:
            self.has_free_slot.set()
        del self.attempts[run.id]
        if has_ended and attempt.ending:
            attempt.feed.end(attempt.ending.output, attempt.ending.error)
            with self.database.reporting():
                await self.advance(run.thread)

    async def _outcome(self, attempt: Attempt, graph: ServedGraph) -> RunExecuted | None:
        """None if the run is no longer this attempt's to end."""
        run, worker = attempt.run, attempt.worker
        # Only a run that has been tried before has a mark and a record.
        continues = bool(run.mark) and await self.database.read(attempt.has_moved)
        is_overtaken = bool(run.record) and await self.database.read(attempt.is_overtaken)
        if run.cancel or is_overtaken:
            return RunExecuted(run.id, RunEnded("stopped"))
        if attempt.losses > max(_ISOLATED_RUNS_BY_LOSSES):
            message = f"Python died {attempt.losses} times during this run. The steps before that are saved."
            return attempt.failure("WorkerDied", message)
        if run.keeper and run.id not in self.secrets:
            names = ", ".join(str(each.path[-1]) for each in run.settings.withheld)
            message = f"Only a server that has ended had this run's {names}. Send the run again."
            return attempt.failure("SecretsLost", message)
        if not (await self.database.write(attempt.begin, graph) and worker.graphs):
            return None
        settings = self.secrets.get(run.id) or self.workers.secret_filter_for(run.graph).restored(run.settings)
        attempt.announce()
        attempt.reply = asyncio.get_running_loop().create_future()
        worker.process.send(ExecuteRun(run.id, run.thread, run.graph, attempt.claim, run.call, settings, continues))
        result = await attempt.reply
        if result is None:
            _log.warning("Run %s has lost its worker.", run.id)
        elif failure := result.ended.failure:
            report = report_of(failure, self._project, with_traceback=not result.is_cut_off)
            _log.warning("Run %s %s. %s", run.id, "was cut off" if result.is_cut_off else "failed", report)
        return result

    async def _record(self, attempt: Attempt, result: RunExecuted) -> bool:
        attempt.ending = result
        while True:
            try:
                return await self.database.write(attempt.end, result)
            except DatabaseAwayError as error:
                self.database.report(error)
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)

    def _take(self, worker: ServingWorker, event: Chunk | RunExecuted | Exited) -> None:
        if isinstance(event, Chunk):
            self.attempts[event.run].add(event.event, event.data)
        elif isinstance(event, RunExecuted):
            self.attempts[event.run].settle(event)
        else:
            for attempt in (each for each in self.attempts.values() if each.worker is worker):
                attempt.settle(None)
