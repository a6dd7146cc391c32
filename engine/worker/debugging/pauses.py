"""Holds a run where it should pause, until the runner lets it go on.

A pause is the run loop waiting in place. Nothing unwinds and nothing runs twice, so pausing changes no result.
Parallel subgraphs wait out each other's pauses, so that the whole run stands still.

The loop's hooks first make a cheap test without the lock, and return None if nothing could pause here. Otherwise they
return a call to `_hold`, which decides under the lock, and blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from threading import Condition
from typing import Any

from ...constants import START
from ...pregel.drivers import Call, Stopped
from ...pregel.loop import Run
from ...pregel.task import Task
from ..protocol.faults import Failure
from ..protocol.running import Hit, Proceed, RunPaused, StartRun
from .breakpoints import BreakpointMatcher, may_hit, read_breakpoints
from .expressions import StoredSteps
from .stepping import StepGoal

Reason = Callable[[Run], "Hit | bool | None"]
"""Whether to pause. It is asked late, since the goal and the breakpoints may change during another run's pause."""


class Pauses:
    steps_of: Callable[[str], StoredSteps]
    """Set once the graph has loaded."""

    def __init__(self, announce: Callable[[RunPaused], None]) -> None:
        self._announce = announce
        self._condition = Condition()
        self.set_breakpoints([])

    def begin(self, request: StartRun | None) -> None:
        self._goal = StepGoal(request.pace, request.task, tuple(request.until)) if request else StepGoal()
        self._start = request.ns if request else ""
        self._paused = self._pausing = self._stopping = False
        self._matcher: BreakpointMatcher | None = None

    def set_breakpoints(self, fields: Iterable[dict[str, Any]]) -> None:
        with self._condition:
            self._breakpoints = read_breakpoints(fields)
            self._matcher = None

    def proceed(self, request: Proceed) -> None:
        with self._condition:
            self._goal = StepGoal(request.pace, request.task, tuple(request.until), self._goal.focus)
            self._paused = self._pausing = False
            self._condition.notify_all()

    def pause(self) -> None:
        self._pausing = True

    def stop(self) -> None:
        with self._condition:
            self._stopping = True
            self._condition.notify_all()

    def before_step(self, run: Run) -> Call | None:
        goal = self._goal
        if goal.focus is None or (run.resumed and run.settings.ns == self._start):
            goal.focus = run
        if not run.tasks:
            # Only a breakpoint holds a graph that has nothing left to do.
            return self._holding(run, self._hit_at) if self._may_hit(run) and not run.resumed else None
        if run.resumed or not run.journal or run.tasks[0].node.name == START:
            # A resumed run was told to go on from just here, so pausing here again would get nowhere.
            is_held = self._stopping or goal.task or (self._paused and run.tasks[0].node.name != START)
            return self._holding(run, lambda run: None) if is_held else None
        if self._stopping or self._paused or self._has_arrived(run) or self._may_hit(run):
            return self._holding(run, lambda run: self._hit_at(run) or self._has_arrived(run))
        return None

    def between_tasks(self, run: Run) -> Call:
        return self._holding(run, self._has_arrived)

    def on_error(self, run: Run, describe: Callable[[], Failure]) -> Call | None:
        if all(each.kind != "error" for each in self._breakpoints):
            return None
        return self._holding(run, partial(self._hit_on_error, describe()))

    def _has_arrived(self, run: Run) -> bool:
        return self._pausing or self._goal.has_arrived(run)

    def _may_hit(self, run: Run) -> bool:
        if not (self._breakpoints and run.journal):
            return False
        return any(may_hit(each, run.settings.ns, run.checkpoint) for each in self._breakpoints)

    def _hit_at(self, run: Run) -> Hit | None:
        return self._matcher_for(run).hit_at(run.settings.ns, run.checkpoint.id) if self._may_hit(run) else None

    def _hit_on_error(self, failure: Failure, run: Run) -> Hit | None:
        return self._matcher_for(run).hit_on_error(run.settings.ns, run.checkpoint.id, failure)

    def _matcher_for(self, run: Run) -> BreakpointMatcher:
        assert run.journal
        self._matcher = self._matcher or BreakpointMatcher(self._breakpoints, self.steps_of(run.journal.thread))
        return self._matcher

    def _holding(self, run: Run, reason: Reason) -> Call:
        return self._hold, self._hold_async, (run, reason)

    def _hold(self, run: Run, reason: Reason) -> Task | None:
        with self._condition:
            self._condition.wait_for(self._may_move)
            # A subgraph is abandoned when a task beside it fails, and then the run is about to end.
            is_ending = self._stopping or (run.outer and run.outer.is_abandoned())
            if not is_ending and (cause := reason(run)):
                self._paused, self._pausing = True, False
                self._goal.focus = run
                self._announce(RunPaused(run.settings.ns, run.checkpoint.id, cause if isinstance(cause, Hit) else None))
                self._condition.wait_for(self._may_move)
            if self._stopping:
                raise Stopped
            return self._goal.take_task(run)

    async def _hold_async(self, run: Run, reason: Reason) -> Task | None:
        import asyncio

        return await asyncio.to_thread(self._hold, run, reason)

    def _may_move(self) -> bool:
        return self._stopping or not self._paused
