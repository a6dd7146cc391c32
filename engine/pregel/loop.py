"""The run loop: plan, run, apply, save.

A run stands at a checkpoint: the values, and the routes that lead on from them. A step makes a task for each route,
runs the tasks on those same values, applies their writes in a fixed order, and commits the next checkpoint. If a task
asks a question or fails, the step is not committed. What its tasks have done is saved beside the checkpoint as their
progress, and a later run picks up from there.

The loop is a procedure (see `drivers`): it never waits, but yields each call that might. So it is written once, for
sync and async, for streams and for the debugger. A subgraph is another run, inside one task of its parent.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Checkpoint, Result, Route, Source, new_checkpoint_id
from ..constants import INTERRUPT, START
from ..errors import GraphDrained, GraphInterrupt, GraphRecursionError, HistoryError, UnstorableValueError
from ..types import Interrupt
from .drivers import FLUSH, Call, Procedure, Stopped
from .execute import execute
from .one_by_one import run_one_by_one
from .opening import open_run
from .parallel import run_in_parallel
from .plan import plan
from .saving import close_run, save_checkpoint, save_refused, save_unfinished
from .settings import Settings, node_names_in
from .state import Seen, Values
from .streams import Outlet, Streams, streams_of
from .task import Task, blame_writers, tasks_at
from .tracing import Trace, trace_of

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from ..checkpoint.history import Halt
    from ..checkpoint.journal import Journal
    from ..checkpoint.rows import Row
    from .graph import Pregel


class Run:
    def __init__(self, graph: Pregel, settings: Settings, *, is_async: bool, outlet: Outlet | None = None) -> None:
        self.graph, self.program, self.is_async = graph, graph.program, is_async
        self.settings: Settings = settings
        self.event_loop = _running_loop() if is_async else None
        outer = settings.parent.run if settings.parent else None
        self.outer: Run | None = outer
        self.id = new_checkpoint_id()
        self.journal: Journal | None = None
        self.checkpoint = Checkpoint("", None, -2, "input", ())
        self.values: Values = {}
        self.tasks: list[Task] = []
        self._seen: Seen | None = None
        self.streams: Streams | None = streams_of(self, outlet)
        self.trace: Trace | None = trace_of(self)
        self.resumed = False
        """The step at hand was begun by an earlier run."""
        self.answering: bool = bool(outer and outer.answering)
        """The run was given answers, so tasks whose questions are still open stay as they are."""
        self.early_answer: list[Any] = outer.early_answer if outer else []
        """An answer given before anything was asked. The first question of the first step takes it."""
        self.targets: dict[str, Row] = outer.targets if outer else {}
        """Checkpoints inside subgraphs from which the caller asked to start, by call."""
        self.past_answers: dict[str, Any] = outer.past_answers if outer else {}
        """What was answered before, for the questions that are met on the way to the targets."""
        self.has_output = False
        self.interrupts: list[Interrupt] = []
        self.is_save_deferred = False
        self._abandoned = False
        self._last_step = 0
        self._metadata = settings.stored_metadata() if settings.saver else {}
        self.parents: dict[str, str] = outer.checkpoint_map if outer else {}

    @property
    def checkpoint_map(self) -> dict[str, str]:
        """Where this graph and each one around it stands, by namespace."""
        return {**self.parents, self.settings.ns: self.checkpoint.id}

    @property
    def steps_left(self) -> int:
        return self._last_step - self.checkpoint.step - 1

    def path_of(self, task: Task) -> tuple[str, ...]:
        """Its node's name, after the names of the subgraph nodes that hold it."""
        return (*node_names_in(self.settings.ns), task.node.name) if self.outer else (task.node.name,)

    def input_of(self, task: Task) -> Any:
        if task.route.payload:
            return task.route.payload[0]
        return self.program.state.show(
            self.values, task.node.view, self.checkpoint.step + 1, self.steps_left, self._seen
        )

    def output(self, keys: Sequence[str] | str | None = None) -> Any:
        """What `invoke` returns."""
        if not (self.has_output or self.interrupts):
            return None
        output = self.read(keys or self.program.output.keys)
        if not self.interrupts:
            return output
        return {**output, INTERRUPT: self.interrupts} if isinstance(output, dict) else {INTERRUPT: self.interrupts}

    def read(self, keys: Sequence[str] | str) -> Any:
        state = self.program.state
        return state.read(self.values, [keys]).get(keys) if isinstance(keys, str) else state.read(self.values, keys)

    def procedure(self, input: Any) -> Procedure[None]:
        if self.trace:
            yield from self.trace.start_graph(input)
        try:
            try:
                yield self.on_history(open_run, self, input)
                yield from self._steps()
            finally:
                if self.journal:
                    yield self.on_history(close_run, self)
        except BaseException as error:
            self.abandon()
            if self.trace:
                yield self.trace.fail_graph(error)
            if self.streams and isinstance(error, Exception):
                yield FLUSH
            raise
        if self.streams:
            yield FLUSH
        if self.trace:
            yield self.trace.finish_graph()

    def _steps(self) -> Procedure[None]:
        settings, streams = self.settings, self.streams
        while True:
            tasks = self.tasks
            if self.checkpoint.step >= self._last_step:
                raise GraphRecursionError(
                    f"Recursion limit of {settings.recursion_limit} reached without hitting a stop condition. "
                    "If the graph needs more steps, raise recursion_limit in its config."
                )
            if not tasks:
                if settings.observer and (pause := settings.observer.before_end(self)):
                    yield pause
                return
            if settings.interrupt_before and not self.resumed and _any_named(tasks, settings.interrupt_before):
                return self._halt([])
            if settings.control and settings.control.drain_reason is not None:
                raise GraphDrained(settings.control.drain_reason)
            if self.outer and self.is_abandoned():
                raise Stopped
            started = starting = [task for task in tasks if self._should_start(task)] if self.resumed else tasks
            if settings.observer and (pause := settings.observer.before_step(self)):
                starting = yield from run_one_by_one(self, starting, (yield pause))
            if streams:
                streams.step_started(starting)
                yield FLUSH
            if len(starting) == 1 and not (streams and streams.is_eager and starting[0].node.action):
                yield from execute(self, starting[0])
                if streams:
                    streams.task_ended(starting[0])
            elif starting:
                self._seen = {}
                yield from run_in_parallel(self, starting)
                self._seen = None
            if not (tasks[0].finished if len(tasks) == 1 else all(task.finished for task in tasks)):
                return (yield from self._leave_unfinished(started))
            try:
                yield from self._commit(tasks)
            except Exception as error:
                if self.journal and (isinstance(error, UnstorableValueError) or not isinstance(error, HistoryError)):
                    blame_writers(tasks, error)
                    yield self.on_history(save_refused, self, tasks)
                raise
            if settings.interrupt_after and _any_named(tasks, settings.interrupt_after):
                return self._halt([])

    def _should_start(self, task: Task) -> bool:
        unanswered = task.questions and not any(question.id in task.answers for question in task.questions)
        return not (task.finished or (self.answering and unanswered))

    def abandon(self) -> None:
        """Tells the subgraphs and subtasks under way, which cannot be cancelled, to stop at their next step."""
        self._abandoned = True

    def is_abandoned(self) -> bool:
        return self._abandoned or bool(self.outer and self.outer.is_abandoned())

    def _leave_unfinished(self, started: list[Task]) -> Procedure[None]:
        if self.journal:
            yield self.on_history(save_unfinished, self, started)
        if raised := [task for task in started if task.raised]:
            task = min(raised, key=_causes_first)
            assert task.raised
            if task.error and hasattr(task.raised, "add_note") and task.node.action:
                task.raised.add_note(f"In the node {task.node.name!r}, at step {self.checkpoint.step + 1}.")
            raise task.raised
        waiting = [task for task in self.tasks if not task.finished]
        if self.streams:
            self.streams.still_waiting([task for task in waiting if not task.halted])
        if writes := [write for task in self.tasks if task.finished for write in task.writes or ()]:
            self.values = self.program.state.apply(self.values, writes, ends_step=False)
            self._note_output(writes)
        self._halt([interrupt for task in waiting for interrupt in task.interrupts])

    def _halt(self, interrupts: list[Interrupt]) -> None:
        if self.outer:
            raise GraphInterrupt(tuple(interrupts))
        self.interrupts = interrupts
        if self.streams and not interrupts:
            self.streams.halted()

    def _commit(self, tasks: list[Task]) -> Procedure[None]:
        checkpoint, first = self.checkpoint, tasks[0]
        if self.resumed:
            self._end_resumed_step()
        if len(tasks) == 1:
            writes, arrivals = first.writes or (), first.routes
        else:
            writes = [write for task in tasks for write in task.writes or ()]
            arrivals = [route for task in tasks for route in task.routes]
        values = self.program.state.apply(self.values, writes) if first.values is None else first.values
        routes, held = plan(self.program, checkpoint.held, arrivals)
        if self.journal:
            if self.settings.observer:
                self.settings.observer.step_ended(self, values)
            results = [Result(task.node.name, task.writes or (), task.microseconds, task.notes) for task in tasks]
            memory = checkpoint.memory
            for task in tasks:
                memory = {**memory, **task.memory} if task.memory else memory
            yield self.on_history(partial(self.advance, "loop", values, routes, held, results, memory=memory))
        else:
            self.advance("loop", values, routes, held)
        if self.streams or not self.has_output:
            self._note_output(writes)
        if self.streams:
            self.streams.checkpoint_made(checkpoint)

    def _end_resumed_step(self) -> None:
        from .in_place import put_edits_back

        put_edits_back(self)
        self.resumed = self.answering = False
        if not self.outer:
            self.early_answer.clear()
            self.targets.clear()

    def _note_output(self, writes: Sequence[tuple[str, Any]]) -> None:
        written = {key for key, _ in writes}
        self.has_output = self.has_output or not written.isdisjoint(self.program.output.keys)
        if self.streams:
            self.streams.values_changed(written)

    def begin(self) -> None:
        """Counts the run's steps from the checkpoint at hand."""
        self._last_step = self.checkpoint.step + self.settings.recursion_limit + 2

    def advance(
        self,
        source: Source,
        values: Values,
        routes: Sequence[Route],
        held: Sequence[Route],
        results: Sequence[Result] = (),
        *,
        carried: Sequence[Task | None] = (),
        memory: Mapping[str, str] | None = None,
        **changes: Any,
    ) -> None:
        """Moves to a new checkpoint and saves it. `carried` gives, for each of its tasks, the old one that it keeps."""
        old = self.checkpoint
        id = changes.pop("id", None) or new_checkpoint_id(old.id)
        new = Checkpoint(id, old.id, old.step + 1, source, routes, held, results)
        if self.journal:
            caller = self.settings.caller if self.settings.caller != self.settings.ns else ""
            # Built by position, since `_replace` is slow and this runs at every step.
            new = Checkpoint(*new[:7], self.id, self._metadata, self.parents, memory or old.memory, (), caller)
        if changes:
            new = new._replace(**changes)
        if self.journal:
            new = self.journal.with_task_ids(new, [task.id if task else None for task in carried])
        tasks = tasks_at(new, self.program, self.settings.ns)
        if self.journal:
            progress: Halt = {task.id: task.progress() for task in carried if task}
            self.is_save_deferred = self.settings.durability == "exit" and source in ("loop", "input")
            if self.is_save_deferred:
                self.journal.capture(values)
            else:
                save_checkpoint(self, new, values, progress)
            for task in tasks if progress else ():
                task.restore(progress.get(task.id, task.progress()))
        self.checkpoint, self.values, self.tasks = new, values, tasks

    def on_history(self, function: Callable[..., Any], *arguments: Any) -> Call:
        """A call that uses the database, for a procedure to yield. In an async run the saver may offload it."""
        saver = self.settings.saver
        return function, partial(saver.offload, function) if saver and saver.offload else None, arguments


def _running_loop() -> AbstractEventLoop:
    import asyncio

    return asyncio.get_running_loop()


def _causes_first(task: Task) -> tuple[bool, ...]:
    """Sorts the failure that ended a step before the cancellations that it led to."""
    is_cancelled = type(task.raised).__name__ == "CancelledError"
    return not task.error, not isinstance(task.raised, (Exception, KeyboardInterrupt)), is_cancelled


def _any_named(tasks: Sequence[Task], names: Collection[str]) -> bool:
    return any(task.node.name != START and ("*" in names or task.node.name in names) for task in tasks)
