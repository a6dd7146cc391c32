"""The tasks of a run on one time axis. Time in which no task ran, such as a pause, is left out."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from engine.checkpoint.records import created_at
from engine.worker.protocol.pins import PINNED
from engine.worker.protocol.shape import NodePath
from studio.runner.threads.tasks import TaskStatus, pending_tasks
from studio.runner.threads.thread import Step, Thread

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
    alone: tuple[tuple[float, float], ...] = ()
    """For a task that calls subgraphs: from when to when it ran before and after them. Theirs are the next spans."""
    is_pinned: bool = False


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
    busy = [stretch for span in spans for stretch in span.alone or [(span.start, span.start + span.seconds)]]
    starts, ends, elapsed = [0.0], [0.0], [0.0]
    for start, end in sorted((start, end) for start, end in busy if 0 < start <= end):
        if start > ends[-1]:
            elapsed.append(elapsed[-1] + ends[-1] - starts[-1])
            starts.append(start)
            ends.append(end)
        ends[-1] = max(ends[-1], end)

    def on_axis(moment: float) -> float:
        at = bisect(starts, moment) - 1
        return elapsed[at] + min(moment, ends[at]) - starts[at]

    def placed(span: Span) -> Span:
        began = span.start or ends[-1]
        # After an interrupt a task starts again, but its subgraph goes on from where it was.
        start = on_axis(min(began, span.alone[0][1]) if span.alone else began)
        return replace(span, start=start, seconds=on_axis(began + span.seconds) - start)

    return [placed(span) for span in spans]


def _spans(thread: Thread, steps: list[Step]) -> Iterator[Span]:
    for step in steps:
        before = step.parent
        if before is None or step.checkpoint.source != "loop" or (before.is_input and step.outer):
            continue
        for index, result in enumerate(step.checkpoint.results):
            notes, seconds, task = result.notes or {}, result.microseconds / 1e6, before.checkpoint.task_id(index)
            start, retries = notes.get("started") or created_at(step.id) - seconds, len(notes.get("attempts", ()))
            span = Span(task, (*step.path, result.node), "ran", step, start, seconds, retries, (), PINNED in notes)
            yield from _with_inner(thread, span, thread.inner_steps(before, task, finished=True))
    last = steps[-1]
    for each in pending_tasks(thread, last):
        retries = max(len(each.notes.get("attempts", ())) - (each.status == "failed"), 0)
        span = Span(each.id, each.path, each.status, last, each.notes.get("started", 0), each.seconds, retries)
        yield from _with_inner(thread, span, thread.inner_steps(last, each.id, finished=False))


def _with_inner(thread: Thread, span: Span, ends: list[Step]) -> Iterator[Span]:
    if not ends:
        yield span
        return
    calls = [list(takewhile(lambda each: not each.is_input, end.lineage()))[::-1] or [end] for end in ends]
    entered, left = min(created_at(call[0].id) for call in calls), max(created_at(end.id) for end in ends)
    yield replace(span, alone=((span.start, entered), (left, span.start + span.seconds)))
    for call in calls:
        yield from _spans(thread, call[-2 * STEPS_AROUND :])
