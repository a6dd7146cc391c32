"""The tasks of a run on one time axis. Time in which no task ran, such as a pause, is left out."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from engine.checkpoint.records import created_at
from engine.worker.shape import NodePath
from studio.runner.tasks import TaskStatus, pending_tasks
from studio.runner.thread import Step, Thread

STEPS_AROUND = 200
"""In a longer run, the axis covers this many steps on either side of the selected one."""


@dataclass(frozen=True, slots=True)
class Span:
    task: str
    path: NodePath
    status: TaskStatus
    step: Step
    """The step that it made or, until it has, the one that it starts from."""
    start: float
    seconds: float
    retries: int
    encloses: int = 0
    """How many of the spans after it are those of its subgraphs."""


def steps_around(step: Step) -> list[Step]:
    """Those of the same run and branch, in the outermost graph, oldest first."""
    centre = step.outermost
    earlier = takewhile(lambda each: not each.is_input, islice(centre.lineage(), STEPS_AROUND))
    steps = list(earlier)[::-1] or [centre]
    for _ in range(STEPS_AROUND):
        if not steps[-1].children or steps[-1].children[0].is_input:
            break
        steps.append(steps[-1].children[0])
    return steps


def schedule_of(thread: Thread, steps: list[Step]) -> list[Span]:
    """In the order in which they were planned, with starts counted from the first."""
    spans = list(_spans(thread, steps))
    moments, elapsed, busy_until, total = [0.0], [0.0], 0.0, 0.0
    for span in sorted((each for each in spans if each.start and not each.encloses), key=lambda each: each.start):
        if span.start > busy_until:
            moments.append(span.start)
            elapsed.append(total)
        total += max(0, span.start + span.seconds - max(busy_until, span.start))
        busy_until = max(busy_until, span.start + span.seconds)
    for index in reversed(range(len(spans))):
        span = spans[index]
        at = bisect(moments, span.start) - 1
        start = elapsed[at] + span.start - moments[at] if span.start else total
        if span.encloses:
            inner = spans[index + 1 : index + 1 + span.encloses]
            start = min(each.start for each in inner)
            span = replace(span, seconds=max(each.start + each.seconds for each in inner) - start)
        spans[index] = replace(span, start=start)
    return spans


def _spans(thread: Thread, steps: list[Step]) -> Iterator[Span]:
    for step in steps:
        before = step.parent
        if before is None or step.checkpoint.source != "loop" or (before.is_input and step.outer):
            continue
        for index, result in enumerate(step.checkpoint.results):
            notes, seconds, task = result.notes or {}, result.microseconds / 1e6, before.checkpoint.task_id(index)
            start, retries = notes.get("started") or created_at(step.id) - seconds, len(notes.get("attempts", ()))
            span = Span(task, (*step.path, result.node), "ran", step, start, seconds, retries)
            yield from _with_inner(thread, span, thread.inner_steps(before, task, finished=True))
    last = steps[-1]
    for each in pending_tasks(thread, last):
        retries = max(len(each.notes.get("attempts", ())) - (each.status == "failed"), 0)
        span = Span(each.id, each.path, each.status, last, each.notes.get("started", 0), each.seconds, retries)
        yield from _with_inner(thread, span, thread.inner_steps(last, each.id, finished=False))


def _with_inner(thread: Thread, span: Span, ends: list[Step]) -> Iterator[Span]:
    inner: list[Span] = []
    for end in ends:
        lineage = takewhile(lambda each: not each.is_input, islice(end.lineage(), 2 * STEPS_AROUND))
        inner += _spans(thread, list(lineage)[::-1] or [end])
    yield replace(span, encloses=len(inner)) if inner else span
    yield from inner
