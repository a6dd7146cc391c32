"""The tasks on either side of a step: those that made it, and those that are due after it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from engine.checkpoint.records import Progress, Question, Route, Tree, Write
from engine.checkpoint.states import written_trees
from engine.constants import START
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.pins import PINNED
from engine.worker.protocol.shape import NodePath
from studio.printable import one_line
from studio.runner.adapters import adapter_for
from studio.runner.threads.thread import ROOT, Step, Thread

TaskStatus = Literal["ran", "next", "waiting", "failed"]


@dataclass(frozen=True)
class TaskRecord:
    id: str
    path: NodePath
    status: TaskStatus
    route: Route
    before: Step
    """The step that it started from."""
    seconds: float = 0
    writes: Sequence[Write] = ()
    questions: Sequence[Question] = ()
    takes_answer: bool = True
    failure: Failure | None = None
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What the worker noted as the task ran."""
    failed_on: Sequence[Question] = ()
    """The questions whose answers it had just been given when it failed. They may be answered again."""

    @property
    def output(self) -> str:
        return str(self.notes.get("output", ""))

    @property
    def pinned(self) -> str:
        """In words, what pins stood in for."""
        return ", ".join(f"pinned {label}" for label in self.notes.get(PINNED, ()))

    @property
    def failed_attempts(self) -> list[Failure]:
        return [adapter_for(Failure).validate_python(each) for each in self.notes.get("attempts", ())]


def finished_tasks(thread: Thread, step: Step) -> list[TaskRecord]:
    """The tasks whose writes made this step."""
    before = step.parent
    if before is None or step.checkpoint.source != "loop":
        return []
    state = thread.stored_values(step)
    return [
        TaskRecord(
            before.checkpoint.task_id(index),
            (*step.path, result.node),
            "ran",
            route,
            before,
            result.microseconds / 1e6,
            written_trees(result.writes, state),
            notes=result.notes or {},
        )
        for index, (route, result) in enumerate(zip(before.next, step.checkpoint.results, strict=False))
    ]


def pending_tasks(thread: Thread, step: Step) -> list[TaskRecord]:
    halt = thread.halt(step) if step.next else {}
    ids = [step.checkpoint.task_id(index) for index in range(len(step.next))]
    return [_record(id, step, route, halt.get(id) or Progress()) for id, route in zip(ids, step.next, strict=True)]


def pending_at_any_depth(thread: Thread, step: Step) -> Iterator[TaskRecord]:
    """Each pending task, followed by those of the subgraphs that it is in the middle of."""
    for task in pending_tasks(thread, step):
        yield task
        if task.status != "ran":
            for inner in thread.inner_steps(step, task.id, finished=False):
                yield from pending_at_any_depth(thread, inner)


def input_of(thread: Thread, task: TaskRecord) -> Tree:
    """What was sent to a task, or else the part of the state that its node reads."""
    if task.route.payload:
        return thread.sent_along(task.before, task.route)
    values = thread.stored_values(task.before)
    return values.get(ROOT, {key: values[key] for key in task.notes.get("reads", values) if key in values})


def open_questions(tasks: Sequence[TaskRecord]) -> list[tuple[TaskRecord, Question]]:
    """Each question once, with the innermost task that is waiting on it."""
    return list({question.id: (task, question) for task in tasks for question in task.questions}.values())


def printed_on_branch(thread: Thread, step: Step, most_steps: int) -> list[tuple[NodePath, str]]:
    """What was printed on the way to a step, oldest first, by node."""
    printed: list[tuple[NodePath, str]] = []
    for distance, each in enumerate(step.lineage()):
        before = each.parent
        if distance >= most_steps or before is None or (each.is_input and each.outer):
            break
        results = each.checkpoint.results if each.checkpoint.source == "loop" else ()
        for index, result in reversed(list(enumerate(results))):
            if result.notes and "output" in result.notes:
                printed.append(((*each.path, result.node), result.notes["output"]))
            for inner in reversed(thread.inner_steps(before, before.checkpoint.task_id(index), finished=True)):
                printed += reversed(printed_on_branch(thread, inner, most_steps))
    return printed[::-1]


def _record(id: str, step: Step, route: Route, progress: Progress) -> TaskRecord:
    notes: Mapping[str, Any] = progress.notes or {}
    path = (*step.path, route.target)
    questions = [question for question in progress.questions if question.id not in progress.answers]
    failure = None
    if progress.error:
        noted = notes.get("failure")
        failure = adapter_for(Failure).validate_python(noted) if noted else Failure(progress.error, node=path)
    status: TaskStatus = "next"
    if progress.finished:
        status = "ran"
    elif failure:
        status = "failed"
    elif questions:
        status = "waiting"
    return TaskRecord(
        id,
        path,
        status,
        route,
        step,
        progress.microseconds / 1e6,
        progress.writes or (),
        questions,
        not notes.get("takes_no_answer"),
        failure,
        notes,
        [question for question in progress.questions if failure and question.id in progress.answers],
    )


def names_of(paths: Sequence[NodePath]) -> str:
    """Nodes as people would list them: "tools", "search ×3", "legal, budget"."""
    names = ["input" if path[-1] == START else one_line(path[-1]) for path in paths if path]
    counted = ((name, names.count(name)) for name in dict.fromkeys(names))
    return ", ".join(name if count == 1 else f"{name} ×{count}" for name, count in counted)
