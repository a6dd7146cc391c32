"""Takes a loaded worker through one run at a time. The methods stand in the order in which a run meets them.

History is written, and read for the front, on a thread of the runner's own. A run is said to have paused or ended only
once that is done, so a front never sees a halt before the steps that led to it, and never waits for the database.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Timer
from typing import TypeVar

from engine.checkpoint.claims import Holder
from engine.database import WAIT_SECONDS
from engine.worker.protocol.loading import LoadFailed, Rebuild
from engine.worker.protocol.running import (
    CallsHeld,
    MakeCall,
    Pause,
    Proceed,
    Progressed,
    RunEnded,
    RunPaused,
    Stop,
    Streamed,
)
from engine.worker.protocol.shape import NodePath
from engine.worker.protocol.wire import Event
from studio.project.project import Project
from studio.runner.bookkeeping import Entry, Job
from studio.runner.history.ownership import catalogue_for_running
from studio.runner.loader import Loader
from studio.runner.replies import Replies
from studio.runner.workers.worker import Exited

_Result = TypeVar("_Result")

_SECONDS_TO_STOP = 0.4
# A person who is watching would rather hear soon that history is locked.
_SECONDS_A_WINDOW_WAITS = 1.5


@dataclass
class LiveRun:
    job: Job
    entry: Entry
    is_with_worker: bool = False
    """It is not while its beginning or its end is being recorded."""
    running: tuple[NodePath, ...] = ()
    paused: RunPaused | None = None
    deadline: Timer | None = None
    """Set once Stop has been asked for."""
    is_pausing: bool = False
    held: CallsHeld | None = None
    replies: Replies = field(default_factory=Replies)


class Runner(Loader):
    def __init__(
        self,
        project: Project,
        graph: str | None,
        wake: Callable[[], None] | None = None,
        read_ahead: Callable[[], None] = lambda: None,
    ) -> None:
        """Both are called on other threads: `wake` when there are events to poll, and `read_ahead` before each halt."""
        super().__init__(project, graph, wake)
        self.catalogue = catalogue_for_running(project, _SECONDS_A_WINDOW_WAITS if wake else WAIT_SECONDS)
        self.is_recovering = False
        """The last load only replaces a worker that died or was killed, and is no news beside that."""
        self.live: LiveRun | None = None
        self.elsewhere: dict[str, Holder] = self.catalogue.claims.elsewhere()
        """The threads that other processes were running when a front last looked."""
        self._read_ahead = read_ahead
        self._bookkeeper = ThreadPoolExecutor(max_workers=1)
        self._next_job: Job | None = None
        self._reload_wanted = False

    @property
    def is_busy(self) -> bool:
        """A job is running, or is about to. A paused run does not count."""
        return bool(self._next_job or (self.live and not self.live.paused))

    @property
    def is_up_to_date(self) -> bool:
        """No load is under way or waiting for a run to end."""
        return not (self.is_loading or self._reload_wanted)

    def load(self) -> None:
        """A run that is under way finishes on the old code first."""
        self._reload_wanted = self.live is not None
        self.is_recovering = False
        if self.live is None:
            super().load()
        elif self.live.paused or self.live.held:
            self.stop()

    def submit(self, job: Job) -> None:
        """Starts the job as soon as it can. A paused run gives way to it, and stays in history to be continued."""
        if self.live:
            self.stop()
        elif self._worker is None and not self.is_loading:
            self.load()
        self._next_job = job
        self._start_next()

    def _start_next(self) -> None:
        job = self._next_job
        if job and self._worker and self.loaded and self.graph and not (self.live or self.is_loading):
            if self.loaded.reads_settings and self._rebuilt != (rebuild := Rebuild(job.thread, job.settings)):
                # The run is recorded with its graph's shape, so that has to be known first.
                self._rebuilt, self.is_loading = rebuild, True
                self._worker.send(rebuild)
                return
            live = LiveRun(job, Entry(self.catalogue, job, self.graph, self.loaded))
            self.live, self._next_job = live, None
            self._in_history(
                partial(live.entry.begin, self.secret_filter.redacted(job.settings)), partial(self._begin, live)
            )

    def _begin(self, live: LiveRun, job: Job | RunEnded) -> None:
        """What was asked of the run while its beginning was being recorded is passed on to the worker now."""
        if isinstance(job, RunEnded):
            self._end(live, job)
        elif self._worker and live is self.live:
            self.elsewhere.pop(job.thread, None)
            live.is_with_worker = True
            self._worker.send(job)
            if live.is_pausing:
                self.pause()
            self._pass_on_stop(live)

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
            if self.live.is_with_worker:
                self._worker.send(Pause())

    def stop(self) -> None:
        """Always works: a worker that does not come to the end of its step in time is killed."""
        self._next_job = None
        if self._worker and self.live and not self.live.deadline:
            self.live.paused = None
            self.live.deadline = Timer(_SECONDS_TO_STOP, self._worker.kill)
            self._pass_on_stop(self.live)

    def _pass_on_stop(self, live: LiveRun) -> None:
        if self._worker and live.deadline and live.is_with_worker:
            self._worker.send(Stop())
            live.deadline.start()

    def _react(self, event: Event | Exited) -> Event | None:
        live = self.live
        match event:
            case Progressed() if live and not live.paused:
                live.running = event.running
            case Streamed() if live:
                live.replies.take(event)
            case RunPaused() | CallsHeld() if live:
                self._in_history(self._read_ahead, lambda _: self._halt(live, event))
                return None
            case RunEnded():
                if live:
                    self._end(live, event)
                return None
            case Exited() if live:
                self._end(live, RunEnded("stopped") if live.deadline else event)
            case LoadFailed():
                self._next_job = None
        told = super()._react(event)
        self._start_next()
        return told

    def _halt(self, live: LiveRun, event: RunPaused | CallsHeld) -> Event | None:
        if isinstance(event, CallsHeld):
            live.held = event if event.count else None
        elif live.deadline or not live.is_with_worker:
            # The run is ending, so a front that waits for it to halt must not take this pause for that.
            return None
        else:
            live.paused, live.running, live.is_pausing = event, (), False
            if self._reload_wanted:
                self.stop()
        return event

    def _end(self, live: LiveRun, how: RunEnded | Exited) -> None:
        live.is_with_worker, live.paused = False, None
        if live.deadline:
            live.deadline.cancel()

        def record() -> RunEnded:
            ended = live.entry.end(how, live.running)
            self._read_ahead()
            return ended

        self._in_history(record, partial(self._go_on_after, live))

    def _go_on_after(self, live: LiveRun, ended: RunEnded) -> RunEnded | None:
        if live is not self.live:
            # Its worker died as it was ending, which ended it a second time.
            return None
        self.live = None
        if self._reload_wanted or self._worker is None:
            is_recovering = not (self._reload_wanted or self._next_job)
            self.load()
            self.is_recovering = is_recovering
        self._start_next()
        return ended

    def close(self) -> None:
        super().close()
        self._bookkeeper.shutdown()
        live, self.live = self.live, None
        if live:
            if live.deadline:
                live.deadline.cancel()
            live.entry.end(RunEnded("stopped"), live.running)
        self.catalogue.close()

    def _in_history(self, work: Callable[[], _Result], then: Callable[[_Result], Event | None]) -> None:
        """Work is done in the order in which it is given. `then` takes its place among the events."""
        self._bookkeeper.submit(work).add_done_callback(lambda done: self._receive(None, lambda: then(done.result())))
