"""One open graph: loads it and runs it, and as a `Viewer` shows its threads. Panels read it, and hear its signals."""

from collections import deque
from typing import Literal

from PySide6.QtCore import Qt, Signal

from engine.checkpoint.claims import Holder
from engine.worker.protocol.inquiries import HitFound
from engine.worker.protocol.running import Hit, Printed, Proceed
from engine.worker.protocol.settings import RunSettings
from studio.project.project import Project
from studio.project.settings import ProjectSettings
from studio.runner.bookkeeping import Job
from studio.runner.history.records import RunRecord, run_that_made
from studio.runner.threads.unstored import why_unusable
from studio.ui.debugging.breakpoints import Breakpoints
from studio.ui.follower import Follower
from studio.ui.pins.pin_set import PinSet
from studio.ui.viewer import Viewer

Shading = Literal["time", "visits"]

_RECENT_PRINTS = 2_000


class Session(Viewer):
    graph_changed = Signal()
    """A load has begun, or has ended either way."""
    run_halted = Signal()
    call_held = Signal()
    printed = Signal(list)
    streamed = Signal()
    """The live run's replies have changed."""
    misanswered = Signal(str, object)
    """A question's id, and the fault in the answer that it was given."""

    def __init__(self, project: Project, graph: str | None, settings: ProjectSettings) -> None:
        super().__init__(project, graph, settings)
        self.breakpoints = Breakpoints(self, self.runner, settings)
        self.pins = PinSet(self, self.runner, settings)
        self.shading: Shading | None = None
        self.recent_prints: deque[Printed] = deque(maxlen=_RECENT_PRINTS)
        self.run_settings = RunSettings()
        self.found = HitFound()
        self._restored_graph: str | None = None
        self._follower = Follower(self)
        self._woken.connect(self._follower.take_events, Qt.ConnectionType.QueuedConnection)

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
        self._settings.save()
        super().close()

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
