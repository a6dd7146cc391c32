"""One go at a run, by the server that holds its thread's claim: how it is recorded as it begins and as it ends."""

import json
from dataclasses import replace

from engine.worker.protocol import Failure, RunCarried, RunEnded, StartRun
from engine.worker.served import ServedGraph
from studio.runner.catalogue import Catalogue
from studio.runner.housekeeping import forgetting_steps
from studio.runner.serving.feed import NUMBERS_IN_AN_ATTEMPT, Feed, RunEvent
from studio.runner.serving.marks import going_back_to, has_moved, mark_of
from studio.runner.serving.queue import RunQueue, RunStatus, ServedRun
from studio.runner.serving.worker import ServingWorker
from studio.runner.titles import title_for

_RELAY = "the database"
# The run itself may be what brings the database down.
_MOST_ATTEMPTS_CUT_OFF = 10


class Attempt:
    def __init__(self, catalogue: Catalogue, queue: RunQueue, run: ServedRun, feed: Feed) -> None:
        self._catalogue, self._history, self._queue = catalogue, catalogue.history, queue
        self.run, self.feed = run, feed
        self.worker: ServingWorker | None = None
        self.cancelled_at: float | None = None
        self._number = (run.attempt + 1) * NUMBERS_IN_AN_ATTEMPT
        if run.is_relayed:
            feed.readers[_RELAY] = self._number

    @property
    def is_overtaken(self) -> bool:
        """Since the run was lost, somebody has gone on with its thread in a window or on the command line."""
        record = self.run.record
        later = (each for each in self._catalogue.runs(self.run.thread) if each.id > record) if record else ()
        return any(each.status != "running" for each in later)

    @property
    def has_moved(self) -> bool:
        """This attempt or an earlier one has saved something, and so has taken the run's input."""
        return bool(self.run.mark and has_moved(self._history, self.run.thread, self.run.mark))

    def begin(self, graph: ServedGraph, losses: int) -> bool:
        """False if the run has just been cancelled."""
        run, catalogue = self.run, self._catalogue
        has_input = "input" in run.call and not self.has_moved
        title = title_for(StartRun(run.thread, input=[run.call.get("input")]))
        mark = run.mark or mark_of(self._history, run.thread)
        if run.record:
            catalogue.end_run(run.thread, run.record, "stopped", None)
        record = catalogue.begin_run(
            run.thread, run.graph, title, graph.shape, graph.code_version, has_input=has_input, settings=run.settings
        )
        self.run = run = replace(
            run, status="running", attempt=run.attempt + 1, losses=losses, mark=mark, record=record
        )
        change = self._queue.change(
            run, status=run.status, attempt=run.attempt, losses=losses, mark=mark, record=record
        )
        if not self._history.write_to(run.thread, [change]):
            catalogue.drop_run(run.thread, record)
            return False
        self.add("metadata", json.dumps({"run_id": run.id, "attempt": run.attempt}))
        return True

    def add(self, name: str, data: str) -> None:
        self._number += 1
        self.feed.add(RunEvent(self._number, name, data))

    def relay(self) -> None:
        if events := self.feed.unread_by(_RELAY):
            self._history.write_to(self.run.thread, self._queue.relaying(self.run, events))
            self.feed.readers[_RELAY] = events[-1].number

    def fail(self, kind: str, message: str) -> None:
        error = json.dumps({"error": kind, "message": message})
        self.end(RunCarried(self.run.id, RunEnded("failed", Failure(message)), error=error))

    def end(self, carried: RunCarried) -> None:
        """If the database is away, this may be called again."""
        run, ended = self.run, carried.ended
        standing = self._queue.standings([run.id]).get(run.id)
        if standing and standing.is_relayed:
            self.relay()
        if carried.is_cut_off and run.attempt < _MOST_ATTEMPTS_CUT_OFF:
            return self.hand_back()
        # A run that reached its end has succeeded, however near a cancel came.
        if standing and standing.cancel == "rollback" and ended.status == "stopped":
            self._roll_back()
        else:
            if run.record and self.has_moved:
                self._catalogue.end_run(run.thread, run.record, ended.status, ended.failure)
            elif run.record:
                # It was refused or cancelled before it changed anything, so the thread stands as it did.
                self._catalogue.drop_run(run.thread, run.record)
            self._record(carried)
        self.feed.end(carried.output, carried.error)

    def _record(self, carried: RunCarried) -> None:
        run, latest = self.run, self._history.find(self.run.thread, "")
        status: RunStatus = (
            "error" if carried.error else "interrupted" if carried.ended.status == "stopped" else "success"
        )
        ending = self._queue.change(
            run,
            status=status,
            error=carried.error,
            ended_at=latest and latest.checkpoint.id,
            output=(carried.output or "{}") if run.is_stateless else None,
        )
        self._history.write_to(run.thread, [ending, *(forgetting_steps(run.thread) if run.is_stateless else ())])

    def _roll_back(self) -> None:
        run = self.run
        undoing = going_back_to(run.thread, run.mark) if run.mark and not self.is_overtaken else []
        self._history.write_to(run.thread, [*undoing, *self._queue.deleting(run.id)])
        self._catalogue.drop_run(run.thread, run.record or "")

    def hand_back(self) -> None:
        """For a server that is shutting down, or was cut off. The run is not charged with a loss."""
        self._catalogue.end_run(self.run.thread, self.run.record or "", "stopped", None)
        self._history.write_to(self.run.thread, [self._queue.change(self.run, status="pending")])
