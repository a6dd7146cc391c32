"""How far a run has been told to go, breakpoints aside."""

from __future__ import annotations

from dataclasses import dataclass

from ...pregel.loop import Run
from ...pregel.task import Task
from ..protocol.running import Pace
from ..protocol.shape import NodePath


@dataclass
class Course:
    pace: Pace = "continue"
    task: str | None = None
    """The one task to run next, until it has been taken."""
    until: NodePath = ()
    focus: Run | None = None
    """The call that the person is in. Its parallel siblings are not where a step ends."""

    def has_arrived(self, run: Run) -> bool:
        if self.pace == "continue":
            return bool(self.until) and any(run.path_of(task) == self.until for task in run.tasks)
        is_around = self.focus is not None and _encloses(run, self.focus)
        if self.pace == "out":
            return is_around and run is not self.focus
        return is_around or (self.pace == "into" and self.focus is not None and _encloses(self.focus, run))

    def take_task(self, run: Run) -> Task | None:
        chosen = next((task for task in run.tasks if task.id == self.task), None) if self.task else None
        if chosen:
            self.task, self.focus = None, run
        return chosen


def _encloses(outer: Run, inner: Run) -> bool:
    caller = inner.settings.parent
    return inner is outer or (caller is not None and _encloses(outer, caller.run))
