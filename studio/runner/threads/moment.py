"""Everything there is to show about one step of a thread. One moment drives the canvas and every panel."""

from dataclasses import dataclass
from typing import Literal

from engine.checkpoint.records import Question, Tree
from engine.worker.protocol.faults import Failure
from studio.runner.threads.tasks import TaskRecord, finished_tasks, open_questions, pending_at_any_depth
from studio.runner.threads.thread import Step, Thread
from studio.runner.threads.trail import Trail, Trails

Standing = Literal["done", "paused", "waiting", "failed"]


@dataclass(frozen=True)
class Moment:
    step: Step
    values: dict[str, Tree]
    previous: dict[str, Tree] | None
    finished: list[TaskRecord]
    pending: list[TaskRecord]
    """With those of any subgraphs under way."""
    trail: Trail
    failure: Failure | None

    @property
    def questions(self) -> list[tuple[TaskRecord, Question]]:
        return open_questions(self.pending)

    @property
    def up_next(self) -> list[TaskRecord]:
        """The innermost tasks that have yet to finish."""
        unfinished = [task for task in self.pending if task.status != "ran"]
        enclosing = {task.path[:-1] for task in unfinished}
        return [task for task in unfinished if task.path not in enclosing]


def moment_at(thread: Thread, trails: Trails, step: Step, run_failure: Failure | None) -> Moment:
    """`run_failure` is what ended the run here, if no task could record it: a crash, say, or the recursion limit."""
    previous = thread.values(step.parent) if step.parent else None
    values, pending = thread.values(step), list(pending_at_any_depth(thread, step))
    failure = run_failure or failure_among(pending)
    return Moment(step, values, previous, finished_tasks(thread, step), pending, trails.at(step), failure)


def failure_among(tasks: list[TaskRecord]) -> Failure | None:
    return next((task.failure for task in reversed(tasks) if task.failure), None)


def standing_of(pending: list[TaskRecord], failure: Failure | None) -> Standing:
    if failure:
        return "failed"
    if any(task.questions for task in pending):
        return "waiting"
    return "paused" if pending else "done"
