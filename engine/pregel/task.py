"""One run of one node, in one step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import count
from typing import TYPE_CHECKING, Any

from ..checkpoint.records import Checkpoint, Progress, Question, Route, Write, due
from ..errors import TaskNotFound, blamed_key
from ..types import Interrupt
from .policies import TimeoutPolicy
from .program import Node, Program
from .state import Values

if TYPE_CHECKING:
    from ..func.subtasks import Subtasks
    from .frame import Frame

EDITED = "__edited__"
"""Among a task's calls once the state was edited under it: the last input of each subgraph that it has called since."""


class Task(Progress):
    raised: BaseException | None = None
    halted = False
    """It stopped at a question, or at a subgraph's breakpoint."""
    takes_answer = True
    """False where it stopped with `NodeInterrupt`, which only a change of state gets past."""
    cached = False
    handled_by: str | None = None
    """The error handler that ran in the node's place."""
    values: Values | None = None
    """The state with this task's writes applied, if its routers needed it."""
    started_at: float | None = None
    subtasks: Subtasks | None = None
    """The `@task` calls that the attempt at hand has made."""
    caller: Frame | None = None
    """Set where this is itself such a call."""

    def __init__(self, node: Node, route: Route, checkpoint: Checkpoint, index: int, ns: str) -> None:
        self.node, self.route, self._checkpoint, self._index, self._graph_ns = node, route, checkpoint, index, ns
        self.answers, self.calls, self.subgraphs, self.memory = {}, {}, {}, {}
        self.path: tuple[Any, ...] = ("__pregel_pull", route.target)
        self.pushed: list[tuple[str, Write]] = []
        """What the node wrote on its way, ahead of what it returns, each with the path of the frame that wrote it."""

    @property
    def id(self) -> str:
        return self._checkpoint.task_id(self._index)

    @property
    def ns(self) -> str:
        own = f"{self.node.name}:{self.id}"
        return f"{self._graph_ns}|{own}" if self._graph_ns else own

    @property
    def triggers(self) -> tuple[str, ...]:
        return ("__pregel_push",) if self.path[0] == "__pregel_push" else self.node.triggers

    @property
    def interrupts(self) -> tuple[Interrupt, ...]:
        return as_interrupts(self.questions)

    def mark_edited(self) -> None:
        if self.subgraphs and self.writes is None:
            self.calls.setdefault(EDITED, {})

    def progress(self) -> Progress:
        return Progress(*(getattr(self, field.name) for field in fields(Progress)))

    def restore(self, progress: Progress) -> None:
        vars(self).update(vars(progress))


def tasks_at(checkpoint: Checkpoint, program: Program, ns: str) -> list[Task]:
    routes = due(checkpoint.routes)
    try:
        tasks = [Task(program.nodes[route.target], route, checkpoint, index, ns) for index, route in enumerate(routes)]
    except KeyError as missing:
        raise missing_node(missing.args[0]) from None
    if routes and routes[-1].payload:
        for task, path in zip(tasks, paths_of(routes), strict=True):
            task.path = path
            if len(task.route.payload) > 1:
                task.node = replace(task.node, timeout=TimeoutPolicy(**task.route.payload[1]))
    return tasks


def missing_node(name: str) -> TaskNotFound:
    return TaskNotFound(
        f"The thread is waiting to run {name!r}, which is no longer a node of this graph. "
        "Bring the node back, or move the thread on with update_state(..., as_node=...)."
    )


def blame_writers(tasks: Sequence[Task], error: Exception) -> None:
    """Fails the tasks whose writes could not be committed, so that they run again once the code is mended."""
    writers = [task for task in tasks if any(key == blamed_key(error) for key, _ in task.writes or ())]
    for task in writers or tasks:
        task.finished, task.writes, task.routes, task.raised, task.error = False, None, (), error, repr(error)


def paths_of(routes: Sequence[Route]) -> Iterator[tuple[Any, ...]]:
    sends = count()
    for route in routes:
        is_send = route.payload and route.kind != "input"
        yield ("__pregel_push", next(sends), False) if is_send else ("__pregel_pull", route.target)


def as_interrupts(questions: Sequence[Question]) -> tuple[Interrupt, ...]:
    return tuple(Interrupt(each.value, each.id, response_schema=each.schema) for each in questions)
