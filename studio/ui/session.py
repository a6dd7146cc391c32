"""One open graph: its runner, the thread on show and the selected step. Panels read it, and listen to its signals."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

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
from studio.runner.threads.moment import Moment, moment_at
from studio.runner.threads.thread import Step, Thread
from studio.runner.threads.trail import Trails
from studio.runner.threads.unstored import why_unusable
from studio.runner.why.provenance import Provenance
from studio.ui.debugging.breakpoints import Breakpoints
from studio.ui.follower import Follower
from studio.ui.pins.pinboard import Pinboard

Shading = Literal["time", "visits"]

_RECENT_PRINTS = 2_000


class Session(QObject):
    graph_changed = Signal()
    """A load has begun, or has ended either way."""
    threads_changed = Signal()
    steps_added = Signal(list)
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
        self.runner = Runner(project, graph, self._woken.emit)
        self.breakpoints = Breakpoints(self, self.runner, settings)
        self.pins = Pinboard(self, self.runner, settings)
        self.thread_on_show: Thread | None = None
        self.trails: Trails | None = None
        self.provenance: Provenance | None = None
        self.shading: Shading | None = None
        self.runs: list[RunRecord] = []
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
        self.is_closed = True
        self._settings.save()
        with self.reporting():
            self.runner.close()

    def open_thread(self, thread_id: str | None) -> None:
        """With None, the next run starts a new thread."""
        with self.reporting():
            self.show_thread(thread_id)
            self._select_latest()
        self.step_chosen.emit()

    def read_again(self) -> None:
        """Catches up with what another process has added to the thread on show."""
        if self.thread_on_show and (runs := self.runner.catalogue.runs(self.thread_on_show.id)):
            has_news = runs != self.runs or self.thread_on_show.is_behind
            self.runs = runs
            if has_news:
                self.catch_up()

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
        self._follows_run = True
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

    def show_thread(self, thread_id: str | None) -> None:
        catalogue = self.runner.catalogue
        thread = Thread(catalogue.history, thread_id) if thread_id else None
        self.thread_on_show, self.trails, self.moment = thread, Trails(thread) if thread else None, None
        self.provenance = Provenance(thread) if thread else None
        self.runs = catalogue.runs(thread_id) if thread_id else []
        self.settings.thread, self._follows_run = thread_id, True
        self.threads_changed.emit()

    def failure_after(self, step: Step) -> Failure | None:
        """What ended the thread's last run, if this is where it ended."""
        is_latest = self.thread_on_show is not None and step is self.thread_on_show.latest
        return self.runs[-1].failure if is_latest and self.runs else None

    def catch_up(self, checkpoint: str | None = None, ns: str = "") -> list[Step]:
        """Reads and returns the steps that history has gained. Selects the checkpoint, or else follows the run."""
        thread, step, added = self.thread_on_show, self.step, []
        if thread:
            if added := thread.refresh():
                self.steps_added.emit(added)
            if checkpoint in thread.steps:
                step = thread.steps[checkpoint]
            elif self._follows_run and thread.scopes.get(ns):
                step = thread.scopes[ns][-1]
        self._select(step)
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
        thread = self.settings.thread
        with self.reporting():
            self.show_thread(thread if thread and self.runner.catalogue.thread(thread) else None)
            self._select_latest()

    def _select(self, step: Step | None) -> None:
        thread, trails = self.thread_on_show, self.trails
        self.moment = moment_at(thread, trails, step, self.failure_after(step)) if thread and trails and step else None
        self.moment_changed.emit()

    def _select_latest(self) -> None:
        self._select(self.thread_on_show.latest if self.thread_on_show else None)
