"""One open graph: its runner, the thread on show and the selected step. Panels read it, and listen to its signals.

It shows a mirror of history, so that drawing never waits for the database. `in_history` is the way to the real one.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engine.checkpoint.claims import Holder
from engine.errors import HistoryError
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.inquiries import HitFound
from engine.worker.protocol.running import Hit, Printed, Proceed
from engine.worker.protocol.settings import RunSettings
from studio.project.project import Project
from studio.project.settings import GraphSettings, ProjectSettings
from studio.runner.bookkeeping import Job
from studio.runner.history.records import RunRecord, run_that_made
from studio.runner.runner import LiveRun, Runner
from studio.runner.threads.mirror import Listing, Mirror
from studio.runner.threads.moment import Moment, moment_at
from studio.runner.threads.thread import Step, Thread
from studio.runner.threads.unstored import why_unusable
from studio.runner.why.provenance import Provenance
from studio.ui.background import Background
from studio.ui.debugging.breakpoints import Breakpoints
from studio.ui.follower import Follower
from studio.ui.pins.pinboard import Pinboard

Shading = Literal["time", "visits"]
_Result = TypeVar("_Result")

_RECENT_PRINTS = 2_000


class Session(QObject):
    graph_changed = Signal()
    """A load has begun, or has ended either way."""
    threads_changed = Signal()
    steps_added = Signal()
    moment_changed = Signal()
    """The thread, the selected step, or what the run is doing."""
    step_chosen = Signal()
    """The person, not a run, picked the thread or the step."""
    run_halted = Signal()
    call_held = Signal()
    printed = Signal(list)
    streamed = Signal()
    """The live run's replies have changed."""
    refused = Signal(str)
    misanswered = Signal(str, object)
    """A question's id, and the fault in the answer that it was given."""
    _woken = Signal()

    def __init__(self, project: Project, graph: str | None, settings: ProjectSettings) -> None:
        super().__init__()
        self.project, self._settings = project, settings
        self.runner = Runner(project, graph, self._woken.emit, self._read_ahead)
        self.breakpoints = Breakpoints(self, self.runner, settings)
        self.pins = Pinboard(self, self.runner, settings)
        self.listing = Listing()
        self._threads_told = self.listing.threads
        self._mirror: Mirror | None = None
        self._wanted: Mirror | None = None
        self._background = Background(self)
        self.shading: Shading | None = None
        self.moment: Moment | None = None
        self.recent_prints: deque[Printed] = deque(maxlen=_RECENT_PRINTS)
        self.run_settings = RunSettings()
        self._follows_run = True
        self.found = HitFound()
        self._restored_graph: str | None = None
        self.is_closed = False
        self._follower = Follower(self)
        self._woken.connect(self._follower.take_events, Qt.ConnectionType.QueuedConnection)

    @property
    def settings(self) -> GraphSettings:
        return self._settings.of(self.runner.graph) if self.runner.graph else GraphSettings()

    @property
    def thread_on_show(self) -> Thread | None:
        return self._mirror.thread if self._mirror else None

    @property
    def opening(self) -> str | None:
        """The thread that is being read, to take the place of the one on show."""
        return self._wanted.thread.id if self._wanted else None

    @property
    def runs(self) -> list[RunRecord]:
        return self._mirror.runs if self._mirror else []

    @property
    def provenance(self) -> Provenance | None:
        return self._mirror.provenance if self._mirror else None

    @property
    def is_history_slow(self) -> bool:
        return self._background.is_overdue

    @property
    def step(self) -> Step | None:
        return self.moment.step if self.moment else None

    @property
    def live(self) -> LiveRun | None:
        """The run under way, if it is of the thread on show."""
        live = self.runner.live
        return live if live and self.thread_on_show and live.job.thread == self.thread_on_show.id else None

    @property
    def holder(self) -> Holder | None:
        """The other process that is running the thread on show."""
        return self.runner.elsewhere.get(self.thread_on_show.id) if self.thread_on_show else None

    @property
    def is_paused_here(self) -> bool:
        return bool(self.live and self.live.paused and self.step and self.live.paused.checkpoint == self.step.id)

    @property
    def older_run(self) -> RunRecord | None:
        """The run that made the selected step, if the code has changed since."""
        run, loaded = run_that_made(self.runs, self.step.id) if self.step else None, self.runner.loaded
        return (
            run if run and (self.runner.load_failed or (loaded and run.code_version != loaded.code_version)) else None
        )

    @property
    def hit(self) -> Hit | None:
        """The breakpoint that brought a run, or a search backwards, to the selected step."""
        if self.is_paused_here and self.live and self.live.paused:
            return self.live.paused.hit
        return self.found.hit if self.step and self.step.id == self.found.checkpoint else None

    def start(self) -> None:
        self.reload()
        if self.runner.graph:
            self._restore()

    def reload(self) -> None:
        self.runner.load()
        self.graph_changed.emit()

    def note_load(self) -> None:
        """A load has ended, either way."""
        # A lone file's graph has no name until it has loaded.
        if self.thread_on_show is None and self._restored_graph != self.runner.graph:
            self._restore()
        self._settings.graph = self.runner.graph
        if self.runner.wants_spare:
            self.runner.expect_reload()
        self.pins.check()
        self.graph_changed.emit()
        self.moment_changed.emit()

    def close(self) -> None:
        self.is_closed, self._wanted = True, None
        self._settings.save()
        self._background.close()
        with self.reporting():
            self.runner.close()

    def open_thread(self, thread_id: str | None, at: str = "") -> None:
        """With None, the next run starts a new thread. `at` is a checkpoint, whose outcome is then selected."""
        self._open(thread_id, at, self.step_chosen.emit)

    def begin_thread(self, thread_id: str) -> None:
        """Shows one that has yet to be run."""
        self._show(Mirror(self.runner.catalogue, thread_id))

    def select(self, step: Step) -> None:
        self._follows_run = not step.children
        with self.reporting():
            self._select(step)
        self.step_chosen.emit()

    def shade(self, by: Shading | None) -> None:
        self.shading = by
        self.moment_changed.emit()

    def submit(self, job: Job) -> None:
        if cause := self._would_be_in_vain(job):
            self.refused.emit(cause)
            return
        self._follows_run, self._wanted = True, None
        self.recent_prints.clear()
        self.found = HitFound()
        with self.reporting():
            self.runner.submit(job)
            self._follower.note_job()
        self._settings.save()
        self.moment_changed.emit()

    def proceed(self, request: Proceed) -> None:
        self._follows_run = True
        self.runner.proceed(request)
        self.moment_changed.emit()

    def pause(self) -> None:
        self.runner.pause()
        self.moment_changed.emit()

    def stop(self) -> None:
        self.runner.stop()
        self.moment_changed.emit()

    def failure_after(self, step: Step) -> Failure | None:
        """What ended the thread's last run, if this is where it ended."""
        is_latest = self.thread_on_show is not None and step is self.thread_on_show.latest
        return self.runs[-1].failure if is_latest and self.runs else None

    def in_history(self, work: Callable[[], _Result], then: Callable[[_Result], object] = lambda _: None) -> None:
        """Does the work and then `read` on another thread, in the order given. A failure is reported."""

        def work_and_read() -> _Result:
            result = work()
            self.read()
            return result

        def deliver(result: _Result) -> None:
            with self.reporting():
                then(result)

        self._background.hurry(work_and_read, deliver, self.refused.emit)

    def read(self) -> None:
        """Not for the window's thread. What it finds is shown at the next `catch_up`."""
        mirror = self._mirror
        self.listing.read(self.runner.catalogue, self.runner.graph)
        if mirror:
            mirror.read()

    def catch_up(self, checkpoint: str | None = None, ns: str = "") -> list[Step]:
        """Takes in and returns the steps that have been read. Selects the checkpoint, or else follows the run."""
        step, added = self.step, []
        if mirror := self._mirror:
            thread, had_run = mirror.thread, bool(mirror.runs)
            if added := mirror.take_in():
                self.steps_added.emit()
            if checkpoint in thread.steps:
                step = thread.steps[checkpoint]
            elif self._follows_run and thread.scopes.get(ns):
                step = thread.scopes[ns][-1]
            if had_run and not (mirror.runs or self.live or self.opening):
                # Another process has deleted it.
                self.open_thread(None)
                return []
        self._select(step)
        return added

    def show_news(self) -> list[Step]:
        """Catches up, if there is anything to catch up with."""
        paused = self.live and self.live.paused
        # Parallel subgraphs go on to their next step after one of them has paused.
        added = self.catch_up(ns=paused.ns if paused else "") if self._mirror and self._mirror.has_news else []
        if self._threads_told is not self.listing.threads:
            self._threads_told = self.listing.threads
            self._announce_thread()
        return added

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except HistoryError as error:
            self.refused.emit(str(error))

    def _would_be_in_vain(self, job: Job) -> str | None:
        """Only a paused run has the values that history could not store, and starting a job ends that run."""
        thread, paused = self.thread_on_show, self.runner.live and self.runner.live.paused
        if thread and paused and job.checkpoint in thread.steps and job.checkpoint != paused.checkpoint:
            return why_unusable(thread, thread.steps[job.checkpoint])
        return None

    def _restore(self) -> None:
        self._restored_graph = self.runner.graph
        self.pins.restore()
        self.breakpoints.restore()
        self._open(self.settings.thread, "", lambda: None)

    def _open(self, thread_id: str | None, at: str, then: Callable[[], None]) -> None:
        mirror = self._wanted = Mirror(self.runner.catalogue, thread_id) if thread_id else None

        def is_wanted() -> bool:
            return self._wanted is mirror

        def show(_: object) -> None:
            if is_wanted():
                self._show(mirror if mirror and (mirror.runs or mirror.thread.steps) else None, at)
                then()
                # A run may have moved on meanwhile.
                self.in_history(lambda: None, lambda _: self.show_news())

        def give_up(cause: str) -> None:
            if is_wanted():
                self._wanted = None
                self._announce_thread()
                self.refused.emit(cause)

        if mirror is None:
            show(None)
            return
        self._background.hurry(lambda: (mirror.open(is_wanted), self.read()), show, give_up)
        if self.opening:
            self._announce_thread()

    def _show(self, mirror: Mirror | None, at: str = "") -> None:
        self._mirror, self._wanted, self.moment = mirror, None, None
        self.settings.thread = mirror.thread.id if mirror else None
        asked_for = mirror.thread.steps.get(at) if mirror else None
        step = (asked_for.outcome or asked_for) if asked_for else mirror.thread.latest if mirror else None
        self._follows_run = not (step and step.children)
        self.threads_changed.emit()
        with self.reporting():
            self._select(step)

    def _announce_thread(self) -> None:
        self.threads_changed.emit()
        self.moment_changed.emit()

    def _read_ahead(self) -> None:
        try:
            self.read()
        except HistoryError as error:
            self._background.post(partial(self.refused.emit, str(error)))

    def _select(self, step: Step | None) -> None:
        mirror = self._mirror
        self.moment = (
            moment_at(mirror.thread, mirror.trails, step, self.failure_after(step)) if mirror and step else None
        )
        self.moment_changed.emit()
