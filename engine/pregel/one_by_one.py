"""A step whose tasks an observer starts one at a time.

Each task sees the values from before the step, and the writes are applied in a fixed order at its end. So the order in
which the tasks run makes no difference to the result.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .drivers import FLUSH, Procedure
from .execute import execute
from .saving import save_unfinished
from .task import Task

if TYPE_CHECKING:
    from .loop import Run


def run_one_by_one(run: Run, tasks: list[Task], chosen: Task | None) -> Procedure[list[Task]]:
    """Goes on for as long as the observer chooses a task, and returns those that are still to be started."""
    observer, streams, ran = run.settings.observer, run.streams, []
    assert observer
    while chosen:
        # A task that has finished, or whose question is still open, stays as it is.
        if any(task is chosen for task in tasks):
            tasks = [task for task in tasks if task is not chosen]
            ran.append(chosen)
            if streams:
                streams.step_started([chosen])
            yield from execute(run, chosen)
            if streams:
                streams.task_ended(chosen)
                yield FLUSH
            if chosen.raised or not tasks:
                return []
            yield run.on_history(save_unfinished, run, ran)
        chosen = yield observer.between_tasks(run)
    return tasks
