"""Watches a run for the runner, and holds it between steps.

A pause is the run loop waiting in place. Nothing unwinds and nothing runs twice, so pausing changes no result.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from threading import Condition, Event, Lock, Thread

from ..constants import START
from ..errors import GraphBubbleUp
from ..pregel.drivers import Call, Stopped
from ..pregel.loop import Run
from ..pregel.task import Task
from . import protocol
from .describe import path_of
from .failures import describe_failure
from .output import Output
from .protocol import Failure, Pace, Progressed, RunPaused
from .secrets import without_secrets
from .shape import NodePath

_FRAME_SECONDS = 0.016


class Debugger:
    """The engine calls the `Observer` methods from its tasks' threads. The rest come from the runner."""

    def __init__(self, send: Callable[[protocol.Event], None], output: Output, root: Path) -> None:
        self._send, self._output, self._root = send, output, root
        self._breakpoints: frozenset[NodePath] = frozenset()
        self._turn = Condition()
        self._running: dict[int, NodePath] = {}
        self._news, self._reporting = Event(), Lock()
        self.begin("continue")
        Thread(target=self._report_progress, daemon=True).start()

    def begin(self, pace: Pace) -> None:
        self._pace, self._depth = pace, 0
        self._paused = self._stopping = False
        self._failures: list[tuple[BaseException, Failure]] = []
        self.outermost: Run | None = None

    def set_breakpoints(self, nodes: Iterable[Iterable[str]]) -> None:
        self._breakpoints = frozenset(map(tuple, nodes))

    def proceed(self, pace: Pace) -> None:
        with self._turn:
            self._pace, self._paused = pace, False
            self._turn.notify_all()

    def pause(self) -> None:
        self._pace = "into"

    def stop(self) -> None:
        with self._turn:
            self._stopping = True
            self._turn.notify_all()

    def failure_of(self, error: BaseException) -> Failure:
        """An error is described where it was first raised, however many subgraphs it then passed through."""
        known = next((failure for raised, failure in self._failures if raised is error), None)
        return known or describe_failure(error, self._root)

    def send_now(self, event: protocol.Event) -> None:
        """Sends an event that no earlier report of progress may follow."""
        with self._reporting:
            self._news.clear()
            self._send(event)

    def before_step(self, run: Run) -> Call | None:
        if not run.outer:
            self.outermost = run
        if run.resumed:
            # It was told to go on from just here, so stopping here again would get nowhere.
            self._depth = max(self._depth, len(run.parents))
        if self._stopping or (self._paused and run.tasks[0].node.name != START) or self._should_pause(run):
            return self._hold, self._hold_async, (run,)
        return None

    def task_started(self, run: Run, task: Task) -> None:
        self._running[id(task)] = path_of(run, task)
        self._announce()

    def task_ended(self, run: Run, task: Task) -> None:
        path = self._running.pop(id(task))
        notes: dict[str, object] = {}
        if text := (task.notes or {}).get("output", "") + self._output.take(task):
            notes["output"] = text
        if not task.takes_answer:
            notes["takes_no_answer"] = True
        if task.error and task.raised and not isinstance(task.raised, GraphBubbleUp):
            self._failures.append((task.raised, describe_failure(task.raised, self._root, path, task.node.site)))
            notes["failure"], task.error = asdict(self.failure_of(task.raised)), without_secrets(task.error)
        task.notes = notes or None
        self._announce()

    def saved(self, run: Run) -> None:
        self._announce()

    def _announce(self) -> None:
        if not self._news.is_set():
            self._news.set()

    def _report_progress(self) -> None:
        while self._news.wait():
            with self._reporting:
                if self._news.is_set():
                    self._news.clear()
                    self._send(Progressed(tuple(set(self._running.copy().values()))))
            time.sleep(_FRAME_SECONDS)

    def _should_pause(self, run: Run) -> bool:
        if self._pace == "continue" and not self._breakpoints:
            return False
        if run.resumed or not run.journal or run.tasks[0].node.name == START:
            return False
        depth = len(run.parents)
        arrived = {"continue": False, "into": True, "step": depth <= self._depth, "out": depth < self._depth}
        return arrived[self._pace] or self._is_at_breakpoint(run)

    def _is_at_breakpoint(self, run: Run) -> bool:
        return any(path_of(run, task) in self._breakpoints for task in run.tasks)

    def _hold(self, run: Run) -> None:
        with self._turn:
            # Parallel subgraphs wait out each other's pauses, so that the whole run stands still.
            self._turn.wait_for(self._may_move)
            if not self._stopping and self._should_pause(run):
                self._paused, self._depth = True, len(run.parents)
                self.send_now(RunPaused(run.settings.ns, run.checkpoint.id, self._is_at_breakpoint(run)))
                self._turn.wait_for(self._may_move)
            if self._stopping:
                raise Stopped

    async def _hold_async(self, run: Run) -> None:
        import asyncio

        await asyncio.to_thread(self._hold, run)

    def _may_move(self) -> bool:
        return self._stopping or not self._paused
