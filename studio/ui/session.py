"""One open graph: its runner, the thread on show and the selected step. Panels read it, and listen to its signals."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.checkpoint.claims import Holder
from engine.errors import HistoryError
from engine.worker.protocol import (
    Breakpoint,
    CallMode,
    CallsHeld,
    EditState,
    Event,
    Failure,
    Hit,
    HitFound,
    Loaded,
    LoadFailed,
    Pace,
    Printed,
    Proceed,
    Progressed,
    RunEnded,
    RunPaused,
    StartRun,
    Streamed,
)
from engine.worker.run_settings import RunSettings
from engine.worker.shape import NodePath
from studio.project.project import Project
from studio.project.settings import GraphSettings, ProjectSettings
from studio.runner.calls import mode_after
from studio.runner.catalogue import RunRecord, run_that_made
from studio.runner.moment import Moment, moment_at
from studio.runner.origins import Origins
from studio.runner.runner import Job, LiveRun, Runner, new_thread_id
from studio.runner.thread import Step, Thread
from studio.runner.trail import Trails
from studio.runner.unstored import why_unusable
from studio.ui.pins.pinboard import Pinboard

Shading = Literal["time", "visits"]

_RECENT_PRINTS = 2_000
# A run is drawn soon enough to show any node that takes a tenth of a second, but not so soon that a quick step is drawn
# twice. One that races is drawn less often: nobody can follow it, and the drawing would cost more than the run.
_GLANCE_MILLISECONDS, _RACING_GLANCE_MILLISECONDS = 50, 200
_RACING_STEPS = 8


class Session(QObject):
    graph_changed = Signal()
    """A load has begun, or has ended either way."""
    threads_changed = Signal()
    steps_added = Signal(list)
    moment_changed = Signal()
    """The thread, the selected step, or what the run is doing."""
    step_chosen = Signal()
    """The person, not a run, picked the thread or the step."""
    breakpoints_changed = Signal()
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
        self.pins = Pinboard(self, self.runner, settings)
        self.thread_on_show: Thread | None = None
        self.trails: Trails | None = None
        self.origins: Origins | None = None
        self.shading: Shading | None = None
        self.runs: list[RunRecord] = []
        self.moment: Moment | None = None
        self.recent_prints: deque[Printed] = deque(maxlen=_RECENT_PRINTS)
        self.run_settings = RunSettings()
        self._follows_run = True
        self._job: Job | None = None
        self.found = HitFound()
        self._restored_graph: str | None = None
        self.is_closed = False
        self._glance = QTimer(self, singleShot=True, interval=_GLANCE_MILLISECONDS)
        self._glance.timeout.connect(self._follow_run)
        self._woken.connect(self._take_events, Qt.ConnectionType.QueuedConnection)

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

    def close(self) -> None:
        self.is_closed = True
        self._settings.save()
        with self.reporting():
            self.runner.close()

    def open_thread(self, thread_id: str | None) -> None:
        """With None, the next run starts a new thread."""
        with self.reporting():
            self._show_thread(thread_id)
            self._select_latest()
        self.step_chosen.emit()

    def read_again(self) -> None:
        """Catches up with what another process has added to the thread on show."""
        if self.thread_on_show and (runs := self.runner.catalogue.runs(self.thread_on_show.id)):
            has_news = runs != self.runs or self.thread_on_show.is_behind
            self.runs = runs
            if has_news:
                self._catch_up()

    def select(self, step: Step) -> None:
        self._follows_run = not step.children
        with self.reporting():
            self._select(step)
        self.step_chosen.emit()

    def toggle_breakpoint(self, node: NodePath) -> None:
        """Removes those before the node, whatever their conditions, or else adds one."""
        now = self.settings.breakpoints
        others = [each for each in now if (each.kind, each.node) != ("before", node)]
        self.set_breakpoints(others if others != now else [*now, Breakpoint("before", node)])

    def replace_breakpoint(self, old: Breakpoint | None, new: Breakpoint | None) -> None:
        self.set_breakpoints(
            filter(None, (new if each == old else each for each in (*self.settings.breakpoints, None)))
        )

    def set_breakpoints(self, breakpoints: Iterable[Breakpoint]) -> None:
        self.settings.breakpoints = list(dict.fromkeys(breakpoints))
        self._settings.save()
        self.runner.set_breakpoints(self.settings.breakpoints)
        self.breakpoints_changed.emit()

    def shade(self, by: Shading | None) -> None:
        self.shading = by
        self.moment_changed.emit()

    def run_input(self, input: Any, pace: Pace, until: NodePath = ()) -> None:
        """Starts a run: in a new thread, or at the end of the selected branch."""
        self.settings.input = input
        if self.thread_on_show is None:
            self._show_thread(new_thread_id())
        self._run_from(self.step and self.step.outermost.tip(), pace, input=[input], until=list(until))

    def send(self, input: Any, after: Step | None) -> None:
        """Starts a run after any step, with an input that the Input tab need not remember."""
        if self.thread_on_show is None:
            self._show_thread(new_thread_id())
        self._run_from(after, "continue", input=[input])

    def go_on(self, pace: Pace, task: str | None = None, until: NodePath = ()) -> None:
        """Carries on from the selected step, which from a past one makes a branch."""
        job = self.live.job if self.is_paused_here and self.live else None
        if (
            isinstance(job, StartRun)
            and job.settings.has_values_of(self.run_settings)
            and job.pins == self.pins.for_run()
        ):
            self._follows_run = True
            self.runner.proceed(Proceed(pace, task, list(until)))
            self.moment_changed.emit()
        else:
            self._run_from(self.step, pace, task=task, until=list(until), calls=mode_after(self.step))

    def replay(self, calls: CallMode) -> None:
        self._run_from(self.step, "continue", calls=calls)

    def answer(self, question: str, answer: Any) -> None:
        self._run_from(self.step, "continue", resume=[{question: answer}], calls=mode_after(self.step))

    def edit_state(self, edit: EditState) -> None:
        self._submit(edit)

    def pause(self) -> None:
        self.runner.pause()
        self.moment_changed.emit()

    def stop(self) -> None:
        self.runner.stop()
        self.moment_changed.emit()

    def _run_from(self, step: Step | None, pace: Pace, **given: Any) -> None:
        assert self.thread_on_show
        place: dict[str, Any] = {"checkpoint": step.id, "ns": step.ns} if step else {}
        given["pins"] = self.pins.for_run()
        self._submit(
            StartRun(self.thread_on_show.id, settings=self.run_settings, pace=pace, streams=True, **place, **given)
        )

    def _would_be_in_vain(self, job: Job) -> str | None:
        """Only a paused run has the values that history could not store, and starting a job ends that run."""
        thread, paused = self.thread_on_show, self.runner.live and self.runner.live.paused
        if thread and paused and job.checkpoint in thread.steps and job.checkpoint != paused.checkpoint:
            return why_unusable(thread, thread.steps[job.checkpoint])
        return None

    def _submit(self, job: Job) -> None:
        if cause := self._would_be_in_vain(job):
            self.refused.emit(cause)
            return
        self._follows_run = True
        self.recent_prints.clear()
        self.found = HitFound()
        with self.reporting():
            self.runner.submit(job)
            self._note_job()
        self._settings.save()
        self.moment_changed.emit()

    def _restore(self) -> None:
        self._restored_graph = self.runner.graph
        self.pins.restore()
        self.runner.set_breakpoints(self.settings.breakpoints)
        self.breakpoints_changed.emit()
        thread = self.settings.thread
        with self.reporting():
            self._show_thread(thread if thread and self.runner.catalogue.thread(thread) else None)
            self._select_latest()

    def _show_thread(self, thread_id: str | None) -> None:
        catalogue = self.runner.catalogue
        thread = Thread(catalogue.history, thread_id) if thread_id else None
        self.thread_on_show, self.trails, self.moment = thread, Trails(thread) if thread else None, None
        self.origins = Origins(thread) if thread else None
        self.runs = catalogue.runs(thread_id) if thread_id else []
        self.settings.thread, self._follows_run = thread_id, True
        self.threads_changed.emit()

    def _select(self, step: Step | None) -> None:
        thread, trails = self.thread_on_show, self.trails
        self.moment = moment_at(thread, trails, step, self.failure_after(step)) if thread and trails and step else None
        self.moment_changed.emit()

    def _select_latest(self) -> None:
        self._select(self.thread_on_show.latest if self.thread_on_show else None)

    def failure_after(self, step: Step) -> Failure | None:
        """What ended the thread's last run, if this is where it ended."""
        is_latest = self.thread_on_show is not None and step is self.thread_on_show.latest
        return self.runs[-1].failure if is_latest and self.runs else None

    def _take_events(self) -> None:
        if self.is_closed:
            return
        prints = []
        with self.reporting():
            for event in self.runner.poll():
                if isinstance(event, Printed):
                    prints.append(event)
                    self.recent_prints.append(event)
                elif isinstance(event, Progressed):
                    if not self._glance.isActive():
                        self._glance.start()
                else:
                    self._flush(prints)
                    self._react(event)
                self._note_job()
            self._flush(prints)

    def _follow_run(self) -> None:
        if self.live and not self.is_closed:
            with self.reporting():
                # Parallel subgraphs go on to their next step after one of them has paused.
                self._catch_up(ns=self.live.paused.ns if self.live.paused else "")

    def _flush(self, prints: list[Printed]) -> None:
        if prints:
            self.printed.emit(prints.copy())
            prints.clear()

    def _react(self, event: Event) -> None:
        match event:
            case Loaded() | LoadFailed():
                # A lone file's graph has no name until it has loaded.
                if self.thread_on_show is None and self._restored_graph != self.runner.graph:
                    self._restore()
                self._settings.graph = self.runner.graph
                self.runner.expect_reload()
                self.pins.check()
                self.graph_changed.emit()
                self.moment_changed.emit()
            case RunPaused(checkpoint=checkpoint):
                self._glance.stop()
                self._catch_up(checkpoint)
                self.threads_changed.emit()
                self.run_halted.emit()
            case Streamed(begun=begun):
                # A reply is shown after its step, so that is read now and not at the next glance.
                if self.thread_on_show and any(each.checkpoint not in self.thread_on_show.steps for each in begun):
                    self._follow_run()
                self.streamed.emit()
            case CallsHeld(first=first):
                self._follow_run()
                self.moment_changed.emit()
                if first:
                    self.call_held.emit()
            case RunEnded():
                try:
                    self._end_run(event)
                except HistoryError:
                    # The run is over, even if history cannot be read just now.
                    self.moment_changed.emit()
                    raise

    def _note_job(self) -> None:
        live = self.runner.live
        if live and live.job is not self._job:
            self._job = live.job
            if self.thread_on_show:
                self.runs = self.runner.catalogue.runs(self.thread_on_show.id)
            self.threads_changed.emit()

    def _end_run(self, ended: RunEnded) -> None:
        job, thread = self._job, self.thread_on_show
        if job and thread and job.thread == thread.id:
            self.runs = self.runner.catalogue.runs(thread.id)
            if not self.runs and not self.runner.is_busy:
                self._show_thread(None)
            # Stopping and editing leave the person where they were, which may be inside a subgraph.
            ns = job.ns if ended.status == "edited" else self.step.ns if ended.status == "stopped" and self.step else ""
            self._catch_up(ns=ns)
        if ended.misanswered:
            self.misanswered.emit(*ended.misanswered)
        if ended.failure and not (self.moment and self.moment.failure == ended.failure):
            self.refused.emit(ended.failure.message)
        self.threads_changed.emit()
        if self.runner.is_loading:
            self.graph_changed.emit()
        if not self.runner.is_busy:
            self.run_halted.emit()

    def _catch_up(self, checkpoint: str | None = None, ns: str = "") -> None:
        thread, step = self.thread_on_show, self.step
        if thread:
            if added := thread.refresh():
                self.steps_added.emit(added)
            is_racing = len(added) > _RACING_STEPS and self.runner.is_busy
            self._glance.setInterval(_RACING_GLANCE_MILLISECONDS if is_racing else _GLANCE_MILLISECONDS)
            if checkpoint in thread.steps:
                step = thread.steps[checkpoint]
            elif self._follows_run and thread.scopes.get(ns):
                step = thread.scopes[ns][-1]
        self._select(step)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except HistoryError as error:
            self.refused.emit(str(error))
