"""One attempt at a run, by the server that holds its thread's claim: how it is recorded as it begins and as it ends."""

import json
from asyncio import Future
from dataclasses import replace

from engine.checkpoint.masks import masked
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.running import RunEnded, StartRun
from engine.worker.protocol.serving import RunExecuted, ServedGraph
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.housekeeping import forgetting_steps
from studio.runner.history.titles import title_for
from studio.runner.serving.feed import NUMBERS_IN_AN_ATTEMPT, Feed, RunEvent
from studio.runner.serving.marks import going_back_to, has_moved, mark_of
from studio.runner.serving.queue import RunQueue, RunStatus, ServedRun
from studio.runner.serving.worker import ServingWorker

_RELAY = "the database"
# The run itself may be what brings the database down.
_MOST_ATTEMPTS_CUT_OFF = 10


class Attempt:
    """Its methods that use the database are called off the event loop, and so add nothing to its feed."""

    def __init__(
        self, catalogue: Catalogue, queue: RunQueue, run: ServedRun, feed: Feed, worker: ServingWorker
    ) -> None:
        self._catalogue, self._history, self._queue = catalogue, catalogue.history, queue
        self.run, self.feed, self.worker = run, feed, worker
        self.claim, self.losses, self.is_relayed = "", run.all_losses, run.is_relayed
        self.reply: Future[RunExecuted | None] | None = None
        """The worker's, which is None if that dies."""
        self.ending: RunExecuted | None = None
        self.cancelled_at: float | None = None
        self._number = (run.attempt + 1) * NUMBERS_IN_AN_ATTEMPT

    @property
    def is_in_worker(self) -> bool:
        return bool(self.reply and not self.reply.done())

    def is_overtaken(self) -> bool:
        """Since the run was lost, somebody has gone on with its thread in a window or on the command line."""
        record = self.run.record
        later = (each for each in self._catalogue.runs(self.run.thread) if each.id > record) if record else ()
        return any(each.status != "running" for each in later)

    def has_moved(self) -> bool:
        """This attempt or an earlier one has saved something, and so has taken the run's input."""
        return bool(self.run.mark and has_moved(self._history, self.run.thread, self.run.mark))

    def begin(self, graph: ServedGraph) -> bool:
        """False if the run has just been cancelled."""
        run, catalogue, losses = self.run, self._catalogue, self.losses
        has_input = "input" in run.call and not self.has_moved()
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
        return True

    def announce(self) -> None:
        if self.is_relayed:
            self.feed.readers[_RELAY] = self._number
        self.add("metadata", json.dumps({"run_id": self.run.id, "attempt": self.run.attempt}))

    def add(self, name: str, data: str) -> None:
        self._number += 1
        self.feed.add(RunEvent(self._number, name, data))

    def settle(self, result: RunExecuted | None) -> None:
        if self.reply and not self.reply.done():
            self.reply.set_result(result)

    def unrelayed(self) -> list[RunEvent]:
        self.feed.readers.setdefault(_RELAY, 0)
        return self.feed.unread_by(_RELAY)

    def relay(self, events: list[RunEvent]) -> None:
        self._history.write_to(self.run.thread, self._queue.relaying(self.run, events))
        self.feed.readers[_RELAY] = events[-1].number

    def failure(self, kind: str, message: str) -> RunExecuted:
        error = json.dumps({"error": kind, "message": message})
        return RunExecuted(self.run.id, RunEnded("failed", Failure(message)), error=error)

    def end(self, result: RunExecuted) -> bool:
        """False if the run is to go on in another attempt, or has ended already. An outage has it called again."""
        run, ended = self.run, result.ended
        state = self._queue.states_of([run.id]).get(run.id)
        if state is None or state.status not in ("pending", "running"):
            return False
        if state.is_relayed and (events := self.unrelayed()):
            self.relay(events)
        if result.is_cut_off and run.attempt < _MOST_ATTEMPTS_CUT_OFF:
            self._hand_back()
            return False
        # A run that reached its end has succeeded, however near a cancel came.
        if state.cancel == "rollback" and ended.status == "stopped":
            self._roll_back()
        else:
            if run.record and self.has_moved():
                self._catalogue.end_run(run.thread, run.record, ended.status, ended.failure)
            elif run.record:
                # It was refused or cancelled before it changed anything, so the thread stands as it did.
                self._catalogue.drop_run(run.thread, run.record)
            self._record(result)
        return True

    def leave(self) -> None:
        """For a server that is shutting down."""
        if self.ending:
            self.end(self.ending)
        elif self.claim:
            self._hand_back()

    def _record(self, result: RunExecuted) -> None:
        run, latest = self.run, self._history.find(self.run.thread, "")
        status: RunStatus = "interrupted" if result.ended.status == "stopped" else "success"
        ending = self._queue.change(
            run,
            status="error" if result.error else status,
            error=result.error,
            ended_at=latest and latest.checkpoint.id,
            output=masked(result.output or "{}") if run.is_stateless else None,
        )
        self._history.write_to(run.thread, [ending, *(forgetting_steps(run.thread) if run.is_stateless else ())])

    def _roll_back(self) -> None:
        run = self.run
        undoing = going_back_to(run.thread, run.mark) if run.mark and not self.is_overtaken() else []
        self._history.write_to(run.thread, [*undoing, *self._queue.deleting(run.id)])
        self._catalogue.drop_run(run.thread, run.record or "")

    def _hand_back(self) -> None:
        """The run is not charged with a loss."""
        self._catalogue.end_run(self.run.thread, self.run.record or "", "stopped", None)
        self._history.write_to(self.run.thread, [self._queue.change(self.run, status="pending")])
