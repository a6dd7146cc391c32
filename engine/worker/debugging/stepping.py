"""Where a step over, into or out, or a run to a node, pauses next. Breakpoints are checked separately."""

from __future__ import annotations

from dataclasses import dataclass

from ...pregel.loop import Run
from ...pregel.task import Task
from ..protocol.running import Pace
from ..protocol.shape import NodePath


@dataclass
class StepGoal:
    pace: Pace = "continue"
    task: str | None = None
    """The one task to run next, until it has been taken."""
    until: NodePath = ()
    focus: Run | None = None
    """The graph call in which the run last paused. A step does not end in one that runs in parallel to it."""

    def has_arrived(self, run: Run) -> bool:
        if self.pace == "continue":
            return bool(self.until) and any(run.path_of(task) == self.until for task in run.tasks)
        if self.focus is None:
            return False
        if self.pace == "out":
            return run is not self.focus and _encloses(run, self.focus)
        return _encloses(run, self.focus) or (self.pace == "into" and _encloses(self.focus, run))

    def take_task(self, run: Run) -> Task | None:
        chosen = next((task for task in run.tasks if task.id == self.task), None) if self.task else None
        if chosen:
            self.task, self.focus = None, run
        return chosen


def _encloses(outer: Run, inner: Run) -> bool:
    caller = inner.settings.parent
    return inner is outer or (caller is not None and _encloses(outer, caller.run))
