"""Keeps a worker loaded with one graph, and takes it through one run at a time.

Events arrive on other threads and wait in a queue. A front calls `poll` when it is woken, or `wait` if it has nothing
else to do, and so all of the runner's state changes on the front's own thread.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from queue import SimpleQueue
from threading import Timer
from typing import Any

from engine.checkpoint.claims import Holder
from engine.database import WAIT_SECONDS
from engine.errors import ClaimLostError, HistoryError
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.inquiries import (
    Answer,
    Evaluate,
    Evaluated,
    FindHit,
    HitFound,
    Inquiry,
    TryNode,
    Unanswered,
)
from engine.worker.protocol.loading import Imported, Loaded, LoadFailed, Rebuild, Spoiled
from engine.worker.protocol.running import (
    Breakpoint,
    CallsHeld,
    EditState,
    MakeCall,
    Pause,
    Proceed,
    Progressed,
    RunEnded,
    RunPaused,
    SetBreakpoints,
    StartRun,
    Stop,
    Streamed,
)
from engine.worker.protocol.shape import NodePath
from engine.worker.protocol.wire import Event
from studio.errors import StepgraphError
from studio.project.project import Project
from studio.runner.endings import death_in_load, death_in_run, record_end
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.titles import title_for
from studio.runner.replies import Replies
from studio.runner.steering.secrecy import Secrecy
from studio.runner.threads.thread import Step
from studio.runner.workers.inquiries import Inquiries
from studio.runner.workers.requests import request_to_load
from studio.runner.workers.spare import Spare
from studio.runner.workers.worker import Exited, Worker
from studio.source.routes import with_inferred_edges

Job = StartRun | EditState

_SECONDS_TO_STOP = 0.4
# A front that asks to be woken has other things to do than to wait for a locked history.
_SECONDS_A_WINDOW_WAITS = 1.5


@dataclass
class LiveRun:
    job: Job
    id: str
    running: tuple[NodePath, ...] = ()
    paused: RunPaused | None = None
    deadline: Timer | None = None
    """Set once Stop has been asked for."""
    is_pausing: bool = False
    held: CallsHeld | None = None
    replies: Replies = field(default_factory=Replies)


@dataclass(frozen=True)
class _NotStarted:
    cause: str


def new_thread_id() -> str:
    return str(uuid.uuid4())


class Runner:
    def __init__(self, project: Project, graph: str | None, wake: Callable[[], None] | None = None) -> None:
        self.project, self.graph = project, graph
        self.interpreter = project.interpreter()
        """The interpreter of the last load."""
        self.catalogue = Catalogue(project.history, _SECONDS_A_WINDOW_WAITS if wake else WAIT_SECONDS)
        self.loaded: Loaded | None = None
        """The last graph that loaded. It stays when a later load fails."""
        self.load_failed: LoadFailed | None = None
        self.is_loading = False
        self.is_recovering = False
        """The last load only replaces a worker that died or was killed, and is no news beside that."""
        self.live: LiveRun | None = None
        self.elsewhere: dict[str, Holder] = self.catalogue.claims.elsewhere()
        """The threads that other processes were running when a front last looked."""
        self._wake = wake or (lambda: None)
        self._variables: dict[str, str] = {}
        self._events: SimpleQueue[tuple[Worker | None, Event | Exited | _NotStarted]] = SimpleQueue()
        self._worker: Worker | None = None
        self._spare = Spare(self._receive)
        self._next_job: Job | None = None
        self._reload_wanted, self._loads = False, 0
        self._rebuilt: Rebuild | None = None
        self._inquiries = Inquiries()
        self._breakpoints = SetBreakpoints([])

    @property
    def is_busy(self) -> bool:
        """A job is running, or is about to. A paused run does not count."""
        return bool(self._next_job or (self.live and not self.live.paused))

    @property
    def is_up_to_date(self) -> bool:
        """No load is under way or waiting for a run to end."""
        return not (self.is_loading or self._reload_wanted)

    @property
    def secrecy(self) -> Secrecy:
        return Secrecy(self._variables, self.loaded.context_schema if self.loaded else None)

    @property
    def wants_spare(self) -> bool:
        """One is worth its memory if it has libraries to import, or once the code is being changed."""
        return self._spare.has_libraries or self._loads > 1

    def load(self) -> None:
        """Loads the code as it is now, in a fresh worker. A run that is under way finishes on the old code first."""
        if self.live:
            self._reload_wanted = True
            if self.live.paused or self.live.held:
                self.stop()
            return
        self._dismiss_worker()
        self._loads += 1
        self.is_loading, self._reload_wanted, self.is_recovering = True, False, False
        self._rebuilt = None
        project, self.interpreter = self.project, self.project.interpreter()
        try:
            self.graph = self.graph or next(iter(project.graph_names()), None)
            request = request_to_load(project, self.graph, project.history)
            python, self._variables = project.python(), project.variables()
            self._worker = self._spare.take(python, self._variables)
        except StepgraphError as error:
            self._spare.dismiss()
            self._receive(None, LoadFailed(Failure(str(error))))
            return
        self._worker.send(request)
        self._worker.send(self._breakpoints)

    def expect_reload(self) -> None:
        """Starts the next worker now. Whatever prevents that is for the next load to report."""
        with suppress(StepgraphError):
            self._spare.prepare(self.project.python(), self.project.variables(), self.project.root)

    def submit(self, job: Job) -> None:
        """Starts the job as soon as it can. A paused run gives way to it, and stays in history to be continued."""
        if self.live:
            self.stop()
        elif self._worker is None and not self.is_loading:
            self.load()
        self._next_job = job
        self._start_next()

    def proceed(self, request: Proceed) -> None:
        if self._worker and self.live and self.live.paused:
            self.live.paused = None
            self._worker.send(request)

    def make_call(self, request: MakeCall) -> None:
        if self._worker and self.live and self.live.held:
            self._worker.send(request)

    def pause(self) -> None:
        if self._worker and self.live:
            self.live.is_pausing = True
            self._worker.send(Pause())

    def stop(self) -> None:
        """Always works: a worker that does not come to the end of its step in time is killed."""
        self._next_job = None
        if self._worker and self.live and not self.live.deadline:
            self._worker.send(Stop())
            self.live.paused, self.live.deadline = None, Timer(_SECONDS_TO_STOP, self._worker.kill)
            self.live.deadline.start()

    def set_breakpoints(self, breakpoints: Iterable[Breakpoint]) -> None:
        self._breakpoints = SetBreakpoints([asdict(each) for each in breakpoints if each.is_enabled])
        if self._worker:
            self._worker.send(self._breakpoints)

    def evaluate(
        self, thread: str, expression: str, steps: Iterable[Step], then: Callable[[Evaluated | Unanswered], object]
    ) -> None:
        """Finds a Python expression's value at each step. See `engine.worker.debugging.expressions`."""
        self.ask(Evaluate(thread, expression, [[step.ns, step.id] for step in steps]), then)

    def find_hit_before(self, thread: str, step: Step, then: Callable[[HitFound | Unanswered], object]) -> None:
        self.ask(FindHit(thread, step.ns, step.id, self._breakpoints.breakpoints), then)

    def ask(self, inquiry: Inquiry | TryNode, then: Callable[[Any], object]) -> None:
        """Leaves any run as it is. `then` is called once: with the answer, or with `Unanswered`."""
        if self._worker:
            self._inquiries.expect(then)
            self._worker.send(inquiry)
        else:
            then(Unanswered("That needs the graph's code, which is not loaded. Reload the graph."))

    def close(self) -> None:
        worker, self._wake, self._inquiries = self._worker, lambda: None, Inquiries()
        self._spare.dismiss()
        self._dismiss_worker()
        if worker:
            worker.join()
        try:
            if self.live:
                self._finish(RunEnded("stopped"))
        finally:
            self.catalogue.close()

    def poll(self) -> Iterator[Event]:
        """The events that have arrived. The runner's state is up to date with each as it is given."""
        for _ in range(self._events.qsize()):
            if event := self._take():
                yield event

    def wait(self) -> Event:
        while not (event := self._take()):
            pass
        return event

    def _receive(self, worker: Worker | None, event: Event | Exited | _NotStarted) -> None:
        if isinstance(event, Loaded):
            event = replace(event, shape=with_inferred_edges(event.shape))
        self._events.put((worker, event))
        self._wake()

    def _take(self) -> Event | None:
        worker, event = self._events.get()
        if isinstance(event, _NotStarted):
            return RunEnded("failed", Failure(event.cause))
        if worker is not self._worker:
            return None
        if isinstance(event, Exited):
            self._worker = None
            self._inquiries.give_up(f"Python {event.how}.")
            if not (self.live or self.is_loading):
                return None
            event = self._explain_exit(event)
        match event:
            case Imported():
                self._spare.imports = event.imports
                return None
            case Spoiled():
                self.load()
                return None
            case Loaded():
                self.loaded, self.load_failed, self.is_loading = event, None, False
                self.graph = self.graph or event.name
            case _ if isinstance(event, Answer):
                self._inquiries.deliver(event)
            case LoadFailed():
                self.load_failed, self.is_loading, self._next_job = event, False, None
                self._dismiss_worker()
            case Progressed() if self.live and not self.live.paused:
                self.live.running = event.running
            case Streamed() if self.live:
                self.live.replies.take(event)
            case RunPaused() if self.live and not self.live.deadline:
                self.live.paused, self.live.running, self.live.is_pausing = event, (), False
                if self._reload_wanted:
                    self.stop()
            case CallsHeld() if self.live:
                self.live.held = event if event.count else None
            case RunEnded() if not self.live:
                return None
            case RunEnded():
                try:
                    self._finish(event)
                except HistoryError as error:
                    event = replace(event, failure=event.failure or Failure(str(error)))
                if self._reload_wanted or self._worker is None:
                    is_recovering = not (self._reload_wanted or self._next_job)
                    self.load()
                    self.is_recovering = is_recovering
        self._start_next()
        return event

    def _start_next(self) -> None:
        job = self._next_job
        if job and self._worker and self.loaded and self.graph and not (self.live or self.is_loading):
            if self.loaded.reads_settings and self._rebuilt != (rebuild := Rebuild(job.thread, job.settings)):
                # The run is recorded with its graph's shape, so that has to be known first.
                self._rebuilt, self.is_loading = rebuild, True
                self._worker.send(rebuild)
                return
            self._next_job = None
            shape, version = self.loaded.shape, self.loaded.code_version
            has_input = isinstance(job, StartRun) and bool(job.input)
            kept = self.secrecy.kept(job.settings)
            try:
                claim = self.catalogue.claims.take(job.thread)
                run = self.catalogue.begin_run(
                    job.thread, self.graph, title_for(job), shape, version, has_input=has_input, settings=kept
                )
            except HistoryError as error:
                self.catalogue.claims.release(job.thread)
                self._receive(None, _NotStarted(str(error)))
                return
            self.elsewhere.pop(job.thread, None)
            self.live = LiveRun(job, run)
            self._worker.send(replace(job, claim=claim, settings=replace(job.settings, withheld=kept.withheld)))

    def _finish(self, ended: RunEnded) -> None:
        live, self.live = self.live, None
        assert live
        if live.deadline:
            live.deadline.cancel()
        try:
            # A thread that was taken over is for its new holder to describe.
            with suppress(ClaimLostError):
                record_end(self.catalogue, live.job.thread, live.id, ended, had_begun=bool(live.running))
        finally:
            self.catalogue.claims.release(live.job.thread)

    def _explain_exit(self, exited: Exited) -> LoadFailed | RunEnded:
        if self.live is None:
            return death_in_load(exited)
        if self.live.deadline:
            return RunEnded("stopped")
        assert self.loaded
        return death_in_run(exited, self.catalogue, self.live.job.thread, self.live.running, self.loaded.shape)

    def _dismiss_worker(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker = None
            self._inquiries.give_up(self.load_failed.failure.message if self.load_failed else "The code has changed.")
