"""Keeps a worker loaded with one graph, and puts questions to it. `Runner` adds runs to this.

Events arrive on other threads and wait in a queue. A front calls `poll` when it is woken, or `wait` if it has nothing
else to do, and so all state changes on the front's own thread.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from queue import SimpleQueue
from typing import Any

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
from engine.worker.protocol.loading import Imported, Loaded, LoadFailed, PreloadRejected, Rebuild
from engine.worker.protocol.running import Breakpoint, SetBreakpoints
from engine.worker.protocol.wire import Event
from studio.errors import StepgraphError
from studio.project.project import Project
from studio.runner.endings import death_in_load
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.threads.thread import Step
from studio.runner.workers.inquiries import Inquiries
from studio.runner.workers.requests import request_to_load
from studio.runner.workers.spare import Spare
from studio.runner.workers.waiting import next_in
from studio.runner.workers.worker import Exited, Worker
from studio.source.reading.inferred_edges import with_inferred_edges

Continuation = Callable[[], Event | None]
"""What is left to do on the front's thread, once another thread has done its part."""


class Loader:
    def __init__(self, project: Project, graph: str | None, wake: Callable[[], None] | None) -> None:
        self.project, self.graph = project, graph
        self.interpreter = project.interpreter()
        """The interpreter of the last load."""
        self.loaded: Loaded | None = None
        """The last graph that loaded. It stays when a later load fails."""
        self.load_failed: LoadFailed | None = None
        self.is_loading = False
        self._wake = wake or (lambda: None)
        self._variables: dict[str, str] = {}
        self._events: SimpleQueue[tuple[Worker | None, Event | Exited | Continuation]] = SimpleQueue()
        self._worker: Worker | None = None
        self._spare = Spare(self._receive)
        self._rebuilt: Rebuild | None = None
        self._inquiries = Inquiries()
        self._breakpoints = SetBreakpoints([])

    @property
    def secret_filter(self) -> SecretFilter:
        return SecretFilter(self._variables, self.loaded.context_schema if self.loaded else None)

    @property
    def wants_spare(self) -> bool:
        """One is worth its memory only if it has libraries to import. Python and the engine are quick to start."""
        return self._spare.has_libraries

    def load(self) -> None:
        """Loads the code as it is now, in a fresh worker."""
        self._dismiss_worker()
        self.is_loading, self._rebuilt = True, None
        project = self.project
        self.interpreter = project.interpreter()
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

    def poll(self) -> Iterator[Event]:
        """The events that have arrived. The state here is up to date with each as it is given."""
        for _ in range(self._events.qsize()):
            if event := self._take():
                yield event

    def wait(self) -> Event:
        while not (event := self._take()):
            pass
        return event

    def close(self) -> None:
        worker = self._worker
        # Nobody is left to be woken, or to be told that their questions go unanswered.
        self._wake = lambda: None
        self._inquiries = Inquiries()
        self._spare.dismiss()
        self._dismiss_worker()
        if worker:
            worker.join()

    def _receive(self, worker: Worker | None, event: Event | Exited | Continuation) -> None:
        if isinstance(event, Loaded):
            event = replace(event, shape=with_inferred_edges(event.shape))
        self._events.put((worker, event))
        self._wake()

    def _take(self) -> Event | None:
        worker, event = next_in(self._events)
        if callable(event):
            return event()
        return self._react(event) if worker is self._worker else None

    def _react(self, event: Event | Exited) -> Event | None:
        """Gives what the front is to be told."""
        match event:
            case Exited():
                self._worker = None
                self._inquiries.give_up(f"Python {event.how}.")
                return self._react(death_in_load(event)) if self.is_loading else None
            case Imported():
                self._spare.imports = event.imports
                return None
            case PreloadRejected():
                self.load()
                return None
            case Loaded():
                self.loaded, self.load_failed, self.is_loading = event, None, False
                self.graph = self.graph or event.name
            case LoadFailed():
                self.load_failed, self.is_loading = event, False
                self._dismiss_worker()
            case _ if isinstance(event, Answer):
                self._inquiries.deliver(event)
        return event

    def _dismiss_worker(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker = None
            self._inquiries.give_up(self.load_failed.failure.message if self.load_failed else "The code has changed.")
