"""The half of a session that only looks: the list of threads, the thread on show and the selected step.

It shows a mirror of history, so that drawing never waits for the database. `in_history` is the way to the real one.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from engine.errors import HistoryError
from engine.worker.protocol.faults import Failure
from studio.project.project import Project
from studio.project.settings import GraphSettings, ProjectSettings
from studio.runner.history.records import RunRecord
from studio.runner.runner import LiveRun, Runner
from studio.runner.threads.mirror import Mirror, ThreadList
from studio.runner.threads.moment import Moment, moment_at
from studio.runner.threads.thread import Step, Thread
from studio.runner.why.mistakes import Sighting
from studio.runner.why.provenance import Provenance
from studio.ui.background import Background

_Result = TypeVar("_Result")


class Viewer(QObject):
    threads_changed = Signal()
    steps_added = Signal()
    moment_changed = Signal()
    """The thread, the selected step, or what the run is doing."""
    step_chosen = Signal()
    """The person, not a run, picked the thread or the step."""
    refused = Signal(str)
    withdrawn = Signal(str)
    """Refusals that begin with these words no longer hold."""
    _woken = Signal()

    def __init__(self, project: Project, graph: str | None, settings: ProjectSettings) -> None:
        super().__init__()
        self.project, self._settings = project, settings
        self.runner = Runner(project, graph, self._woken.emit, self._read_ahead)
        self.listing = ThreadList()
        self.moment: Moment | None = None
        self.is_closed = False
        self.is_behind = False
        """The thread on show may lack its last steps, so a run from what seems to be its end could fork it."""
        self._threads_told = self.listing.threads
        self._mirror: Mirror | None = None
        self._wanted: Mirror | None = None
        self._follows_run = True
        self._background, self._endings = Background(self), ExitStack()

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
    def is_current(self) -> bool:
        """What is on show is the thread that was asked for, as far as it has come."""
        return not (self.opening or self.is_behind)

    @property
    def runs(self) -> list[RunRecord]:
        return self._mirror.runs if self._mirror else []

    @property
    def is_last_run_open(self) -> bool:
        """As history had it when it was last read. A paused run is open too."""
        return bool(self.runs) and self.runs[-1].status == "running"

    @property
    def provenance(self) -> Provenance | None:
        return self._mirror.provenance if self._mirror else None

    @property
    def sightings(self) -> list[Sighting]:
        return self._mirror.sightings if self._mirror else []

    @property
    def is_history_slow(self) -> bool:
        return not self._background.is_idle

    @property
    def step(self) -> Step | None:
        return self.moment.step if self.moment else None

    @property
    def live(self) -> LiveRun | None:
        """The run under way, if it is of the thread on show."""
        live = self.runner.live
        return live if live and self.thread_on_show and live.job.thread == self.thread_on_show.id else None

    def open_thread(self, thread_id: str | None, at: str = "") -> None:
        """With None, the next run starts a new thread. `at` is a checkpoint, whose outcome is then selected."""
        self._open(thread_id, at, self.step_chosen.emit)

    def begin_thread(self, thread_id: str) -> None:
        """Shows one that has yet to be run."""
        self._show(self.mirror_of(thread_id))

    def mirror_of(self, thread_id: str) -> Mirror:
        return Mirror(self.runner.catalogue, thread_id, self._endings)

    def select(self, step: Step) -> None:
        self._follows_run = not step.children
        self._select(step)
        self.step_chosen.emit()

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

    def failure_after(self, step: Step) -> Failure | None:
        """What ended the thread's last run, if this is where it ended."""
        is_latest = self.thread_on_show is not None and step is self.thread_on_show.latest
        return self.runs[-1].failure if is_latest and self.runs else None

    def refresh(self) -> None:
        """Reads the list of threads and the thread on show, and shows whatever is new."""
        self.in_history(self.read, self._show_what_was_read)

    def in_history(
        self,
        work: Callable[[], _Result],
        then: Callable[[_Result], object],
        refuse: Callable[[str], object] | None = None,
    ) -> None:
        """Work is done on another thread, in the order given. Later work for the same `then` takes its place."""
        self._background.run_eagerly(work, then, refuse or self.refused.emit)

    def read(self, *, expects_steps: bool = True) -> None:
        """Not for the window's thread. What it finds is shown at the next `catch_up`."""
        mirror, before = self._mirror, self.listing.threads
        self.listing.read(self.runner.catalogue, self.runner.graph)
        if mirror and (expects_steps or self.listing.threads is not before):
            mirror.read()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except HistoryError as error:
            self.refused.emit(str(error))

    def close(self) -> None:
        self.is_closed, self._wanted = True, None
        self._background.close(finishes_all=True)
        self.runner.close()
        self._endings.close()

    def _open(self, thread_id: str | None, at: str, then: Callable[[], None]) -> None:
        mirror = self._wanted = self.mirror_of(thread_id) if thread_id else None

        def is_wanted() -> bool:
            return self._wanted is mirror

        def read(mirror: Mirror) -> None:
            mirror.open(is_wanted)
            self.read(expects_steps=False)

        def show(_: object) -> None:
            if is_wanted():
                self._show(mirror if mirror and (mirror.runs or mirror.thread.steps) else None, at)
                then()
                self.refresh()

        def give_up(cause: str) -> None:
            if is_wanted():
                self._wanted = None
                self._announce_thread()
                self.refused.emit(cause)

        if mirror is None:
            show(None)
            return
        self._background.run_eagerly(partial(read, mirror), show, give_up)
        if self.opening:
            self._announce_thread()

    def _show(self, mirror: Mirror | None, at: str = "") -> None:
        self._mirror, self._wanted, self.moment = mirror, None, None
        # A run may have moved on since the mirror was read.
        self.is_behind = self.is_last_run_open
        thread = self.thread_on_show
        self.settings.thread = thread.id if thread else None
        step = thread.latest if thread else None
        if thread and (asked_for := thread.steps.get(at)):
            step = asked_for.outcome or asked_for
        self._follows_run = not (step and step.children)
        self.threads_changed.emit()
        self._select(step)

    def _show_what_was_read(self, _: None) -> None:
        was_behind, self.is_behind = self.is_behind, False
        self.show_news()
        if was_behind:
            self.moment_changed.emit()

    def _announce_thread(self) -> None:
        self.threads_changed.emit()
        self.moment_changed.emit()

    def _read_ahead(self) -> None:
        try:
            self.read()
        except HistoryError as error:
            # Set here, on the runner's thread, so that it holds by the time that the halt is shown.
            self.is_behind = True
            self._background.post(partial(self.refused.emit, str(error)))

    def _select(self, step: Step | None) -> None:
        mirror = self._mirror
        self.moment = None
        if mirror and step:
            with self.reporting():
                self.moment = moment_at(mirror.thread, mirror.trails, step, self.failure_after(step))
        self.moment_changed.emit()
