"""Watches a run for the runner: it reports progress, notes what each task did, and asks `pauses` where to hold."""

from __future__ import annotations

import os
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import GraphBubbleUp, HistoryError, UnknownInterruptError, UnstorableValueError, misanswered_question
from ...pregel.drivers import Call
from ...pregel.loop import Run
from ...pregel.state import Values
from ...pregel.task import Task
from ..calls.library import Lender
from ..failures import describe_failure
from ..mistakes.detector import MistakeDetector
from ..mistakes.lines import site_of
from ..output import Output
from ..pins.active import ActivePins, PinRefused
from ..protocol.faults import Failure
from ..protocol.pins import PINNED
from ..protocol.running import Progressed, StartRun
from ..protocol.shape import NodePath
from ..protocol.wire import Event
from ..recording.recorder import Unrecorded
from ..recording.unrecorded import UnrecordedCalls
from ..secrets import without_secrets
from ..tokens.sender import TokenSender
from .breakpoints import RAISED
from .pauses import Pauses

_FRAME_SECONDS = 0.016
_LASTING_NOTES = ("attempts", "mistakes", PINNED)


class Debugger:
    """The engine calls the `Observer` methods from its tasks' threads. The rest come from the runner."""

    lender: Lender | None = None
    """Set where a recorded run's replies are not those of a thread in history."""

    def __init__(self, send: Callable[[Event], None], output: Output, root: Path) -> None:
        self._send, self._output, self._root = send, output, root
        self.pauses = Pauses(self.send_now)
        self.tokens = TokenSender(send)
        self.unrecorded = UnrecordedCalls(send)
        self.pins = ActivePins()
        self.mistakes = MistakeDetector(root)
        self._process = os.getpid()
        self._running: dict[int, NodePath] = {}
        self._news = threading.Event()
        self._reporting = threading.Lock()
        self.begin(None)

    def begin(self, request: StartRun | None) -> None:
        self.pauses.begin(request)
        self.mistakes.begin()
        self.unrecorded.begin()
        self.pins.begin(request)
        self._raised: dict[str, BaseException] = {}
        """The last error of each task in whose own code one was raised."""
        self._failures: list[tuple[BaseException, Failure]] = []
        self.outermost: Run | None = None

    def failure_of(self, error: BaseException) -> Failure:
        """An error is described where it was first raised, however many subgraphs it then passed through."""
        known = next((failure for raised, failure in self._failures if raised is error), None)
        return known or describe_failure(error, self._root)

    def explain(self, error: BaseException) -> Failure:
        if isinstance(error, (HistoryError, UnknownInterruptError)) and not isinstance(error, UnstorableValueError):
            return Failure(str(error))
        if isinstance(error, PinRefused):
            return Failure(str(error), node=error.node)
        failure = self.failure_of(error)
        if isinstance(error, Unrecorded):
            return replace(failure, message=str(error), node=error.node)
        # An error in applying a step's writes is raised outside any task. The node that wrote is blamed.
        run = self.outermost
        blamed = next((task for task in run.tasks if task.raised is error), None) if run else None
        if run and blamed and not failure.node:
            return replace(failure, node=run.path_of(blamed), place=failure.place or site_of(blamed.node))
        return failure

    def send_now(self, event: Event) -> None:
        """Sends an event that no earlier report of progress may follow."""
        with self._reporting:
            self._news.clear()
            self._send(event)

    def before_step(self, run: Run) -> Call | None:
        if not run.outer:
            self.outermost = run
        return self.pauses.before_step(run)

    def between_tasks(self, run: Run) -> Call:
        return self.pauses.between_tasks(run)

    def before_end(self, run: Run) -> Call | None:
        return self.pauses.before_step(run)

    def task_raised(self, run: Run, task: Task, error: BaseException) -> Call | None:
        if isinstance(error, MemoryError):
            # Its traceback is kept, and would keep the node's local variables alive.
            traceback.clear_frames(error.__traceback__)
        self.tokens.drop_those_of(task)
        notes = task.notes or {}
        attempt = asdict(replace(describe_failure(error, self._root, site=task.node.site), traceback=""))
        task.notes = {**notes, "attempts": [*notes.get("attempts", ()), attempt]}
        # An error that comes out of a subgraph has been seen there, unless that one saves no step to pause at.
        is_seen = any(error is seen for owner, seen in self._raised.copy().items() if owner != task.id)
        if is_seen or not run.journal or misanswered_question(error):
            return None
        self._raised[task.id] = error
        return self.pauses.on_error(
            run, partial(describe_failure, error, self._root, run.path_of(task), task.node.site)
        )

    def task_started(self, run: Run, task: Task) -> None:
        self._running[id(task)] = path = run.path_of(task)
        self.announce()
        self.pins.task_started(run, task, path)

    def node_returned(self, run: Run, task: Task, input: Any, output: Any) -> None:
        self.mistakes.node_returned(task, input, output)

    def step_ended(self, run: Run, values: Values) -> None:
        self.mistakes.step_ended(run, values)

    def task_ended(self, run: Run, task: Task) -> None:
        if os.getpid() != self._process:
            # A child that the node forked has returned from it too, and must not run the rest of the graph again.
            os._exit(0)
        path = self._running.pop(id(task))
        self.unrecorded.discount(task)
        self.mistakes.task_ended(run, task)
        notes = {name: note for name, note in task.notes.items() if name in _LASTING_NOTES} if task.notes else {}
        # A lone task ends as its checkpoint is made, which says when it started.
        if len(run.tasks) > 1 or not task.finished:
            notes["started"] = task.started_at
        if len(task.node.view.keys) < len(run.program.state.keys):
            notes["reads"] = task.node.view.keys
        text = (task.notes or {}).get("output", "") + self._output.take(task)
        if text:
            notes["output"] = text
        if self._raised and task.id in self._raised:
            notes[RAISED] = True
        if not task.takes_answer:
            notes["takes_no_answer"] = True
        if task.raised and (question := misanswered_question(task.raised)):
            # The node has not failed: it waits as before. The tasks around a subgraph hold the answer too.
            task.error = None
            task.answers.pop(question, None)
        if task.error and task.raised and not isinstance(task.raised, GraphBubbleUp):
            self._failures.append((task.raised, describe_failure(task.raised, self._root, path, task.node.site)))
            notes["failure"] = asdict(self.failure_of(task.raised))
            task.error = without_secrets(task.error)
        task.notes = notes or None
        self.announce()

    def saved(self, run: Run) -> None:
        self.announce()

    def announce(self) -> None:
        if not self._news.is_set():
            self._news.set()

    def report_progress(self) -> None:
        """Never returns, so it needs a thread of its own."""
        while self._news.wait():
            with self._reporting:
                if self._news.is_set():
                    self._news.clear()
                    self._send(Progressed(tuple(set(self._running.copy().values()))))
            time.sleep(_FRAME_SECONDS)
